"""The checklist benchmark: governance features and frameworks that an Item 1C names. The patterns are our own."""

_NEAR = r"[^.\n]{0,120}"
_DIRECTORS = r"\b(?:board|directors|audit committee)\b"

# Matched without regard to case, except inside (?-i:...).
FEATURES = {
    "Audit committee": r"\baudit(?: (?:and|&) \w+)? committee",
    "Risk, technology or security committee": r"\b(?:risk|technology|cyber ?security|security)(?: \w+){0,2} committee",
    "Directors briefed on a schedule": (
        rf"{_DIRECTORS}{_NEAR}\b(?:quarterly|annually|monthly|each quarter|(?:once|twice|times) (?:a|per) year)"
        rf"|\b(?:quarterly|annually|monthly|each quarter)\b{_NEAR}{_DIRECTORS}"
    ),
    "Security chief": r"(?-i:\bCI?SO\b)|chief (?:information |cyber ?)?security officer",
    "Years of experience": rf"\b(?:years|decades)\b{_NEAR}\bexperience|\bexperience{_NEAR}\b(?:\d+ years|decades)",
    "Security credential": r"(?-i:\b(?:CISSP|CISM|CRISC|GIAC)\b)|certified information (?:systems|security)",
    "Part of enterprise risk management": r"(?:enterprise|overall)(?:.wide)? risk management|(?-i:\bERM\b)",
    "Outside assessors": (
        r"\b(?:third.party|external|independent|outside)(?: \w+){0,2} "
        r"(?:assess|audit|consultant|expert|advis[eo]r|firm)"
    ),
    "Vendor review": (
        rf"\b(?:assess|review|diligence|questionnaire|monitor|evaluat){_NEAR}\b(?:vendor|supplier|service provider)"
        r"|(?:third.party|vendor|supplier)(?: \w+)? risk management"
    ),
    "Incident response plan": r"\b(?:incident|breach) (?:response|management) (?:plan|program|polic|proce|playbook)",
    "Continuity or recovery plan": r"business continuity|disaster recovery",
    "Tabletop exercises": r"\btable.?top",
    "Penetration tests": r"\bpen(?:etration)?.test|\bred.team",
    "Vulnerability management": r"vulnerability (?:scan|assess|manage|test)",
    "Employee training": r"\btraining\b|phishing (?:simulation|test|exercise)",
    "Multi-factor authentication": r"\b(?:multi|two).?factor|(?-i:\bMFA\b)",
    "Encryption": r"\bencryption\b",
    "Cyber insurance": rf"\b(?:cyber|security){_NEAR}\binsurance\b|\binsurance\b{_NEAR}\bcyber",
    "NIST": r"(?-i:\bNIST\b)|national institute (?:of|for) standards",
    "ISO 27001": r"\bISO\b[^.\n]{0,12}\b2700[12]|international organi[sz]ation for standardi[sz]ation",
    "SOC 2": r"\bSOC.?(?:2|II)\b|(?:system|service) (?:and )?organization controls?",
    "PCI DSS": r"(?-i:\bPCI\b)|payment card industry",
    "CIS Controls": r"(?-i:\bCIS\b)|center for internet security",
}
