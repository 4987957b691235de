import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from browser import browser_page, needs_browser
from shared_data import needs_data

pytestmark = [pytest.mark.slow, needs_browser]


@pytest.mark.parametrize("home", ["demo_home", pytest.param("real_home", marks=needs_data)])
def test_every_page_stands_alone_and_fits_a_phone(request, home):
    files = sorted((request.getfixturevalue(home) / "report").glob("*.html"))
    assert len(files) >= 4
    with browser_page(width=390) as page:
        errors = []
        page.on("console", lambda message: errors.append(message.text))
        for file in files:
            page.goto(file.as_uri())
            text = page.inner_text("body")
            assert not re.search(r"\b(nan|NaN|inf)\b", text), file.name
            assert ("Simulated data." in text) == (home == "demo_home")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, file.name
            for link in page.eval_on_selector_all("a", "links => links.map(link => link.href)"):
                assert link.startswith("https://") or Path(unquote(urlsplit(link).path)).exists(), link
        assert errors == [] and page.refused == []
