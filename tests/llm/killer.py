"""Runs a labelling job that kills itself with SIGKILL at a given step. Each line of input is one job.

The SDKs take seconds to import, so they are imported once and each job is a fork.
"""

import json
import os
import signal
import sys
from functools import wraps
from itertools import count
from pathlib import Path

from llm.study import Study

from tapeline.llm import anthropic_api, gemini_api, openai_api
from tapeline.llm.audit import AuditLog
from tapeline.llm.dispatch import Dispatch
from tapeline.warehouse.transaction import Transaction

PROVIDERS = (anthropic_api.Anthropic, gemini_api.Gemini, openai_api.OpenAI)


def arm(fatal_step, note):
    steps = count()

    def step(name, last_act=lambda: None):
        if next(steps) == fatal_step:
            last_act()
            note.write_text(name)
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(owner, name, before=None):
        original = getattr(owner, name)

        @wraps(original)
        def watched(*arguments, **options):
            if before:
                step(f"during {name}", lambda: before(*arguments))
            result = original(*arguments, **options)
            step(f"after {name}")
            return result

        setattr(owner, name, watched)

    def write_half(log, lines):
        content = "".join(f"{json.dumps(line)}\n" for line in lines)
        with log.path.open("a") as file:
            file.write(content[: len(content) * 2 // 3])

    for provider in PROVIDERS:
        for name in ("upload", "create", "ended", "call"):
            watch(provider, name)
    watch(Dispatch, "save")
    watch(Dispatch, "close")
    watch(AuditLog, "append", write_half)
    watch(Transaction, "append")  # before its commit


for line in sys.stdin:
    job = json.loads(line)
    if (child := os.fork()) == 0:
        arm(job["step"], Path(job["home"]) / "killed-at")
        Study(Path(job["home"]), None, job["settings"]).label(job["texts"], direct=job["direct"])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
