"""Time from 10-K HTML to sections and paragraphs, per core, beside doc2dict and edgartools; then a corpus on all cores.

    pip install --target PEERS doc2dict
    python benchmarks/extraction.py ../shared/data/filings/10-K --peers PEERS

Each tool runs in a process of its own, as doc2dict needs an older selectolax than Tapeline does.
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

TYPICAL_BYTES = 2_400_000
FILINGS = 10
ROUNDS = 3


def tapeline() -> Callable[[bytes], object]:
    from tapeline import extract

    return extract


def doc2dict() -> Callable[[bytes], object]:
    from doc2dict import html2dict

    return html2dict


def edgartools() -> Callable[[bytes], object]:
    from edgar.documents import ParserConfig, parse_html

    def sections(html: bytes) -> list[str]:
        document = parse_html(html.decode(), ParserConfig(form="10-K"))
        return [section.text() for section in document.sections.values()]

    return sections


TOOLS = {tool.__name__: tool for tool in (tapeline, doc2dict, edgartools)}


def typical_filings(folder: Path) -> list[bytes]:
    """The HTML filings nearest in size to a large issuer's usual 10-K."""
    filings = [gzip.decompress(path.read_bytes()) for path in sorted(folder.glob("*.htm.gz"))]
    return sorted(filings, key=lambda html: abs(len(html) - TYPICAL_BYTES))[:FILINGS]


def seconds_per_filing(parse: Callable[[bytes], object], filings: list[bytes]) -> float:
    """CPU time in the best round, so that imports and other programs do not count."""
    rounds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for html in filings:
            parse(html)
        rounds.append(time.process_time() - start)
    return min(rounds) / len(filings)


def corpus(files: list[Path]) -> tuple[float, float]:
    """The wall seconds of `tapeline extract`, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("tapeline"), "extract", *files], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("tapeline extract failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="gzipped 10-Ks")
    parser.add_argument("--peers", help="the folder that doc2dict is installed in")
    parser.add_argument("--tool", choices=TOOLS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.tool:
        print(seconds_per_filing(TOOLS[arguments.tool](), typical_filings(arguments.folder)))
        return
    times = {}
    for tool in TOOLS:
        path = {"PYTHONPATH": arguments.peers} if tool == "doc2dict" and arguments.peers else {}
        command = [sys.executable, __file__, arguments.folder, "--tool", tool]
        done = subprocess.run(command, env=os.environ | path, stdout=subprocess.PIPE, text=True, check=True)
        times[tool] = float(done.stdout.split()[-1])
        print(f"{tool:<11}{times[tool] * 1000:7.0f} ms a filing {times[tool] / times['tapeline']:6.1f} x")
    for copies in (1, 4):
        files = sorted(arguments.folder.glob("*.gz")) * copies
        seconds, megabytes = corpus(files)
        print(f"{len(files):4} filings on {os.cpu_count()} cores: {seconds:5.1f} s, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
