"""A study's settings in a form that can leave the machine, and reading such settings without trusting them."""

import shutil
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel

from tapeline.errors import TapelineError
from tapeline.fingerprint import files_under
from tapeline.instruments.rubric import load_rubrics
from tapeline.packet.contents import KINDS, SETTINGS
from tapeline.packet.manifest import Digest
from tapeline.packet.privacy import Scrubber
from tapeline.settings.labelling import Annotator, Labelling
from tapeline.settings.root import Settings
from tapeline.settings.toml_file import read_toml, validate
from tapeline.training.trained import RECORD_FILE, TEXTS_FILE, TrainedStudent

STUDENT_FILES = (RECORD_FILE, TEXTS_FILE)
"""What a student is and what it learnt from. Its weights are released apart, and no packet makes anyone run them."""

NO_KEY = "TAPELINE_VERIFIES_WITHOUT_A_KEY"

Key = tuple[str, ...]


def paths_in(value: Any, key: Key = ()) -> Iterator[tuple[Key, Path]]:
    """Every path in settings, or in a part of them, with the keys that lead to it."""
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, BaseModel | dict):
        for name, part in dict(value).items():
            yield from paths_in(part, (*key, name))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from paths_in(part, key)


def kind_of(key: Key) -> str:
    return KINDS.get(key[0]) or KINDS.get(".".join(key), "other")


def kind_at(place: str) -> str:
    return place.split("/")[1]


def input_places(settings: Settings) -> dict[tuple[str, Path], str]:
    """Where each input, by kind and path, lies in a packet.

    It keeps its name, which readers take meaning from, and its place in the order of the paths, which breaks ties.
    """
    places = {}
    used = sorted({(kind_of(key), str(path)) for key, path in paths_in(settings)})
    for kind, group in groupby(used, lambda pair: pair[0]):
        paths = [Path(path) for _, path in group]
        for number, path in enumerate(paths, 1):
            places[kind, path] = f"inputs/{kind}/{number:0{len(str(len(paths)))}}/{path.name.lstrip('.')}"
    return places


def write_inputs(
    places: dict[tuple[str, Path], str], include: Collection[str], scrub: Scrubber, packet: Path
) -> dict[str, Digest]:
    """Hash every input file, and copy those of the kinds `include`. Filings are named by hash in `filings`."""
    found = {}
    for (kind, path), place in places.items():
        if kind == "filings":
            continue
        for file in [path / name for name in STUDENT_FILES] if kind == "students" else files_under(path):
            name = (Path(place) / file.relative_to(path)).as_posix()
            if is_sql := kind == "sql_features" and file.suffix.lower() == ".sql":
                _refuse_secrets(str(file), file.read_text(encoding="utf-8", errors="replace"), scrub)
            if kind in include or kind == "students" or is_sql:
                (packet / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, packet / name)
            if kind == "students" and file.name == RECORD_FILE:
                TrainedStudent.load((packet / name).parent).save_record(portable=True)
            found[name] = Digest.of(packet / name if kind == "students" else file)
    return found


def _refuse_secrets(what: str, text: str, scrub: Scrubber) -> None:
    """For what would mean something else if a secret in it were replaced."""
    if scrub.known(text) != text:
        raise TapelineError(f"{what} holds a key, a contact address or a local path; take it out")


def write_settings(settings: Settings, places: dict[tuple[str, Path], str], scrub: Scrubber, packet: Path) -> None:
    """Every value is spelt out, so that a later change of a default cannot change the study. Comments stay behind."""
    (packet / "rubrics").mkdir()
    rubrics = load_rubrics(settings.labelling.rubrics)
    for name, rubric in rubrics.items():
        text = tomlkit.dumps(rubric.model_dump(mode="json"))
        _refuse_secrets(f"the rubric {name}", text, scrub)
        (packet / "rubrics" / f"{name}.toml").write_text(text, encoding="utf-8")

    def portable(value: Any, key: Key) -> Any:
        if isinstance(value, Path):
            return places[kind_of(key), value]
        if isinstance(value, Annotator):  # its model is part of the name under which its answers are stored
            stand_in = "http://localhost" if value.is_on_premises else "https://withheld.invalid"
            return value.model_dump(exclude_none=True) | ({"base_url": stand_in} if value.base_url else {})
        if isinstance(value, BaseModel | dict):
            parts = dict(value).items()
            return {n: portable(p, (*key, n)) for n, p in parts if p is not None and not _is_private((*key, n))}
        if isinstance(value, list | tuple):
            return [portable(part, key) for part in value]
        clean = scrub.known if key[0] == "disclosure" else scrub.message  # the authors' statement may cite a registry
        return clean(value) if isinstance(value, str) else value

    values = portable(settings, ())
    values["labelling"]["rubrics"] = [f"rubrics/{name}.toml" for name in rubrics]
    (packet / SETTINGS).write_text(tomlkit.dumps(values), encoding="utf-8")


def _is_private(key: Key) -> bool:
    return key[0] != "dictionaries" and (key in [("compute",), ("edgar", "identity")] or key[-1].endswith("url"))


def read_settings(packet: Path, home: Path) -> Settings:
    """The packet's settings, with their paths moved into `home`. No LLM can be asked with them, and no cluster."""
    values = {name: part for name, part in read_toml(packet / SETTINGS).items() if name not in ("edgar", "compute")}
    try:
        settings = validate(Settings, values, home / SETTINGS)
    except TapelineError as error:
        raise TapelineError(str(error).replace(str(home), str(packet))) from error
    within = [(path, home / "inputs" / kind_of(key)) for key, path in paths_in(settings)]
    for path, folder in within + [(Path(rubric), home / "rubrics") for rubric in settings.labelling.rubrics]:
        if folder not in path.parents:
            raise TapelineError(f"{packet / SETTINGS}: {str(path)!r} is not a place for it inside the packet")
    return settings.model_copy(update={"labelling": _keyless(settings.labelling)})


def _keyless(labelling: Labelling) -> Labelling:
    """A model without a key is never asked, so only logged answers count. That holds for a local server too."""

    def keyless(llm: Annotator) -> Annotator:
        return llm.model_copy(update={"key_env": NO_KEY})

    seats = {
        "annotators": tuple(map(keyless, labelling.annotators)),
        "judges": tuple(map(keyless, labelling.judges)),
        "other_vendor": labelling.other_vendor and keyless(labelling.other_vendor),
    }
    return labelling.model_copy(update=seats | {"budget_usd": None})
