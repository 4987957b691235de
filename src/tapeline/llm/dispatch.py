"""A dispatch: the intent to send some requests, which is on disk from before they leave until all are logged."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.llm.models import Role
from tapeline.settings.labelling import Annotator


class Item(NamedTuple):
    text_hash: str
    context: str
    prompt_hash: str
    ceiling_usd: float


class Scope(BaseModel):
    """What the run that sent a batch was asked to do. The run that follows its collection does no more."""

    model_config = ConfigDict(frozen=True)

    years: tuple[int, int] | None = None
    rubric: str | None = None


class Dispatch(BaseModel):
    """It holds all that is needed to log the replies, whatever has since become of the rubric or the settings."""

    model_config = ConfigDict(frozen=True)

    id: str
    created_at: datetime
    annotator: Annotator
    role: Role
    rubric: str
    rubric_version: str
    variant: str
    preamble_hash: str
    allowed: dict[str, list[str]]
    scope: Scope
    is_batch: bool
    items: list[Item]
    upload: str | None = None
    batch_id: str | None = None
    """None until the vendor is known to have the batch."""

    @property
    def call_ids(self) -> list[str]:
        """Short and plain enough for every vendor's custom_id."""
        return [f"{self.id}-{place}" for place in range(len(self.items))]

    @property
    def ceiling_usd(self) -> float:
        return sum(item.ceiling_usd for item in self.items)

    def save(self, home: Path) -> None:
        with replacing(_folder(home) / f"{self.id}.json") as scratch:
            scratch.write_text(self.model_dump_json(), encoding="utf-8")

    def close(self, home: Path) -> None:
        (_folder(home) / f"{self.id}.json").unlink()


def has_open_dispatches(home: Path) -> bool:
    return any(_folder(home).glob("*.json"))


def open_dispatches(home: Path) -> list[Dispatch]:
    found = []
    for path in _folder(home).glob("*.json"):
        try:
            found.append(Dispatch.model_validate_json(path.read_bytes()))
        except FileNotFoundError:  # the process that holds the ledger has just closed it
            continue
        except ValidationError as error:
            raise TapelineError(f"{path}: the record of a batch is damaged: {error.errors()[0]['msg']}") from error
    return sorted(found, key=lambda dispatch: dispatch.created_at)


def _folder(home: Path) -> Path:
    return home / "audit" / "open"
