"""The faults that users of other extractors report, each on a small filing."""

from filing_parts import PAGE_BREAK, SIGNATURES, TITLES, WHOLE, bold, found, item, p, prose, report, table, texts


def test_a_mention_of_a_later_item_does_not_end_a_section():
    mentions = [
        "Our accounts are in Item 8. Financial Statements and Supplementary Data, below.",
        "Item 7A. Quantitative and Qualitative Disclosures About Market Risk describes our hedges.",
        "Item 8 of this report has the rest.",
    ]
    assert texts(report(_7=item("7", p(*mentions, prose("7")))))["7"] == "\n\n".join([*mentions, prose("7")])


def test_a_section_stops_at_any_later_item_or_at_the_signatures():
    sections = texts(item("1") + item("7") + bold("Item 9A. Controls and Procedures") + p(prose("9A")) + SIGNATURES)
    assert sections == {"1": prose("1"), "7": prose("7"), "9A": prose("9A")}


def test_odd_sizes_and_a_missing_end_are_doubtful():
    usual = p(*[prose("cyber")] * 10)
    assert not found(report(_1C=item("1C", usual)))["1C"].is_doubtful
    assert found(report(_1C=item("1C", usual * 20)))["1C"].is_doubtful
    assert found(item("1") + item("1C", usual))["1C"].is_doubtful


def test_a_section_runs_through_several_containers():
    body = (
        f"<div>{item('1')}<div>{item('7')}</div></div><div>{table([p(prose('cash'))])}</div>{prose('debt')}{item('8')}"
    )
    assert texts(body)["7"] == "\n\n".join(map(prose, ["7", "cash", "debt"]))


def test_a_short_item_does_not_swallow_the_next():
    sections = found(report(_1B=p("<b>Item 1B. Unresolved Staff Comments.</b> None.")))
    assert (sections["1B"].text, sections["1B"].status) == ("None.", "not_applicable")
    assert sections["1C"].text == prose("1C")


def test_items_named_only_in_a_cross_reference_index():
    pages = [
        bold("About Us", 14) + p(prose("us")),
        bold("Management's Discussion and Analysis", 14) + p(prose("sales")),
        bold("Funding and Market Risk") + p(prose("rates")) + bold("Outlook") + p(prose("next year")),
        bold("Share Performance", 14) + p(prose("shares")) + bold("Risk Factors", 14) + p(prose("risks")),
        bold("Cybersecurity") + p(prose("hackers")) + bold("Cybersecurity", 14) + p(prose("defences")),
        bold("Glossary", 14) + p(prose("terms")),
    ]
    listed = {"1": "1", "1A": "4-5", "1B": "Not applicable", "1C": "5", "7": "2-3", "7A": "3"}
    index = table(*([f"Item {code}.", TITLES[code], where] for code, where in listed.items()))
    sections = found("".join(page + p(number) + PAGE_BREAK for number, page in enumerate(pages, 1)) + index)
    assert sections["1A"].text == f"{prose('risks')}\n\nCybersecurity\n\n{prose('hackers')}"
    assert (sections["1C"].text, sections["1C"].method) == (prose("defences"), "index")
    assert [paragraph.text for paragraph in sections["7"].paragraphs] == list(
        map(prose, ["sales", "rates", "next year"])
    )
    assert sections["7A"].text == prose("rates")
    assert sections["1B"].status == "not_applicable"
    assert (sections["1"].method, sections["1"].is_doubtful) == ("index_pages", True)
    assert "8" not in sections


def test_a_pointer_is_by_reference():
    pointer = "The information required by this Item is set forth in our statements included in this Annual Report."
    assert found(report(_8=item("8", p(pointer))))["8"].status == "by_reference"


def test_inline_tags_and_source_newlines_split_nothing():
    styled = 'Sales ro<span>se</span> by $<ix:nonFraction name="x"><b>1.5</b></ix:nonFraction>'
    styled += '&#160;million\nin the<a id="a"/> year.'
    assert texts(report(_7=item("7", p(styled))))["7"] == "Sales rose by $1.5 million in the year."


def test_plain_text_of_the_1990s():
    filing = b"""
                          FORM 10-K
ITEM 1.  BUSINESS
- -----------------
     The Company makes desk-top computers and sells them to schools under long-
term contracts, which it has done for many years without any loss
                              2
<PAGE>   3
and hopes to go on doing. Its results are in Part II, under
Item 7. They were good.
     Its second business is printers.

<TABLE>
<S>                   <C>        <C>
Computers........     $ 1,200    $ 1,100
Printers.........         300        280
</TABLE>

ITEM 7.  MANAGEMENT'S DISCUSSION AND ANALYSIS OF FINANCIAL
         CONDITION AND RESULTS OF OPERATIONS
Sales rose.
"""
    sections = found(filing)
    [paragraph] = sections["1"].paragraphs
    assert paragraph.text == (
        "The Company makes desk-top computers and sells them to schools under long-term contracts, which it has done "
        "for many years without any loss and hopes to go on doing. Its results are in Part II, under Item 7. "
        "They were good."
    )
    assert "Its second business is printers.\n\nComputers" in sections["1"].text
    assert sections["7"].text == "Sales rose."


def test_a_well_formed_report_comes_back_whole():
    assert texts(report()) == WHOLE
