import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.stats.similarity import cosines, cosines_to_median, paired_cosines, tfidf


def test_a_cosine_worked_by_hand():
    vectors = tfidf(["The firewall, the FIREWALL and 2 audits", "firewall board"])
    repeated, rare = 1 + math.log(2), 1 + math.log(3 / 2)
    expected = repeated / math.hypot(repeated, rare) / math.hypot(1, rare)
    assert cosines(vectors, vectors) == pytest.approx(np.array([[1, expected], [expected, 1]]))
    assert paired_cosines(vectors, vectors[[1, 1]]) == pytest.approx([expected, 1])


@pytest.mark.parametrize("texts", [[], [""], ["the 42", "of"]])
def test_texts_without_words_have_no_similarity(texts):
    found = cosines_to_median(tfidf(texts))
    assert len(found) == len(texts)
    assert np.isnan(found).all()


@given(st.lists(st.lists(st.sampled_from(["audit", "board", "cloud", "data"]), min_size=1), min_size=2, max_size=9))
def test_the_median_leaves_the_text_itself_out(texts):
    vectors = tfidf([" ".join(words) for words in texts])
    dense, expected = vectors.toarray(), []
    for row, own in enumerate(dense):
        median = np.median(np.delete(dense, row, axis=0), axis=0)
        expected.append(own @ median / np.linalg.norm(median) if median.any() else np.nan)
    assert cosines_to_median(vectors) == pytest.approx(expected, nan_ok=True)
