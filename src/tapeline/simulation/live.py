"""The demo in live operation: a loopback EDGAR releases new simulated filings while the UI and its sensor run."""

import random
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from tapeline.progress import say
from tapeline.project import Project, open_project
from tapeline.simulation.edgar_server import LoopbackEdgar
from tapeline.simulation.issuers import LAST_PRICE, Filing, Issuer
from tapeline.simulation.market import simulate
from tapeline.simulation.prices import PLANTED
from tapeline.simulation.submissions import submission
from tapeline.time_zone import NEW_YORK

SECONDS_BETWEEN_FILINGS = 20
POLL_SECONDS = 5


def new_filing(issuers: list[Issuer], number: int) -> Filing:
    """The market's next 8-K. It comes after the last close of the demo, so the model has prices and has not seen it."""
    pick = random.Random(number)
    issuer = pick.choice([issuer for issuer in issuers if issuer.delisted is None])
    return Filing(
        accession=f"{issuer.cik:010d}-{LAST_PRICE:%y}-{500_000 + number}",
        issuer=issuer,
        form="8-K",
        kind=pick.choice(sorted(PLANTED)),
        accepted_at=datetime.combine(LAST_PRICE, time(16, 5), ZoneInfo(NEW_YORK)) + timedelta(seconds=number),
        filing_date=LAST_PRICE,
        reaction_day=LAST_PRICE + timedelta(1),
        is_after_hours=True,
    )


def run_live(demo: Project, port: int) -> int:
    """Until the user stops it. Returns the UI's exit status."""
    issuers = simulate().issuers
    released = demo.warehouse.read("SELECT count(*) FROM edgar_notices").item()
    with LoopbackEdgar({issuer.ticker: issuer.cik for issuer in issuers if issuer.delisted is None}) as edgar:
        watching = {"identity": "Tapeline demo demo@example.org", "url": edgar.url, "poll_seconds": POLL_SECONDS}
        open_project(demo.home, demo.config, {"edgar": watching | {"all_filers": True}}).remember()
        command = ["-c", "from tapeline.cli import main; main()", "ui", "--home", str(demo.home), "--port", str(port)]
        # A script's background job ignores SIGINT, and the UI would inherit that and never stop.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        ui = subprocess.Popen([sys.executable, *command])
        say(f"Watch the sensor's runs at http://127.0.0.1:{port}/runs, and stop with Ctrl-C.")
        try:
            for number in count(released):
                filing = new_filing(issuers, number)
                edgar.release(submission(filing))
                say(f"Simulated EDGAR released {filing.accession}, an 8-K of {filing.issuer.name} ({filing.kind}).")
                with suppress(subprocess.TimeoutExpired):
                    return ui.wait(SECONDS_BETWEEN_FILINGS)
        except KeyboardInterrupt:
            pass
        finally:
            ui.send_signal(signal.SIGINT)
            # The home must not go on asking this server. Dagster finishes its runs first, and a user may not wait.
            demo.remember()
            ui.wait()
    return 0
