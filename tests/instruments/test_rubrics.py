import re
from pathlib import Path

import pytest

from projects import make_project
from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubric, load_rubrics
from tapeline.instruments.state import instruments_state

DOCS = Path(__file__).parents[2] / "docs"
CLIMATE = (DOCS / "climate_risk.toml").read_text()


def edited(tmp_path, old, new):
    assert old in CLIMATE
    (tmp_path / "mine.toml").write_text(CLIMATE.replace(old, new))
    return load_rubric(tmp_path / "mine.toml")


def test_the_tutorial_and_the_full_example_have_the_same_labels(tmp_path):
    (tmp_path / "steps.toml").write_text(re.findall(r"```toml\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.S)[0])
    built, shipped = load_rubric(tmp_path / "steps.toml"), load_rubric(DOCS / "climate_risk.toml")
    assert [d.values for d in built.dimensions] == [d.values for d in shipped.dimensions]


def test_a_scope_may_be_written_as_people_write_it(tmp_path):
    [scope] = edited(tmp_path, 'form = "10-K", items = ["1A"]', 'form = "10k", items = "Item 1a."').sections
    assert (scope.form, scope.items) == ("10-K", ("1A",))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('["1A"]', '["1Z"]', "a 10-K has no item '1Z'"),
        ('"10-K"', '"S-1"', "'10-K', '10-Q' or '8-K'"),
        ('name = "concreteness"', 'name = "risk"', "'risk' is taken"),
        ('name = "transition"', 'name = "Physical"', "same name"),
        ("question =", "questoin =", "did you mean 'question'"),
    ],
)
def test_a_mistake_in_a_rubric_is_named(tmp_path, old, new, cause):
    with pytest.raises(TapelineError, match=f"mine.toml.*{cause}"):
        edited(tmp_path, old, new)


def test_the_version_follows_only_what_annotators_are_told(tmp_path):
    version = load_rubric(DOCS / "climate_risk.toml").version
    assert edited(tmp_path, '["1A"]', '["1A", "7"]').version == edited(tmp_path, "0.70", "0.75").version == version
    assert edited(tmp_path, "rising seas", "hail").version != version


def test_a_rubrics_path_is_relative_to_the_settings(tmp_path):
    project = make_project(tmp_path, '[labelling]\nrubrics = ["cyber", "my/c.toml"]', {"my/c.toml": CLIMATE})
    assert list(load_rubrics(project.settings.labelling.rubrics)) == ["cyber", "climate_risk"]


def local(url, more=""):
    return f'annotators = [{{provider = "local", model = "m", context_tokens = 4096, base_url = "{url}"{more}}}]'


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('annotators = ["antropic"]', "did you mean 'anthropic'"),
        ('annotators = ["anthropic", "anthropic/claude-haiku-5-5"]', "different vendors"),
        ('annotators = "gemini"\njudges = ["openai", "anthropic"]', "odd in number"),
        ('annotators = "azure/mine"', "needs base_url"),
        ('local_only = true\nannotators = "openai"', "local_only"),
        ('local_only = true\nother_vendor = "gemini"', "local_only"),
        (f'local_only = true\n{local("http://localhost:1/v1")}\njudges = "anthropic"', "local_only"),
        (f"local_only = true\n{local('https://llm.example/v1', ', price = {input = 0, output = 0}')}", "local_only"),
        (local("https://llm.example/v1"), "needs a price"),
        (local("http://me:secret@localhost/v1"), "no password"),
        (local("http://localhost/v1", ', key_env = "sk-secret"'), "key_env"),
        ('llm_rubrics = "cyber_"', "did you mean 'cyber'"),
        ('rubrics = "cyberr"', "did you mean 'cyber'"),
    ],
)
def test_unsound_settings_are_refused_without_quoting_a_secret(tmp_path, keys, cause):
    with pytest.raises(TapelineError, match=cause) as raised:
        instruments_state(make_project(tmp_path, f"[labelling]\n{keys}").settings.labelling)
    assert "secret" not in str(raised.value).replace(str(tmp_path), "")
