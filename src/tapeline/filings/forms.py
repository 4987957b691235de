"""The forms that Tapeline reads, and the items of each in the SEC's order."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

Family = Literal["10-K", "10-Q", "8-K"]

RENUMBERED_8K = date(2004, 8, 23)  # Release 33-8400 replaced Items 1 to 12 with Items 1.01 to 9.01

_FAMILIES: dict[str, Family] = {"10K": "10-K", "10Q": "10-Q", "8K": "8-K"}
_FORM = re.compile(r"(?:FORM)?(10K|10Q|8K)(?:T|405|T405|SB|SB40|12B|12G3|15D5)?(?:/?A\d*)?")
_NOT_LETTERS = re.compile(r"[^a-z]+")


def form_family(form: str | None) -> Family | None:
    """The family of a form, its amendments and its variants: "10-K" for 10-K405/A. None for any other form."""
    match = _FORM.fullmatch(re.sub(r"[\s_-]", "", (form or "").upper()))
    return _FAMILIES[match[1]] if match else None


def letters(text: str) -> str:
    """A title reduced to its letters, so that case, punctuation and letter-spacing do not matter."""
    return _NOT_LETTERS.sub("", text.lower().replace("&", "and"))


@dataclass(frozen=True)
class Item:
    """An item of a form."""

    code: str
    titles: tuple[str, ...]  # today's title, then earlier ones and common variants

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(letters(title) for title in self.titles)


def _items(table: str) -> dict[str, Item]:
    rows = (entry.split(maxsplit=1) for entry in re.split(r"\n(?! )", table.strip()))
    return {code: Item(code, tuple(title.strip() for title in titles.split("|"))) for code, titles in rows}


_MDA = """Management's Discussion and Analysis of Financial Condition and Results of Operations
    | Management's Discussion and Analysis of Results of Operations and Financial Condition
    | Management's Discussion and Analysis or Plan of Operation | Management's Discussion and Analysis"""
_MARKET_RISK = """Quantitative and Qualitative Disclosures About Market Risk
    | Qualitative and Quantitative Disclosures About Market Risk"""
_VOTES = "Submission of Matters to a Vote of Security Holders"
_ACCOUNTANTS = "Changes in and Disagreements with Accountants on Accounting and Financial Disclosure"

ITEMS_10K = _items(f"""
1   Business | Description of Business
1A  Risk Factors
1B  Unresolved Staff Comments
1C  Cybersecurity
2   Properties | Description of Property
3   Legal Proceedings
4   Mine Safety Disclosures | {_VOTES} | Removed and Reserved | Reserved
4A  Executive Officers of the Registrant | Information About Our Executive Officers
5   Market for Registrant's Common Equity, Related Stockholder Matters and Issuer Purchases of Equity Securities
    | Market for the Registrant's Common Equity and Related Stockholder Matters
    | Market for Common Equity and Related Stockholder Matters
6   Reserved | Selected Financial Data | Selected Consolidated Financial Data
7   {_MDA}
7A  {_MARKET_RISK}
8   Financial Statements and Supplementary Data | Consolidated Financial Statements and Supplementary Data
    | Financial Statements
9   {_ACCOUNTANTS}
9A  Controls and Procedures | Disclosure Controls and Procedures
9B  Other Information
9C  Disclosure Regarding Foreign Jurisdictions that Prevent Inspections
10  Directors, Executive Officers and Corporate Governance | Directors and Executive Officers of the Registrant
11  Executive Compensation
12  Security Ownership of Certain Beneficial Owners and Management and Related Stockholder Matters
    | Security Ownership of Certain Beneficial Owners and Management
13  Certain Relationships and Related Transactions, and Director Independence
    | Certain Relationships and Related Transactions
14  Principal Accountant Fees and Services | Principal Accounting Fees and Services | Controls and Procedures
    | Exhibits, Financial Statement Schedules, and Reports on Form 8-K
15  Exhibits and Financial Statement Schedules | Exhibits, Financial Statement Schedules | Exhibits
    | Exhibits, Financial Statement Schedules, and Reports on Form 8-K
16  Form 10-K Summary
""")

ITEMS_10Q = _items(f"""
I-1    Financial Statements | Condensed Consolidated Financial Statements | Consolidated Financial Statements
I-2    {_MDA}
I-3    {_MARKET_RISK}
I-4    Controls and Procedures
II-1   Legal Proceedings
II-1A  Risk Factors
II-2   Unregistered Sales of Equity Securities and Use of Proceeds | Changes in Securities and Use of Proceeds
       | Unregistered Sales of Equity Securities, Use of Proceeds, and Issuer Purchases of Equity Securities
       | Changes in Securities
II-3   Defaults Upon Senior Securities
II-4   Mine Safety Disclosures | {_VOTES} | Removed and Reserved
II-5   Other Information
II-6   Exhibits | Exhibits and Reports on Form 8-K
""")

ITEMS_8K = _items(f"""
1.01  Entry into a Material Definitive Agreement
1.02  Termination of a Material Definitive Agreement
1.03  Bankruptcy or Receivership
1.04  Mine Safety - Reporting of Shutdowns and Patterns of Violations
1.05  Material Cybersecurity Incidents
2.01  Completion of Acquisition or Disposition of Assets
2.02  Results of Operations and Financial Condition | Disclosure of Results of Operations and Financial Condition
2.03  Creation of a Direct Financial Obligation or an Obligation under an Off-Balance Sheet Arrangement of a Registrant
      | Creation of a Direct Financial Obligation
2.04  Triggering Events That Accelerate or Increase a Direct Financial Obligation or an Obligation under an
      Off-Balance Sheet Arrangement
2.05  Costs Associated with Exit or Disposal Activities
2.06  Material Impairments
3.01  Notice of Delisting or Failure to Satisfy a Continued Listing Rule or Standard; Transfer of Listing
3.02  Unregistered Sales of Equity Securities
3.03  Material Modification to Rights of Security Holders
4.01  Changes in Registrant's Certifying Accountant
4.02  Non-Reliance on Previously Issued Financial Statements or a Related Audit Report or Completed Interim Review
5.01  Changes in Control of Registrant
5.02  Departure of Directors or Certain Officers; Election of Directors; Appointment of Certain Officers;
      Compensatory Arrangements of Certain Officers
      | Departure of Directors or Principal Officers; Election of Directors; Appointment of Principal Officers
      | Departure of Directors or Certain Officers; Election of Directors; Appointment of Certain Officers
      | Departure of Directors or Certain Officers; Election of Directors
      | Departure of Directors or Certain Officers | Compensatory Arrangements of Certain Officers
      | Election of Directors
5.03  Amendments to Articles of Incorporation or Bylaws; Change in Fiscal Year
      | Amendments to Articles of Incorporation or Bylaws
5.04  Temporary Suspension of Trading Under Registrant's Employee Benefit Plans
5.05  Amendments to the Registrant's Code of Ethics, or Waiver of a Provision of the Code of Ethics
5.06  Change in Shell Company Status
5.07  {_VOTES}
5.08  Shareholder Director Nominations | Shareholder Nominations Pursuant to Exchange Act Rule 14a-11
6.01  ABS Informational and Computational Material
6.02  Change of Servicer or Trustee
6.03  Change in Credit Enhancement or Other External Support
6.04  Failure to Make a Required Distribution
6.05  Securities Act Updating Disclosure
6.06  Static Pool
7.01  Regulation FD Disclosure | Regulation FD
8.01  Other Events
9.01  Financial Statements and Exhibits | Financial Statements, Pro Forma Financial Information and Exhibits | Exhibits
""")

ITEMS_8K_BEFORE_2004 = _items("""
1   Changes in Control of Registrant
2   Acquisition or Disposition of Assets
3   Bankruptcy or Receivership
4   Changes in Registrant's Certifying Accountant
5   Other Events | Other Events and Regulation FD Disclosure | Other Events and Required FD Disclosure
6   Resignations of Registrant's Directors
7   Financial Statements and Exhibits | Financial Statements, Pro Forma Financial Information and Exhibits | Exhibits
8   Change in Fiscal Year
9   Regulation FD Disclosure | Sales of Equity Securities Pursuant to Regulation S
10  Amendments to the Registrant's Code of Ethics, or Waiver of a Provision of the Code of Ethics
11  Temporary Suspension of Trading Under Registrant's Employee Benefit Plans
12  Results of Operations and Financial Condition | Disclosure of Results of Operations and Financial Condition
13  Receipt of an Attorney's Written Notice Pursuant to 17 CFR 205.3(d)
""")

ITEMS: dict[Family, dict[str, Item]] = {"10-K": ITEMS_10K, "10-Q": ITEMS_10Q, "8-K": ITEMS_8K | ITEMS_8K_BEFORE_2004}
