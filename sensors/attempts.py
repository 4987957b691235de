"""Launching a sensor's work, and launching it again a bounded number of times.

Dagster never launches a run key twice, even if its run failed. So the key holds the attempt, and the attempts so far
are counted in Dagster's own history, which outlives the daemon.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

from tapeline.graph.instance import reap_killed_runs
from tapeline.graph.run import year_tags
from tapeline.project import Project

MAX_ATTEMPTS = 4
WORK_TAG = "tapeline/work"


@dataclass(frozen=True)
class Attempts:
    project: Project
    instance: dg.DagsterInstance
    job: str

    def failed_years(self) -> list[int]:
        """The ends of the span of the job's last run, if it failed. Its filings may be stored and not yet labelled."""
        reap_killed_runs(self.instance, self.project.home)
        last = self.instance.get_runs(dg.RunsFilter(job_name=self.job), limit=1)
        if not last or last[0].status != dg.DagsterRunStatus.FAILURE:
            return []
        return [int(last[0].tags[tag]) for tag in year_tags([0]) if tag in last[0].tags]

    def request(self, work: str, years: Sequence[int] = ()) -> dg.RunRequest | dg.SkipReason:
        """The next attempt at `work`, unless a run is under way, it is too soon, or there have been enough."""
        reap_killed_runs(self.instance, self.project.home)
        last = self.instance.get_runs(dg.RunsFilter(job_name=self.job), limit=1)
        if last and not last[0].is_finished:
            return dg.SkipReason("A run is under way.")
        earlier = self.instance.get_run_records(dg.RunsFilter(job_name=self.job, tags={WORK_TAG: work}))
        if len(earlier) >= MAX_ATTEMPTS:
            return dg.SkipReason(
                f"{MAX_ATTEMPTS} runs did not finish this work. It is tried again with the next filing, or tonight."
            )
        wait = self.project.settings.edgar.poll_seconds * (2 ** len(earlier) - 2)
        if earlier and time.time() - (earlier[0].end_time or 0) < wait:
            return dg.SkipReason(f"The last run did not finish its work; the next starts {wait} s after it.")
        return dg.RunRequest(
            run_key=f"{self.job}-{work}-{len(earlier) + 1}",
            job_name=self.job,
            tags={WORK_TAG: work, **(year_tags([min(years), max(years)]) if years else {})},
        )
