"""Searches at several dates, beside bm25s, which must index the paragraphs of each date anew to keep the fence.

python benchmarks/search.py HOME
"""

import sys
import time
from datetime import date

import bm25s
import Stemmer

import tapeline
from tapeline.words.search import ranked_passages

QUERIES = {date(2019, 12, 31): "goodwill impairment", date(2024, 6, 30): "ransomware attack on a supplier"}
PUBLIC = "SELECT text FROM paragraphs JOIN filings USING (accession) WHERE filing_date <= ?"


def main(home: str) -> None:
    stemmer = Stemmer.Stemmer("english")
    with tapeline.connect(home) as connection:
        ranked_passages(connection, "warm up")
        for day, query in QUERIES.items():
            texts = [text for (text,) in connection.execute(PUBLIC, [day]).fetchall()]
            start = time.process_time()
            ranked_passages(connection, query, day)
            ours = time.process_time()
            index = bm25s.BM25()
            index.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)
            built = time.process_time()
            index.retrieve(bm25s.tokenize(query, stemmer=stemmer, show_progress=False), show_progress=False)
            print(
                f"{day}, {len(texts):,} paragraphs, CPU seconds: tapeline {ours - start:.3f}; "
                f"bm25s {built - ours:.3f} to index and {time.process_time() - built:.3f} to ask"
            )


if __name__ == "__main__":
    main(sys.argv[1])
