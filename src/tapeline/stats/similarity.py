"""How alike texts are: TF-IDF vectors (Salton and Buckley 1988) and the cosines between them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from tapeline.stats.arrays import Floats

WORD = r"[^\W\d_]{2,}"


def tfidf(texts: Sequence[str], *, min_texts: int = 1) -> csr_array:
    """A row of length 1 for each text, or of zeros if none of its words is kept.

    A word is two letters or more, in lower case, and no English stop word. It is kept if `min_texts` texts have it.
    Its weight is (1 + ln count) * (1 + ln((1 + texts) / (1 + texts with it))), so a vector depends on the other texts:
    pass only those that were public at the time, where that matters.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(token_pattern=WORD, stop_words="english", sublinear_tf=True, min_df=min_texts)
    try:
        return csr_array(vectorizer.fit_transform(texts))
    except ValueError:  # no word is left
        return csr_array((len(texts), 0))


def cosines(left: csr_array, right: csr_array) -> Floats:
    """Each row of `left` with each row of `right`, both from one call of `tfidf`. Pass a long `left` in blocks."""
    return (left @ right.T).toarray()


def paired_cosines(left: csr_array, right: csr_array) -> Floats:
    """Each row of `left` with the same row of `right`."""
    return np.asarray(left.multiply(right).sum(axis=1), dtype=np.float64)


def cosines_to_median(vectors: csr_array) -> Floats:
    """Each row's cosine with the median, word by word, of the OTHER rows. NaN where either vector is empty.

    Leaving the row out keeps a text in a small group from looking typical merely because it is part of the median.
    """
    others = vectors.shape[0] - 1
    if others < 1:
        return np.full(vectors.shape[0], np.nan)
    # The median of a word that fewer than half of the others use is zero.
    common = vectors[:, np.flatnonzero(2 * np.bincount(vectors.indices) >= others)].toarray()
    ordered = np.sort(common, axis=0)

    def of_others(rank: int) -> Floats:
        return np.where(common > ordered[rank], ordered[rank], ordered[rank + 1])

    medians = (of_others((others - 1) // 2) + of_others(others // 2)) / 2
    lengths = np.linalg.norm(medians, axis=1) * np.sqrt(paired_cosines(vectors, vectors))
    return (common * medians).sum(axis=1) / np.where(lengths > 0, lengths, np.nan)
