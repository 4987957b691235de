"""Pieces of small filings, for the tests of extraction."""

from tapeline.filings.extract import extract

PAGE_BREAK = '<hr style="page-break-after:always"/>'
TITLES = {
    "1": "Business",
    "1A": "Risk Factors",
    "1B": "Unresolved Staff Comments",
    "1C": "Cybersecurity",
    "2": "Properties",
    "7": "Management's Discussion and Analysis of Financial Condition and Results of Operations",
    "7A": "Quantitative and Qualitative Disclosures About Market Risk",
    "8": "Financial Statements and Supplementary Data",
}
SIGNATURES = (
    "<p><b>SIGNATURES</b></p><p>Pursuant to the requirements of the Securities Exchange Act of 1934, the registrant "
    "has duly caused this report to be signed on its behalf by the undersigned.</p><p>/s/ The Secretary</p>"
)


def prose(topic):
    """A sentence, long enough for a paragraph, that names its topic."""
    return (
        f"On the subject of {topic} the company has a good deal to say, "
        "and it says so here at some length for its readers."
    )


def p(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def bold(text, size=10):
    return f'<p style="font-size:{size}pt"><b>{text}</b></p>'


def table(*rows):
    return (
        "<table>" + "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows) + "</table>"
    )


def item(code, body=None):
    return bold(f"Item {code}. {TITLES[code]}") + (p(prose(code)) if body is None else body)


def report(**replaced):
    """The body of a 10-K. `_1C="..."` replaces that item, heading and all."""
    return "".join(replaced.get(f"_{code}", item(code)) for code in TITLES) + SIGNATURES


def document(body, form="10-K"):
    return f"<html><body><p>FORM {form}</p>{body}</body></html>".encode()


def found(source, form="10-K"):
    """The sections that were found, by item, of an HTML body or of a filing's bytes."""
    sections = extract(source if isinstance(source, bytes) else document(source, form))
    return {section.item: section for section in sections if section.status != "not_found"}


def texts(source, form="10-K"):
    return {code: section.text for code, section in found(source, form).items()}


WHOLE = {code: prose(code) for code in TITLES}
