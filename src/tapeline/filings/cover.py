"""What a document's cover says, read without parsing the document: its inline-XBRL facts and its form name."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from tapeline.filings.source import decode

_COVER_BYTES = 4 << 20  # the hidden XBRL header, which comes before the cover, can run to megabytes
_TAG = re.compile(r"<[^<>]*>")
_NO_CHARACTER = re.compile(r"&#\d{20,};?")  # html.unescape raises on a very long one
_FACT_TAG = re.compile(rb"<(/?)ix:non(?:Numeric|Fraction)\b", re.I)
_ATTRIBUTE = re.compile(r"""(?<![\w:])([\w:]+)\s*=\s*["']([^"']*)["']""")
_FORM_NAME = re.compile(
    r"\bF ?O ?R ?M ?(1 ?0|8) ?[-‐‑‒–—]? ?([KQ])((?:SB|T|405|12B|12G3|15D5)?)( ?/ ?A)?(?![a-z])", re.I
)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|td|tr|h\d|center)\b[^<>]*>", re.I)
_DATE = r"([a-z]{3,9}\.? ?\d{1,2}(?:st|nd|rd|th)? ?,? ?\d{4}|\d{1,2}/\d{1,2}/\d{4})"
_PERIOD = re.compile(
    rf"(?:(?:year|period|quarter) ended|date of (?:report|earliest event reported)"
    rf"(?: ?\([^()]{{0,60}}\))?)\W{{0,4}}{_DATE}"
    rf"(?: ?\({_DATE}\))?"  # an 8-K's earliest event, which EDGAR takes as its period
    rf"|\b{_DATE}(?: ?\([^()]{{0,30}}\))?\W{{1,3}}date of (?:report|earliest)",
    re.I,
)
_REGISTRANT = re.compile(
    r"^((?-i:(?![a-z]+ ))[^\n]{2,100}?)\s(?:\( ?(?:exact\s)?|exact\s)name of (?:the )?(?:registrant|small business"
    r"|issuer)",
    re.I | re.M,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A title's first such word says what the security is: "Warrants to buy common stock", "Common units".
_SECURITY = re.compile(
    r"(common|ordinary|class [a-c] (?:share|unit))|warrant|unit|right|note|prefer|bond|debenture|%", re.I
)


@dataclass(frozen=True)
class Fact:
    """An inline-XBRL fact, as the cover prints it."""

    text: str
    context: str
    scale: int


@dataclass(frozen=True)
class Cover:
    """What a cover says in words."""

    form: str | None = None
    period: date | None = None
    company: str | None = None


def visible_text(markup: bytes) -> str:
    """Markup without its tags, on one line."""
    return " ".join(_without_tags(decode(markup)).split())


def _without_tags(markup: str) -> str:
    return html.unescape(_NO_CHARACTER.sub("", _TAG.sub("", markup)))


def dei_facts(document: bytes) -> dict[str, list[Fact]]:
    """The `dei:` facts of a document by name, in the order they appear."""
    facts = defaultdict(list)
    for match in re.finditer(rb"dei:(\w+)[\"'][^<>]{0,1000}>", document):
        opening = document.rfind(b"<", max(match.start() - 1000, 0), match.start())
        if opening < 0 or not _FACT_TAG.match(document, opening) or match[0].endswith(b"/>"):
            continue
        attributes = {
            name.lower(): value for name, value in _ATTRIBUTE.findall(decode(document[opening : match.end()]))
        }
        scale = attributes.get("scale", "")
        depth = 1
        for tag in _FACT_TAG.finditer(document, match.end(), match.end() + 5000):  # facts nest: a year in a date
            depth += -1 if tag[1] else 1
            if depth == 0:
                text = visible_text(document[match.end() : tag.start()])
                power = int(scale) if re.fullmatch(r"1?\d", scale) else 0
                facts[decode(match[1])].append(Fact(text, attributes.get("contextref", ""), power))
                break
    return dict(facts)


def read_cover(document: bytes) -> Cover:
    """The form, period and registrant in the words that the SEC's covers prescribe. The first form named is its own."""
    for size in (64 << 10, _COVER_BYTES):
        markup = decode(document[:size])
        if _BLOCK_TAG.search(markup):
            markup = _BLOCK_TAG.sub("\n", markup.replace("\n", " "))
        lines = [" ".join(line.split()) for line in _without_tags(markup).splitlines()]
        text = "\n".join([line for line in lines if line.strip("-=_ ")][:400])[:30_000]
        if form := _FORM_NAME.search(text.replace("\n", " ")):
            period, company = _PERIOD.search(text.replace("\n", " ")), _REGISTRANT.search(text)
            return Cover(
                f"{form[1]}-{form[2]}{form[3]}{form[4] or ''}".replace(" ", "").upper(),
                cover_date(period[2] or period[1] or period[3]) if period else None,
                company[1].strip("_ ") if company else None,
            )
    return Cover()


def common_stock_ticker(facts: dict[str, list[Fact]]) -> str | None:
    """The symbol of the first common stock listed on the cover. Notes, warrants and preferred stock have others."""
    titles = {fact.context: fact.text for fact in facts.get("Security12bTitle", ())}
    for fact in facts.get("TradingSymbol", ()):
        title, symbol = titles.get(fact.context, "common"), fact.text.upper().strip("“”\"'()*. ")
        is_common = not (kind := _SECURITY.search(title)) or kind[1]
        if is_common and symbol not in ("NONE", "NA") and re.fullmatch(r"[A-Z]{1,6}(?:[.-][A-Z]{1,2})?", symbol):
            return symbol
    return None


def shares_outstanding(facts: dict[str, list[Fact]]) -> int | None:
    """Shares of common stock on the cover, summed over its classes."""
    counts = {
        fact.context: float(number) * 10**fact.scale
        for fact in facts.get("EntityCommonStockSharesOutstanding", ())
        if re.fullmatch(r"\d{1,15}(?:\.\d+)?", number := fact.text.replace(",", "").replace(" ", ""))
    }
    total = sum(counts.values())
    return round(total) if counts and total < 1e15 else None  # more is a mistaken scale, and overflows a column


def cover_date(text: str, year: int | None = None) -> date | None:
    """A date as covers print it: "December 31, 2024", "2024-12-31", "12/31/2024"; with `year`, also "--12-31"."""
    numbers = [int(number) for number in re.findall(r"\d{1,4}", text)]
    year = next((number for number in numbers if number > 1900), year)
    named = [number for number, name in enumerate(_MONTHS, 1) if name in text.lower()]
    month_and_day = named + [number for number in numbers if number <= 31]
    try:
        return date(year, month_and_day[0], month_and_day[1]) if year else None
    except IndexError, ValueError:
        return None
