import shutil

import pytest
from llm.study import Study
from llm.vendors import KEYS, Vendors

from tapeline.warehouse.store import Warehouse


@pytest.fixture
def server(monkeypatch):
    """Every SDK is pointed at it, even one whose annotator names no address."""
    with Vendors() as vendors:
        urls = {"ANTHROPIC_BASE_URL": "", "GOOGLE_GEMINI_BASE_URL": "", "OPENAI_BASE_URL": "/v1"}
        for name, value in (KEYS | {name: vendors.url + path for name, path in urls.items()}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr("tapeline.llm.direct.PAUSES_SECONDS", (0.01, 0.01))
        yield vendors


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("empty")
    Warehouse(home).read("SELECT 1")
    return home


@pytest.fixture
def study(tmp_path, server, empty_home):
    return Study(shutil.copytree(empty_home, tmp_path / "home"), server)
