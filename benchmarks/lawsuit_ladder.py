"""What each rung of the lawsuit ladder reports on simulated samples of 96 cases, with and without a planted effect.

python benchmarks/lawsuit_ladder.py [SAMPLES]
"""

import sys

import polars as pl

from tapeline.lawsuits.ladder import ladder_rows, study_rows
from tapeline.settings.lawsuits import Lawsuits
from tapeline.simulation.lawsuits import draw_cases

SETTINGS = Lawsuits(trees=20)


def main(samples: int) -> None:
    for effect in (0.0, 1.0):
        rows = pl.DataFrame(
            row
            for seed in range(samples)
            for row in ladder_rows(
                study_rows(*draw_cases(seed, effect)), SETTINGS, map, ["all sectors"], ["all features"]
            )
        )
        means = (
            rows.filter(learner="random forest")
            .group_by("name", maintain_order=True)
            .agg(
                pl.mean("recall", "precision", "roc_auc"),
                sd=pl.std("roc_auc"),
                above_chance=(pl.col("roc_auc_low") > 0.5).sum(),
            )
        )
        print(f"Simulated, effect {effect:g}, {samples} samples\n{means.write_csv(float_precision=3)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
