"""One rate limit and one pause after a block, for all of a user's processes and homes.

The SEC counts requests by address, so the state lies in the user's cache folder, behind a lock that the system releases
if its holder is killed.
"""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_cache_path

from tapeline.atomic import replacing


@dataclass(frozen=True)
class Limiter:
    folder: Path
    requests_per_second: float

    @classmethod
    def for_site(cls, url: str, requests_per_second: float) -> Limiter:
        folder = user_cache_path("tapeline") / "edgar" / re.sub(r"[^\w.]", "_", urlsplit(url).netloc)
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder, requests_per_second)

    def take_turn(self) -> bool:
        """Wait until a request may go, evenly spaced from the last. False if a pause has begun meanwhile."""
        spacing = 1 / self.requests_per_second
        while not self.pause_left():
            with self._lock():
                now = time.time()
                passed = now - self._read("last_request")
                if not 0 <= passed < spacing:  # it is negative after the clock has been set back
                    (self.folder / "last_request").write_text(repr(now))
                    return True
            # Sleeping outside the lock gives a sensor's tick its share beside a long backfill.
            time.sleep(spacing - passed)
        return False

    def pause(self, seconds: float) -> None:
        with self._lock(), replacing(self.folder / "paused_until") as scratch:
            scratch.write_text(repr(max(time.time() + seconds, self._read("paused_until"))))

    def pause_left(self) -> float:
        return max(0.0, self._read("paused_until") - time.time())

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock", poll_interval=0.002)

    def _read(self, name: str) -> float:
        try:
            return float((self.folder / name).read_text())
        except FileNotFoundError, ValueError:
            return 0.0
