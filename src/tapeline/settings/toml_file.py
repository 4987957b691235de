"""Reading a TOML file into a validated model, with errors that name the file, the key and the near match."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo
from pydantic import model_validator as validator

from tapeline.errors import TapelineError, did_you_mean

BACKSLASHES = "put text that has a backslash, such as a Windows path, in 'single quotes'"


class Section(BaseModel):
    """A table of a TOML file. An attribute's docstring documents the key."""

    # Dagster logs a whole traceback, and a faulty value may be a key that was pasted in.
    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    @validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {did_you_mean(key, cls.model_fields)}")
        return given


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    if re.search(r"[\b\t\n\f\r]", str(path)):  # TOML reads the \n of "data\new" as a line break
        raise ValueError(BACKSLASHES)
    return ((info.context or Path.cwd()) / path.expanduser()).resolve()


def one_or_many(value: Any) -> Any:
    """Lets a list of one be written without its brackets."""
    return value if isinstance(value, list | tuple) else [value]


FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path that is relative to the file in which it is written."""

FilePaths = Annotated[tuple[FilePath, ...], BeforeValidator(one_or_many)]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TapelineError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TapelineError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        hint = f"; {BACKSLASHES}" if re.match("Unescaped|Invalid hex", str(error)) else ""
        raise TapelineError(f"{path}: not valid TOML: {error}{hint}") from error


def validate[S: Section](model: type[S], values: dict[str, Any], source: Path) -> S:
    """Check `values`, which were read from the file `source`."""
    try:
        return model.model_validate(values, context=source.parent.resolve())
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        raise TapelineError(": ".join(filter(None, [str(source), place, cause]))) from error
