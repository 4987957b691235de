"""A small labelling job against the loopback vendors."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from llm.vendors import Vendors, first_label_named

from tapeline.instruments.labelling import label_texts
from tapeline.instruments.rubric import load_rubric
from tapeline.llm.orders import Orders
from tapeline.settings.labelling import Labelling
from tapeline.warehouse.store import Warehouse

RUBRIC = load_rubric("event_type")
CLASSES = RUBRIC.dimensions[0].values
TRUTH = [CLASSES[n % 4] for n in range(6)]
TEXTS = [f"Report {n} is about {label}." for n, label in enumerate(TRUTH)]


def gemini_dissents_on(*texts):
    """As an annotator, Gemini calls these texts other. Everybody else is always right."""

    def labels(asked):
        is_wrong = asked.vendor == "gemini" and not asked.is_judge and asked.text in texts
        return {"event_type": "other"} if is_wrong else first_label_named(asked)

    return labels


@dataclass
class Study:
    home: Path
    server: Vendors
    settings: dict = field(default_factory=lambda: {"budget_usd": 10, "listing_delay_seconds": 0})

    def use(self, *annotators, judges=(), **keys):
        self.settings["annotators"] = [self.server.annotator(provider, **keys) for provider in annotators]
        self.settings["judges"] = [self.server.annotator(provider, **keys) for provider in judges]
        return self

    def use_panel(self, **keys):
        return self.use("anthropic", "gemini", judges=["anthropic", "gemini", "openai"], **keys)

    def label(self, texts=TEXTS, rubric=RUBRIC, variant="", **orders):
        labelling = Labelling.model_validate(self.settings)
        return label_texts(self.home, labelling, rubric, texts, variant=variant, orders=Orders(**orders))

    def read(self, sql):
        return Warehouse(self.home).read(sql)

    @property
    def log(self):
        return [json.loads(line) for line in (self.home / "audit" / "calls.jsonl").read_text().splitlines()]

    @property
    def most_bills(self):
        return max(self.server.billed.values(), default=0)
