"""Reading a report in a browser, as a person does."""

from contextlib import contextmanager

from browser import browser_page

FACTS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
        text: document.querySelector("main").innerText,
        // A filing's own words may well say "undefined".
        figures: all("td:not(.text), .facts, #view dd, aside, svg text").map((e) => e.textContent).join(" "),
        headings: all("main h2").map((e) => e.textContent),
        captions: all("figcaption").map((e) => e.textContent),
        ids: all("[id]").filter((e) => !e.closest("svg")).map((e) => e.id),
        links: all("a").map((e) => [e.getAttribute("href"), e.textContent]),
        marks: all("figure.chart").map((chart) => chart.querySelectorAll("[clip-path], circle").length),
        alerts: all("[role=alert]").length,
        width: document.documentElement.scrollWidth,
    };
}"""

VISIT = f"""async (fragment) => {{
    location.hash = fragment;
    const view = document.getElementById("view");
    while (view.dataset.shown !== location.hash) await new Promise((go) => setTimeout(go, 1));
    return ({FACTS})();
}}"""


class Reader:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def open(self, name):
        self.page.goto((self.folder / name).as_uri())
        return self.page.evaluate(FACTS)

    def view(self, fragment):
        """One of the views of issuers.html."""
        if "issuers.html" not in self.page.url:
            self.open("issuers.html")
        return self.page.evaluate(VISIT, fragment)


@contextmanager
def reading(home, **options):
    """Fails afterwards if a page logged anything, threw, opened a dialog or asked for anything but a file."""
    with browser_page(**options) as page:
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("requestfailed", lambda request: request.failure == "net::ERR_ABORTED" or faults.append(request.url))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        yield Reader(page, home / "report")
        assert faults == []
