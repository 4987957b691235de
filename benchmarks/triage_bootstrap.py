"""The day-clustered bootstrap of average precision, beside a loop over scikit-learn's metric.

Run: python benchmarks/triage_bootstrap.py
"""

import time

import numpy as np
from sklearn.metrics import average_precision_score

from tapeline.stats.bootstrap import cluster_counts
from tapeline.stats.ranking import ranking_draws

EVENTS, DAYS, DRAWS, BASE_RATE = 9721, 957, 2000, 0.127


def main() -> None:
    rng = np.random.default_rng(0)
    outcome, day = rng.random(EVENTS) < BASE_RATE, rng.integers(DAYS, size=EVENTS)
    score = outcome + rng.normal(size=EVENTS)

    started = time.perf_counter()
    counts = cluster_counts(DAYS, DRAWS)
    ours = ranking_draws(outcome, score, day, counts).average_precision
    our_seconds = time.perf_counter() - started

    started = time.perf_counter()
    resamples = (np.repeat(np.arange(EVENTS), picked[day]) for picked in counts)
    theirs = [average_precision_score(outcome[rows], score[rows]) for rows in resamples]
    their_seconds = time.perf_counter() - started

    print(f"{EVENTS:,} simulated events on {DAYS} days, {DRAWS:,} draws")
    print(f"Tapeline (with ROC AUC and base rate)  {our_seconds:.3f} s")
    print(f"scikit-learn loop                      {their_seconds:.3f} s")
    print(f"ratio {their_seconds / our_seconds:.0f}x; largest difference in a draw {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    main()
