"""A simulated filing as the SGML submission that EDGAR would serve."""

import random
import re
from functools import cache
from pathlib import Path
from typing import Any

from tapeline.filings.forms import ITEMS_8K, ITEMS_10K
from tapeline.settings.toml_file import read_toml
from tapeline.simulation.issuers import Filing

VAGUE_SHARE = 0.1
CHOICE = re.compile(r"{(.*?)}")


@cache
def read_passages() -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("passages.toml"))


def submission(filing: Filing) -> str:
    """The same filing always gives the same text."""
    pick, issuer, passages = random.Random(filing.accession), filing.issuer, read_passages()
    filled = {
        "company": issuer.name,
        "date": f"{filing.accepted_at:%B} {filing.accepted_at.day}, {filing.accepted_at.year}",
    }

    def paragraph(template: str) -> str:
        text = CHOICE.sub(lambda found: filled.get(found[1]) or pick.choice(found[1].split("|")), template)
        return f"<p>{text}</p>"

    exhibits: dict[str, str] = {}
    if filing.form == "10-K":
        period, titles, items = f"{filing.filing_date.year - 1}1231", ITEMS_10K, {**passages["annual"], **filing.items}
    elif filing.items:
        period, titles, items = f"{filing.accepted_at:%Y%m%d}", ITEMS_8K, dict(filing.items)
    else:
        event = pick.choice(passages["events"][filing.kind])
        period, titles, items = f"{filing.accepted_at:%Y%m%d}", ITEMS_8K, {event["item"]: [event["text"]]}
        if pick.random() < VAGUE_SHARE:
            items[event["item"]] = [pick.choice(passages["vague"])]
        elif filing.kind == "earnings":
            items[event["item"]].append(passages["furnished"])
            exhibits["EX-99.1"] = paragraph(passages["release"])
    exhibits |= {name: "\n".join(map(paragraph, templates)) for name, templates in filing.exhibits.items()}
    body = [f"<p>FORM {filing.form}</p><p>{issuer.name}</p>{filing.cover}"]
    for code, templates in items.items():
        body += [f"<p><b>Item {code}. {titles[code].titles[0]}</b></p>", *map(paragraph, templates)]
    body.append("<p><b>SIGNATURES</b></p><p>This simulated report was not filed with the SEC.</p>")
    listed = [titles[code].titles[0] for code in items] if filing.form == "8-K" else []
    documents = {filing.form: "\n".join(body), **exhibits}
    return (
        _header(filing, period, listed, len(documents))
        + "".join(
            f"<DOCUMENT>\n<TYPE>{kind}\n<SEQUENCE>{number}\n<FILENAME>document{number}.htm\n"
            f"<TEXT>\n<html><body>\n{html}\n</body></html>\n</TEXT>\n</DOCUMENT>\n"
            for number, (kind, html) in enumerate(documents.items(), start=1)
        )
        + "</SEC-DOCUMENT>\n"
    )


def _header(filing: Filing, period: str, item_titles: list[str], documents: int) -> str:
    issuer, filed = filing.issuer, f"{filing.filing_date:%Y%m%d}"
    lines = [
        f"<SEC-DOCUMENT>{filing.accession}.txt : {filed}",
        f"<SEC-HEADER>{filing.accession}.hdr.sgml : {filed}",
        f"<ACCEPTANCE-DATETIME>{filing.accepted_at:%Y%m%d%H%M%S}",
        f"ACCESSION NUMBER:\t\t{filing.accession}",
        f"CONFORMED SUBMISSION TYPE:\t{filing.form}",
        f"PUBLIC DOCUMENT COUNT:\t\t{documents}",
        f"CONFORMED PERIOD OF REPORT:\t{period}",
        *(f"ITEM INFORMATION:\t\t{title}" for title in item_titles),
        f"FILED AS OF DATE:\t\t{filed}",
        "\nFILER:\n\n\tCOMPANY DATA:",
        f"\t\tCOMPANY CONFORMED NAME:\t\t\t{issuer.name}",
        f"\t\tCENTRAL INDEX KEY:\t\t\t{issuer.cik:010d}",
        f"\t\tSTANDARD INDUSTRIAL CLASSIFICATION:\tSIMULATED [{issuer.sic}]",
        "\t\tFISCAL YEAR END:\t\t\t1231",
        "</SEC-HEADER>\n",
    ]
    return "\n".join(lines)
