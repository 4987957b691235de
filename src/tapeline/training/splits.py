"""Splitting labelled texts by issuer into train, calibration and test."""

import hashlib

import numpy as np
import polars as pl

from tapeline.settings.students import Students
from tapeline.training.near_duplicates import has_near_duplicate

NEAR_DUPLICATE = "near_duplicate"
"""The split of a text that is set aside because its like lies in another split."""


def issuer_split(issuer: str, settings: Students) -> str:
    """By a hash, so that an issuer stays where it is as the warehouse grows."""
    place = int.from_bytes(hashlib.sha256(issuer.encode()).digest()[:4]) / 2**32
    if place < settings.test_share:
        return "test"
    return "calibration" if place < settings.test_share + settings.calibration_share else "train"


def assign_splits(texts: pl.DataFrame, gold_test: pl.DataFrame, settings: Students) -> pl.DataFrame:
    """`texts` with a `split`. Both frames have `issuer` and `text`.

    An issuer with a gold test item is a test issuer, and no text like such an item is trained or calibrated on. Other
    shared wording stays in training, so the held-out texts show how the student does on wording that is new to it.
    """
    splits = {issuer: issuer_split(issuer, settings) for issuer in texts["issuer"].unique()}
    splits |= dict.fromkeys(gold_test["issuer"], "test")
    split = np.array([splits[issuer] for issuer in texts["issuer"]], dtype=object)

    def set_aside(is_checked: np.ndarray, others: pl.Series) -> None:
        rows = np.flatnonzero(is_checked)
        split[rows[has_near_duplicate(texts["text"].gather(rows).to_list(), others.to_list())]] = NEAR_DUPLICATE

    set_aside(split != "test", gold_test["text"])
    set_aside((split == "calibration") | (split == "test"), texts["text"].filter(split == "train"))
    set_aside(split == "test", texts["text"].filter(split == "calibration"))
    return texts.with_columns(split=pl.Series(split.tolist(), dtype=pl.String))
