from pathlib import Path

import pytest

from projects import make_project
from tapeline.cluster.parcels import pack, unpack
from tapeline.compute import Loaded, parallel_map
from tapeline.errors import TapelineError


def test_a_parcel_carries_its_files(tmp_path):
    files = {"one.gz": b"1", "model/a": b"2", "model/members/b": b"3"}
    make_project(tmp_path / "host", "", files)
    parcel = pack({name: tmp_path / "host" / name for name in ("one.gz", "model", "lost.gz")})
    (tmp_path / "host").rename(tmp_path / "gone")
    copies = unpack(parcel, tmp_path)
    assert copies["one.gz"].read_bytes() == b"1" and not copies["lost.gz"].exists()
    assert [(copies["model"] / name).read_bytes() for name in ("a", Path("members", "b"))] == [b"2", b"3"]


def test_large_items_are_made_only_as_workers_come_free():
    made = []
    results = parallel_map(abs, Loaded(lambda n: made.append(n) or -n, range(40)), workers=2)
    assert next(results) == 0 and len(made) == 3
    assert list(results) == list(range(1, 40))


@pytest.mark.parametrize(
    "line",
    [
        'postgres = "postgresql://me:hunter2@127.0.0.1/dagster"',
        'postgres = "postgresql://me:hun/ter2@127.0.0.1/dagster"',
        'postgres = "postgresql://me@127.0.0.1/dagster?password=hunter2"',
        'postgres = "host=127.0.0.1 password=hunter2"',
        'scheduler = "tcp://me:hunter2@127.0.0.1:8786"',
    ],
)
def test_a_password_in_the_settings_is_refused_and_not_repeated(tmp_path, line):
    with pytest.raises(TapelineError, match=r"compute\.(postgres|scheduler): ") as refused:
        make_project(tmp_path, f"[compute]\n{line}")
    assert "ter2" not in str(refused.value)
