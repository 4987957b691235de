"""The SEC's cybersecurity (`cyd:`) tags in an inline-XBRL document."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

# The namespace ends in the taxonomy's year, and a filer may bind it to any prefix.
_PREFIX = re.compile(rb"""xmlns:([\w-]+)\s*=\s*["']https?://xbrl\.sec\.gov/cyd/""")

# Each flag's column, and its tag.
FLAGS = {
    "cyd_processes_integrated": "CybersecurityRiskManagementProcessesIntegratedFlag",
    "cyd_third_party_engaged": "CybersecurityRiskManagementThirdPartyEngagedFlag",
    "cyd_third_party_oversight": "CybersecurityRiskThirdPartyOversightAndIdentificationProcessesFlag",
    "cyd_materially_affected": "CybersecurityRiskMateriallyAffectedOrReasonablyLikelyToMateriallyAffectRegistrantFlag",
    "cyd_management_responsible": "CybersecurityRiskManagementPositionsOrCommitteesResponsibleFlag",
    "cyd_reports_to_board": "CybersecurityRiskManagementPositionsOrCommitteesResponsibleReportToBoardFlag",
}
_COLUMNS = {tag: column for column, tag in FLAGS.items()}
_VALUES = {
    "true": True,
    "yes": True,
    "1": True,
    "☒": True,
    "☑": True,
    "false": False,
    "no": False,
    "0": False,
    "☐": False,
}


@dataclass(frozen=True)
class CydFacts:
    """A document's tags: the text blocks by the element that holds each piece, and the flags by column."""

    text_blocks: dict[int, frozenset[str]] = field(default_factory=dict)  # keyed by LexborNode.mem_id
    flags: dict[str, bool] = field(default_factory=dict)


def read_cyd(markup: bytes, tree: LexborHTMLParser) -> CydFacts:
    """Find the tags, following each text block through its chain of continuations."""
    facts = CydFacts()
    declared = _PREFIX.search(markup, 0, 65536)
    prefix = declared[1] if declared else b"cyd"
    if not declared and b"cyd:" not in markup:
        return facts
    continuations = {node.id: node for node in tree.css(r"ix\:continuation")}
    for fact in tree.css(f'[name^="{prefix.decode()}:"]'):
        tag = (fact.attrs.get("name") or "").partition(":")[2]
        if tag in _COLUMNS and (value := _flag(fact)) is not None:
            facts.flags.setdefault(_COLUMNS[tag], value)
        piece = fact if tag.endswith("TextBlock") else None
        # A piece that has the tag already means that the chain loops.
        while piece is not None and tag not in (tags := facts.text_blocks.get(piece.mem_id, frozenset())):
            facts.text_blocks[piece.mem_id] = tags | {tag}
            piece = continuations.get(piece.attrs.get("continuedat") or "")
    return facts


def _flag(fact: LexborNode) -> bool | None:
    """A flag usually wraps a sentence, and its value is in the name of its format: ixt:fixed-true."""
    transform = (fact.attrs.get("format") or "").lower()
    if transform.endswith(("true", "false")):
        return transform.endswith("true")
    return _VALUES.get(fact.text().strip().lower())
