"""A real browser, and Dagster's UI served on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from projects import TAPELINE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

needs_browser = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not on PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.2)
    return result


@contextmanager
def serving(arguments, port, **options):
    """Run a command until the block ends, and yield its address once the port answers."""
    process = subprocess.Popen([*map(str, arguments)], start_new_session=True, **options)

    def listening():
        assert process.poll() is None, "the server stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def tapeline_ui(home, **options):
    port = free_port()
    return serving([TAPELINE, "ui", "--home", home, "--port", port], port, **options)


@contextmanager
def browser_page(width=1600, height=1000, **options):
    """A page that can reach only files and loopback. `page.refused` lists what else it asked for."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, ONLY_LOOPBACK])
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(90_000)
        page.refused = []

        def note(request):
            if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
                page.refused.append(request.url)

        page.on("request", note)
        try:
            yield page
        finally:
            browser.close()
