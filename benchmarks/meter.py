"""The time, CPU time and memory of a command, with every process that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

TAPELINE = Path(sys.executable).with_name("tapeline")
INTERVAL = 0.05


@dataclass(frozen=True)
class Usage:
    samples: np.ndarray
    """A row for each look: the clock, the CPU seconds so far, and the resident bytes of all processes added up."""
    output: str = ""

    @property
    def seconds(self) -> float:
        return self.samples[-1, 0] - self.samples[0, 0]

    @property
    def cpu_seconds(self) -> float:
        return self.samples[-1, 1] - self.samples[0, 1]

    @property
    def megabytes(self) -> float:
        """Shared libraries count once for each process, so this errs high."""
        return self.samples[:, 2].max() / 1e6

    def between(self, start: float, end: float) -> Usage:
        clock, cpu, memory = self.samples.T
        moments = np.r_[start, clock[(clock > start) & (clock < end)], end]
        return Usage(np.c_[moments, np.interp(moments, clock, cpu), np.interp(moments, clock, memory)])

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:,.0f} MB at most"


def metered(*command: object, env: dict[str, str] | None = None, keep_output: bool = False) -> Usage:
    """Run a command to its end. If it fails, so does the benchmark."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        samples, cpu = [(time.time(), 0.0, 0)], {}
        process = psutil.Popen(
            list(map(str, command)),
            stdout=out if keep_output else subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | (env or {}),
        )
        family, status = [process], None
        while status is None:
            memory = 0
            if len(samples) % 10 == 0:  # finding children reads every process of the machine
                family = [process, *process.children(recursive=True)]
            for member in family:
                with suppress(psutil.Error):
                    cpu[member.pid] = sum(member.cpu_times()[:2])
                    memory += member.memory_info().rss
            with suppress(psutil.TimeoutExpired):
                status = process.wait(INTERVAL)
            samples.append((time.time(), sum(cpu.values()), memory))
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))} ended with status {status}:\n{errors.read()[-3000:]}")
        out.seek(0)
        return Usage(np.array(samples), out.read())
