"""Masked-token loss on held-out issuers' 10-K paragraphs, before and after a little pre-training on other issuers'.

Run: python benchmarks/student_pretraining.py DATA_DIR

The encoder is one that is published with its masked-language head. A new head's loss would fall on any text.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from tapeline.filings.extract import extract
from tapeline.filings.source import read_filing
from tapeline.settings.students import Student, Students
from tapeline.training.pretraining import pretrain
from tapeline.training.splits import assign_splits

STUDENT = Student(name="distilbert", encoder="distilbert/distilbert-base-uncased", max_tokens=128, batch_size=8)
TRAINING_TEXTS, HELD_OUT_TEXTS = 480, 160


def main(data: Path) -> None:
    index = pl.read_csv(data / "filings/index.csv").filter(pl.col("cik").is_not_null(), form="10-K")
    rows = [
        (str(cik), paragraph.text)
        for path, cik in index.select("path", "cik").rows()
        for section in extract(read_filing(data / "filings" / path), "10-K")
        for paragraph in section.paragraphs
    ]
    texts = pl.DataFrame(rows, schema=["issuer", "text"], orient="row").sample(3000, seed=0)
    texts = assign_splits(texts, texts.clear(), Students())
    train = texts.filter(split="train").head(TRAINING_TEXTS)
    held_out = texts.filter(pl.col("split").is_in(["calibration", "test"])).head(HELD_OUT_TEXTS)
    with tempfile.TemporaryDirectory() as work:
        loss = pretrain(list(train["text"]), list(held_out["text"]), STUDENT, Path(work, "step.pt"), Path(work))
    for name, part in {"trained on": train, "held out": held_out}.items():
        print(f"{name}: {len(part)} paragraphs of {part['issuer'].n_unique()} issuers")
    print(f"{STUDENT.encoder}: masked loss {loss.before:.3f} before, {loss.after:.3f} after")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
