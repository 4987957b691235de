"""All that a home has recorded of one rubric. The settings say what is wanted next; only this says what was done."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from tapeline.instruments.rubric import Dimension, Rubric, load_rubrics
from tapeline.report.blocks import Row
from tapeline.settings.root import Settings
from tapeline.validation.exhibits import overall_scores, subject
from tapeline.validation.population import IS_PRESENT_VERSION
from tapeline.warehouse.store import Warehouse

_PRESENT = f"(FROM consensus AS given SEMI JOIN instrument_versions AS present ON {IS_PRESENT_VERSION})"


@dataclass(frozen=True)
class Record:
    warehouse: Warehouse
    settings: Settings
    rubric: Rubric

    def read(self, sql: str, **values: Any) -> pl.DataFrame:
        """`$rubric` is bound to the rubric's name."""
        return self.warehouse.read(sql, rubric=self.rubric.name, **values)

    def rows(self, table: str, order: str = "ALL") -> list[Row]:
        return self.read(f"FROM {table} WHERE rubric = $rubric ORDER BY {order}").to_dicts()

    def subject(self, dimension: str) -> str:
        return subject(self.rubric.name, dimension)

    @cached_property
    def present(self) -> Row | None:
        """Its row of instrument_versions; None until a model has labelled something under today's wording."""
        return next(iter(self.rows("instrument_versions")), None)

    @cached_property
    def units(self) -> Row:
        return self.read("""
            SELECT count(*) AS units, count(DISTINCT accession) AS filings, count(DISTINCT label_units.cik) AS issuers,
                min(filing_date) AS first, max(filing_date) AS last
            FROM label_units LEFT JOIN filings USING (accession) WHERE rubric = $rubric""").row(0, named=True)

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """The units by dimension and by how their label came about; `outdated` if by another version, or not yet."""
        return self.read(
            f"""SELECT dimension, coalesce(decided.agreement, 'outdated') AS agreement, count(*) AS units
                FROM label_units CROSS JOIN (SELECT unnest($dimensions) AS dimension)
                LEFT JOIN (FROM {_PRESENT} UNION FROM consensus WHERE label IS NULL AND rubric_version = $version)
                    AS decided USING (rubric, unit_id, dimension)
                WHERE rubric = $rubric GROUP BY ALL ORDER BY ALL""",
            dimensions=[dimension.name for dimension in self.rubric.dimensions],
            version=self.rubric.version,
        )

    @cached_property
    def sources(self) -> list[str]:
        """The models that gave at least one of the present labels, as `labels.source` names them."""
        return self.read(
            f"""SELECT DISTINCT unnest(string_split(source, ', ')) AS name FROM {_PRESENT}
                WHERE rubric = $rubric AND label IS NOT NULL ORDER BY name"""
        )["name"].to_list()

    @cached_property
    def llms(self) -> list[Row]:
        """The LLMs of the present version that gave a usable answer, each with the names that its replies bear."""
        return self.read("""
            SELECT annotator, role, list(DISTINCT coalesce(model, 'unnamed') ORDER BY coalesce(model, 'unnamed'))
                AS models, count(*) AS replies, min(recorded_at) AS first, max(recorded_at) AS last
            FROM llm_calls JOIN instrument_versions USING (rubric, rubric_version)
            WHERE rubric = $rubric AND outcome = 'ok' AND variant = ''
                AND list_contains(regexp_split_to_array(annotators, '[,; ]+'), annotator)
                AND (annotator, role) IN (SELECT (annotator, role) FROM annotator_labels WHERE rubric = $rubric)
            GROUP BY annotator, role ORDER BY role, annotator""").to_dicts()

    @cached_property
    def statuses(self) -> list[Row]:
        found = {row["dimension"]: row for row in self.rows("label_status")}
        return [found[dimension.name] for dimension in self.rubric.dimensions if dimension.name in found]

    @cached_property
    def headlines(self) -> list[tuple[Dimension, Row, pl.DataFrame]]:
        """Each dimension that has been scored on a test split, with its best reference's verdict and metrics."""
        verdicts = {row["dimension"]: row for row in self.rows("reference_verdicts") if row["is_headline"]}
        return [
            (dimension, verdict, overall_scores(self.warehouse, verdict))
            for dimension in self.rubric.dimensions
            if (verdict := verdicts.get(dimension.name))
        ]

    @cached_property
    def versions(self) -> pl.DataFrame:
        return self.read("""
            WITH frozen AS (
                SELECT version, min(frozen_at) FILTER (cause = 'test_split') AS tested_at,
                    min(frozen_at) FILTER (cause = 'returns') AS met_at
                FROM freezes WHERE rubric = $rubric GROUP BY version)
            SELECT version, rubric_version, annotators, first_used_at, tested_at, met_at,
                version IN (SELECT version FROM instrument_versions WHERE rubric = $rubric) AS is_present,
                coalesce(coalesce(met_at, first_used_at) > min(met_at) OVER (), false) AS is_revised
            FROM versions_tried LEFT JOIN frozen USING (version) WHERE rubric = $rubric ORDER BY first_used_at""")

    @cached_property
    def piloted(self) -> list[str]:
        """Wordings that a model was given, as by `tapeline label`, and that were never scored or put in a study."""
        return self.read("""
            SELECT rubric_version FROM (
                SELECT rubric, rubric_version FROM annotations UNION SELECT rubric, rubric_version FROM llm_calls)
            ANTI JOIN versions_tried USING (rubric, rubric_version) WHERE rubric = $rubric ORDER BY ALL""")[
            "rubric_version"
        ].to_list()

    @cached_property
    def looks(self) -> pl.DataFrame:
        return self.read("""
            SELECT dimension, reference, count(DISTINCT look) AS looks, count(DISTINCT version) AS versions,
                count(DISTINCT look) FILTER (outcome = 'missed') AS misses, min(looked_at)::DATE AS first_look,
                max(looked_at)::DATE AS last_look
            FROM test_looks WHERE rubric = $rubric GROUP BY dimension, reference ORDER BY dimension, reference""")


def records(warehouse: Warehouse, settings: Settings) -> Iterator[Record]:
    """Of the settings' rubrics that have something to label or a gold set."""
    in_use = warehouse.read("SELECT rubric FROM label_units UNION SELECT rubric FROM gold_sets")["rubric"]
    for rubric in load_rubrics(settings.labelling.rubrics).values():
        if rubric.name in in_use:
            yield Record(warehouse, settings, rubric)
