"""[edgar]: which filings to fetch from the SEC."""

from tapeline.settings.toml_file import Section


class Edgar(Section):
    """Fetching filings from the SEC."""

    identity: str | None = None
    """Your name and e-mail address, which the SEC requires."""

    @property
    def is_configured(self) -> bool:
        return self.identity is not None
