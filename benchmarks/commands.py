"""What a user waits for at the command line, from the process's start to its end.

python benchmarks/commands.py ../shared
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

TAPELINE = Path(sys.executable).with_name("tapeline")


def timed(label: str, *arguments: object) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([TAPELINE, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, failed = time.perf_counter() - started, " FAILED" if status else ""
    # A child's peak starts from its parent's, so only a larger one says anything.
    is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    memory = f"{usage.ru_maxrss / 1024:7.0f} MB in its largest process" if is_own else ""
    print(f"{label:<42}{seconds:8.2f} s{memory}{failed}", flush=True)


def main(shared: Path, scratch: Path) -> None:
    filings, real = shared / "data" / "filings", ["--home", scratch / "real"]
    texts = pl.read_parquet(shared / "data" / "labels" / "cyber_paragraphs.parquet", columns=["text"])
    texts.head(10).with_row_index("id").write_csv(scratch / "few.csv")
    many = texts.sample(50_000, with_replacement=True, seed=0).with_row_index("id")
    many.with_columns(text=pl.format("{} ({})", "text", "id")).write_csv(scratch / "many.csv")

    timed("--help", "--help")
    timed("demo, from nothing", "demo", "--home", scratch / "demo")
    timed("real study, from nothing", "run", "--config", shared / "real-study.toml", *real)
    timed("real study, nothing to do", "run", *real)
    timed("sql", "sql", "SELECT model, avg(car) FROM cars GROUP BY ALL", *real)
    timed("queue", "queue", *real)
    timed("search", "search", "ransomware attack", "--as-of", "2025-01-01", *real)
    timed("extract, one 10-K", "extract", min((filings / "10-K").iterdir()))
    timed("extract, every 10-K", "extract", filings / "10-K")
    timed("classify, 10 paragraphs", "classify", "cyber", scratch / "few.csv")
    timed("classify, 50,000 paragraphs", "classify", "cyber", scratch / "many.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
