"""Where the work runs, and where Dagster keeps its records."""

import re
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from tapeline.settings.toml_file import Section


class Compute(Section):
    """Where the work runs. None of it changes a result."""

    workers: PositiveInt | None = Field(default=None, examples=[4])
    """Processes on this machine for parsing and fitting. Unset, one per core."""
    scheduler: str | None = Field(default=None, examples=["tcp://scheduler.example.org:8786"])
    """A Dask scheduler, whose workers do extraction, local labelling, CARs and resampling. See docs/deployment.md."""
    wait_seconds: PositiveFloat = 30
    """How long to wait for a scheduler that does not answer, or that has no worker."""
    postgres: str | None = Field(default=None, examples=["postgresql://tapeline@db.example.org/dagster"])
    """A PostgreSQL database for Dagster's records, in place of SQLite in the home. Its password goes in ~/.pgpass."""

    @field_validator("scheduler")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address is not None and not re.fullmatch(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address):
            raise ValueError("give the scheduler's address, as in tcp://HOST:8786 or tls://HOST:8786")
        return address

    @field_validator("postgres")
    @classmethod
    def _has_no_password(cls, url: str | None) -> str | None:
        """Settings are copied into the home and shown in Dagster's UI."""
        if url is None:
            return None
        parts = urlsplit(url)
        if re.match(r"[^/]*//[^/@]*:.*@", url) or any("password" in key for key in parse_qs(parts.query)):
            raise ValueError("leave the password out, and put it in ~/.pgpass or PGPASSWORD")
        if parts.scheme not in ("postgresql", "postgres") or not parts.path.strip("/"):
            raise ValueError("give a database, as in postgresql://USER@HOST:5432/DATABASE")
        return url
