import re
import tomllib
import traceback

import pytest

from projects import command, make_project
from shared_data import SHARED, needs_data
from tapeline.errors import TapelineError
from tapeline.fiscal_years import parse_years
from tapeline.project import open_project
from tapeline.settings.root import Settings
from tapeline.settings.template import settings_template


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[inputs]\nfillings = []", "inputs: unknown key 'fillings'; did you mean 'filings'?"),
        ("[Market]", "unknown key 'Market'; did you mean 'market'?"),
        ("[compute]\nworkers = 0", "compute.workers: Input should be greater than 0"),
        ("[inputs\n", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(TapelineError, match=rf"tapeline\.toml: {re.escape(message)}"):
        make_project(tmp_path, text)


def test_paths_are_relative_to_the_file_as_windows_saves_it(tmp_path):
    project = make_project(tmp_path, '\ufeff[inputs]\r\nfilings = "a"\r\nprices = ["b", "../c"]\r\n')
    assert project.settings.inputs.filings == (tmp_path / "a",)
    assert project.settings.inputs.prices == (tmp_path / "b", tmp_path.parent / "c")


def test_init_writes_the_defaults_and_never_overwrites(tmp_path):
    assert command("init", cwd=tmp_path).returncode == 0
    file = tmp_path / "tapeline.toml"
    assert open_project(tmp_path / "home", file).settings == Settings()
    assert "exists already" in command("init", cwd=tmp_path).stderr


def test_each_commented_key_is_toml_when_uncommented():
    lines = settings_template().splitlines()
    keys = [number for number, line in enumerate(lines) if re.match(r"# \w+ =", line)]
    assert len(keys) > 10
    assert [lines[number] for number in keys if lines[number].endswith("=")] == []
    parsed = tomllib.loads("\n".join(line[2:] if number in keys else line for number, line in enumerate(lines)))
    assert parsed["market"]["benchmark"] == "SPY"


def test_a_home_remembers_its_settings_even_when_moved(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "s.toml").write_text("[compute]\nworkers = 3")
    open_project(tmp_path / "a", tmp_path / "a" / "s.toml", {"market": {"benchmark": "VTI"}}).remember()
    settings = open_project((tmp_path / "a").rename(tmp_path / "b")).settings
    assert (settings.compute.workers, settings.market.benchmark) == (3, "VTI")


def test_a_settings_file_written_after_a_run_on_options_alone_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_project(tmp_path / "home", None, {"market": {"benchmark": "VTI"}}).remember()
    (tmp_path / "tapeline.toml").write_text("[compute]\nworkers = 3")
    settings = open_project(tmp_path / "home").settings
    assert (settings.compute.workers, settings.market.benchmark) == (3, "VTI")


@pytest.mark.parametrize("name", ["api_key", "key_env"])
def test_a_key_pasted_into_the_settings_reaches_no_traceback(tmp_path, name):
    key = "sk-" + "x7" * 4
    with pytest.raises(TapelineError, match=name) as raised:
        make_project(tmp_path, f'[labelling]\nannotators = [{{provider = "openai", {name} = "{key}"}}]')
    assert key not in "".join(traceback.format_exception(raised.value))


def test_real_and_simulated_data_never_share_a_home(tmp_path):
    make_project(tmp_path, "").remember()
    done = command("demo", "--home", tmp_path / "home")
    assert (done.returncode, done.stderr) == (1, f"error: {tmp_path / 'home'} holds real data; give another --home\n")
    assert not (tmp_path / "home" / "simulated").exists()


@needs_data
def test_every_key_of_the_real_study_is_accepted(tmp_path):
    settings = open_project(tmp_path, SHARED / "real-study.toml").settings
    assert settings.dictionaries["lm"][0].exists() and len(settings.inputs.breaches) == 2


def test_years():
    assert list(parse_years("2023-2025")) == [2023, 2024, 2025]
    assert list(parse_years("2024")) == [2024]
    for wrong in ("2025-2023", "1900", "24", "2023,2025"):
        with pytest.raises(TapelineError, match=wrong):
            parse_years(wrong)
