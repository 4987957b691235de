"""A scratch home made from a packet, in which the pipeline's own code can run."""

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.fingerprint import files_under
from tapeline.packet.contents import SETTINGS
from tapeline.packet.manifest import Digest, Manifest
from tapeline.packet.settings import STUDENT_FILES, kind_at, kind_of, paths_in, read_settings
from tapeline.settings.root import Settings
from tapeline.settings.students import Student
from tapeline.training.trained import TrainedStudent
from tapeline.warehouse.store import Warehouse


@dataclass(frozen=True)
class Scratch:
    warehouse: Warehouse
    settings: Settings
    absent: frozenset[str]
    """The kinds of input of which a file is not at hand. An empty file stands in its place."""

    def lacks(self, used: object) -> set[str]:
        """The absent kinds among the paths of a part of the settings."""
        places = (path.relative_to(self.warehouse.home).as_posix() for _, path in paths_in(used))
        return set(map(kind_at, places)) & self.absent


def match_inputs(manifest: Manifest, supplied: Sequence[Path]) -> dict[str, Path]:
    """The manifest's inputs that are among these files and folders, under any name."""
    sizes = {digest.bytes for digest in manifest.inputs.values()}
    found: dict[str, Path] = {}
    for path in supplied:
        held = {Digest.of(f).sha256: f for f in files_under(path) if f.is_file() and f.stat().st_size in sizes}
        matched = {place: held[d.sha256].resolve() for place, d in manifest.inputs.items() if d.sha256 in held}
        if not matched:
            raise TapelineError(f"{path}: no file there has the SHA-256 of an input in the packet's manifest")
        found |= matched
    return found


@contextmanager
def scratch_home(
    packet: Path, files: Collection[str], manifest: Manifest, supplied: Mapping[str, Path]
) -> Iterator[Scratch]:
    """`files` are the plain files that were found in the packet. Nothing else of it is reached from the home."""
    if SETTINGS not in files:
        raise TapelineError(f"{packet / SETTINGS} is missing")
    with tempfile.TemporaryDirectory(prefix="tapeline-") as folder:
        home = Path(folder).resolve()
        settings = read_settings(packet, home)
        links = {name: packet / name for name in files if name.startswith(("tables/", "rubrics/"))}
        inputs = [place for place in manifest.inputs if place.startswith("inputs/")]
        links |= {place: packet / place for place in inputs if place in files and _is_data(place)}
        links |= {place: supplied[place] for place in inputs if place in supplied and kind_at(place) != "students"}
        absent = {kind_at(place) for place in inputs if place not in links}
        for name in dict.fromkeys([*links, *inputs]):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
        for name in dict.fromkeys([*links, *inputs]):
            if name in links:
                (home / name).symlink_to(links[name])
            else:
                (home / name).touch()
        for key, path in paths_in(settings):
            if not path.exists():
                absent.add(kind_of(key))
        for student in settings.labelling.students:
            _without_weights(student)
        warehouse = Warehouse(home)
        with warehouse.kept_open():
            yield Scratch(warehouse, settings, frozenset(absent))


def _is_data(place: str) -> bool:
    """A packet's SQL is code, and counts only if the user supplies it. Of a student, only the record is read."""
    kind = kind_at(place)
    return kind != "sql_features" and (kind != "students" or Path(place).name in STUDENT_FILES)


def _without_weights(folder: Path) -> None:
    """Its record names members and encoders to load. Without them, only its stored answers can be used."""
    student = TrainedStudent.load(folder)
    student.record.student = Student(name=student.record.student.name, kind="linear")
    (folder / STUDENT_FILES[0]).unlink()
    student.save_record()
