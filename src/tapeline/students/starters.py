"""Trains the shipped models: `python -m tapeline.students.starters DATA_DIR`."""

import argparse
from pathlib import Path

import polars as pl

from tapeline.instruments.rubric import load_rubric
from tapeline.students import starter_texts
from tapeline.students.fitting import fit_student, issuer_folds
from tapeline.students.linear import LocalModel
from tapeline.students.local import SHIPPED
from tapeline.students.recipe import built_in_recipe

REAL_TEXTS = {"event_type": starter_texts.current_reports, "cyber": starter_texts.cyber_paragraphs}


def fit_starter(name: str, real: pl.DataFrame) -> LocalModel:
    rubric = load_rubric(name)
    folds = issuer_folds(real["issuer"])
    folds |= {earlier: folds[later] for earlier, later in starter_texts.SAME_COMPANY if later in folds}
    texts = pl.concat([real, starter_texts.written_passages(rubric)], how="diagonal")
    return fit_student(rubric, texts, built_in_recipe(name), folds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds filings/ and labels/")
    # An editable install is a tree of links; resolving them finds the checkout.
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parent / SHIPPED.name)
    arguments = parser.parse_args()
    for name, read in REAL_TEXTS.items():
        real, path = read(arguments.data), arguments.out / f"{name}.npz"
        model = fit_starter(name, real)
        model.save(path)
        print(f"{path}: {model.name}, {real.height} texts of {real['issuer'].n_unique()} issuers")


if __name__ == "__main__":
    main()
