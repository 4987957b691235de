"""50,000 paragraphs through two annotators and three judges.

    python benchmarks/labelling.py [--paragraphs 50000]

The filings and the replies are simulated. The vendors are the tests' loopback server, in this process; the figures are
those of the `tapeline` command, in its own, with the real SDKs. Its CPU time is Tapeline's own time.
"""

import argparse
import random
import sys
import tempfile
import zlib
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from llm.vendors import KEYS, Vendors
from meter import Usage, metered

from projects import TAPELINE, make_project, query, submission, update
from tapeline.instruments.rubric import load_rubric

PER_FILING = 10
SENTENCES = 5
"""About 90 words, the median of real Item 1C paragraphs."""
DISPUTED_PERCENT = 17


def examples(rubric: str) -> list[str]:
    return [
        text for dimension in load_rubric(rubric).dimensions for label in dimension.labels for text in label.examples
    ]


def annual_reports(paragraphs: int) -> dict[str, str]:
    rng, sentences = random.Random(0), [s for s in examples("cyber") if "forward-looking" not in s]  # boilerplate
    files = {}
    for filing in range(paragraphs // PER_FILING):
        texts = (f"Note {filing}-{n} follows. {' '.join(rng.sample(sentences, SENTENCES))}" for n in range(PER_FILING))
        body = "".join(f"<p>{text}</p>" for text in texts)
        body = f"<p><b>Item 1C. Cybersecurity</b></p>{body}<p><b>Item 2. Properties</b></p><p>We lease an office.</p>"
        files[f"filings/{filing}.txt"] = submission(
            f"0000000001-24-{filing:06d}", cik=filing + 1, form="10-K", body=body
        )
    return files


def simulated_labels(asked) -> dict[str, str]:
    draw = zlib.crc32(asked.text.encode())
    dissents = asked.vendor == "gemini" and not asked.is_judge and draw % 100 < DISPUTED_PERCENT
    return {name: values[(draw // 100 + dissents) % len(values)] for name, values in asked.allowed.items()}


def panel(folder: Path, paragraphs: int) -> tuple[Usage, str]:
    """What `tapeline label` used, and its estimate and bills."""
    with Vendors() as server:
        server.labels, server.keeps_requests = simulated_labels, False
        seats = {"annotators": ["anthropic", "gemini"], "judges": ["anthropic", "gemini", "openai"]}
        settings = '[inputs]\nfilings = "filings"\n[labelling]\nrubrics = "cyber"\nbudget_usd = 300\n' + "".join(
            f'[[labelling.{role}]]\nprovider = "{name}"\nbase_url = "{server.annotator(name)["base_url"]}"\n'
            for role, names in seats.items()
            for name in names
        )
        project = make_project(folder, settings, annual_reports(paragraphs))
        project.remember()
        update(project, "paragraphs")
        label = partial(metered, TAPELINE, "label", "cyber", "--home", project.home, env=KEYS, keep_output=True)
        estimate = label("--dry-run").output.partition("== The work ==")[2]
        usage = label("--wait")
        labels = query(project.home, "SELECT count(*) FROM labels").item()
        billed = f"{server.billed.total():,} requests in {len(server.batches)} batches"
        return (
            usage,
            f"{estimate}\n{labels:,} labels from {billed}; the most bills for one: {max(server.billed.values())}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paragraphs", type=int, default=50_000)
    with tempfile.TemporaryDirectory() as scratch:
        print(*reversed(panel(Path(scratch), parser.parse_args().paragraphs)), sep="\n")
