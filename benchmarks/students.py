"""The shipped models' accuracy and speed, beside TF-IDF with logistic regression on the same splits.

Run: python benchmarks/students.py DATA_DIR
"""

import hashlib
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tapeline.instruments.rubric import Dimension, load_rubric
from tapeline.stats import agreement
from tapeline.stats.bootstrap import cluster_counts, percentile_interval
from tapeline.students.local import local_model
from tapeline.students.starters import REAL_TEXTS, fit_starter

DRAWS, TIMED_TEXTS = 2000, 20_000

# Apple, Asta Funding, Disney, FedEx, Marvell, NetApp, Nuance and Worthington.
EVENT_DEVELOPMENT = {320193, 1001258, 1744489, 1048911, 1835632, 1002047, 1002517, 108516}


def is_test_issuer(name: str, cik: int) -> bool:
    """These issuers were set aside before any text was read, and no setting was chosen on them."""
    if name == "event_type":
        return cik not in EVENT_DEVELOPMENT
    return hashlib.sha256(str(cik).encode()).digest()[0] % 4 == 0


def baseline():
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2),
        LogisticRegression(alpha=0.1, class_weight="balanced", max_iter=1000),
    )


def baseline_labels(real: pl.DataFrame, dimension: str, held_out: list[np.ndarray]) -> np.ndarray:
    texts, truth = real["text"].to_numpy(), real[dimension].to_numpy()
    labels = np.empty(real.height, dtype=object)
    for held in held_out:
        labels[held] = baseline().fit(texts[~held], truth[~held]).predict(texts[held])
    return labels[np.any(held_out, axis=0)]


def confusions(real: pl.DataFrame, dimension: Dimension, labels) -> np.ndarray:
    """The confusion table of all texts, then one for each bootstrap draw of issuers."""
    issuers, issuer = np.unique(real["issuer"], return_inverse=True)
    truth, given = ([dimension.values.index(value) for value in column] for column in (real[dimension.name], labels))
    tables = np.zeros((len(issuers), len(dimension.values), len(dimension.values)))
    np.add.at(tables, (issuer, truth, given), 1)
    return np.tensordot(np.vstack([np.ones(len(issuers)), cluster_counts(len(issuers), DRAWS)]), tables, 1)


def with_interval(values: np.ndarray) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(values[0], *percentile_interval(values[1:]))


def report(split: str, real: pl.DataFrame, dimension: Dimension, ours, theirs) -> None:
    tables = [confusions(real, dimension, labels) for labels in (ours, theirs)]
    model, plain = (agreement.macro(agreement.f1(table), table) for table in tables)
    by_label = zip(dimension.values, agreement.f1(tables[0][0]), tables[0][0].sum(axis=1), strict=True)
    print(f"{dimension.name}, {split}: {real.height} texts of {real['issuer'].n_unique()} issuers")
    print(f"  macro-F1 {with_interval(model)}, baseline {plain[0]:.3f}, gain {with_interval(model - plain)}")
    print(
        f"  kappa {agreement.kappa(tables[0][0]):.3f}; F1:",
        ", ".join(f"{v} {f:.2f} (n={n:.0f})" for v, f, n in by_label),
    )


def main(data: Path) -> None:
    for name, read in REAL_TEXTS.items():
        rubric, real = load_rubric(name), read(data)
        shipped = local_model(rubric)
        texts, issuers = real["text"].to_list(), real["issuer"].to_list()
        fold = np.array([shipped.fold(cik) for cik in issuers])
        is_test = np.array([is_test_issuer(name, cik) for cik in issuers])
        test = real.filter(is_test)
        out_of_fold = shipped.predict(texts, issuers)
        on_test = fit_starter(name, real.filter(~is_test)).predict(test["text"].to_list())
        from_examples = local_model(rubric.model_copy(update={"name": "unshipped"})).predict(texts)
        print(shipped.name)
        for dimension in rubric.dimensions:
            theirs = baseline_labels(real, dimension.name, [fold == each for each in np.unique(fold)])
            report("all issuers, out of fold", real, dimension, out_of_fold[dimension.name].labels, theirs)
            report("rubric examples alone", real, dimension, from_examples[dimension.name].labels, theirs)
            theirs = baseline_labels(real, dimension.name, [is_test])
            report("test issuers", test, dimension, on_test[dimension.name].labels, theirs)

        many = (texts * TIMED_TEXTS)[:TIMED_TEXTS]
        plain = [baseline().fit(texts, real[dimension.name]) for dimension in rubric.dimensions]
        for who, labellers in (("Tapeline", [shipped]), ("baseline, a pipeline per dimension", plain)):
            wall, cpu = time.perf_counter(), time.process_time()
            for labeller in labellers:
                labeller.predict(many)
            print(
                f"{len(many):,} texts, {who}: {time.perf_counter() - wall:.1f} s, CPU {time.process_time() - cpu:.1f} s"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
