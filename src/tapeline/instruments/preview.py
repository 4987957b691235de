"""What `tapeline label` shows: a dry run, a pilot, and where a rubric's labels stand."""

from dataclasses import replace

import polars as pl

from tapeline.instruments.classify import one_row_each
from tapeline.instruments.corpus import Corpus, stored_corpus
from tapeline.instruments.estimate import Estimate, estimate
from tapeline.instruments.labelling import label_directly, label_texts
from tapeline.instruments.panel import Panel
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.students import left_for_llms
from tapeline.llm.ledger import open_ledger
from tapeline.llm.prompt import Prompt
from tapeline.project import Project
from tapeline.settings.labelling import Labelling
from tapeline.tabular.write import csv_text
from tapeline.warehouse.store import Warehouse

SUGGESTED = {"annotators": ["anthropic", "gemini"], "judges": ["anthropic", "gemini", "openai"]}


def dry_run(project: Project, rubric: Rubric, years: list[int], *, pilot: int | None, direct: bool, retry: bool) -> str:
    """Nothing leaves the machine."""
    labelling, prompt, corpus = project.settings.labelling, Prompt(rubric), _corpus(project, rubric, years, pilot)
    hashes = corpus.units["text_hash"].unique().sort()
    example = corpus.read([hashes[0]])[0] if len(hashes) else "(no text is in the rubric's scope)"
    lines = [
        f"== The prompt of {rubric.name}, version {rubric.version} ==\n",
        prompt.preamble,
        prompt.message(example),
        "\n== The work ==\n",
        f"{len(corpus.units):,} {rubric.unit}s, of which {len(hashes):,} texts are distinct.",
    ]
    if not labelling.uses_llms(rubric.name):
        lines.append("The local model labels them at no cost. With the suggested LLMs it would be:")
        labelling = Labelling.model_validate(SUGGESTED | {"budget_usd": labelling.budget_usd})
    elif labelling.cascade:
        corpus = left_for_llms(project.home, labelling, rubric, corpus)
        lines.append(f"The cascade leaves {corpus.units['text_hash'].n_unique():,} of those texts to the LLMs.")
    panel = Panel(rubric, labelling.annotators, labelling.judges)
    with open_ledger(project.home) as ledger:
        standing = panel.standing(ledger, corpus, retry=retry)
    replies = project.warehouse.read(
        """SELECT annotator, avg(output_tokens) FROM llm_calls
           WHERE rubric = $rubric AND outcome IN ('ok', 'cut') GROUP BY annotator""",
        rubric=rubric.name,
    )
    lines += ["", *_cost_lines(estimate(panel, standing, corpus, dict(replies.rows()), direct=direct), panel)]
    budget = f"${labelling.budget_usd:,.2f}" if labelling.budget_usd else "none, so nothing would be paid for"
    lines.append(
        f"Budget: {budget}. Spent: ${ledger.spent_usd:,.2f}. Held for open batches: ${ledger.reserved_usd:,.2f}."
    )
    if panel.missing_keys:
        lines.append(f"Not set: {', '.join(panel.missing_keys)}.")
    return "\n".join(lines)


def _cost_lines(found: Estimate, panel: Panel) -> list[str]:
    rows = [
        (c.annotator, c.role, "batch" if c.is_batch else "direct", c.requests, c.cached, c.uncached, c.ceiling)
        for c in found.costs
    ]
    rows.append(("total", "", "", *(sum(row[column] for row in rows) for column in range(3, 7))))  # type: ignore[arg-type,misc]
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{'model':{width}}  {'role':9}  {'by':6}  {'requests':>9}  {'cached':>10}  {'uncached':>10}  {'ceiling':>10}"
    ]
    for name, role, mode, requests, *costs in rows:
        dollars = "  ".join(f"{f'${cost:,.2f}':>10}" for cost in costs)
        lines.append(f"{name:{width}}  {role:9}  {mode:6}  {requests:>9,}  {dollars}")
    lines += ["", "Expect between the cached and the uncached cost. The ceiling is held while a request is under way."]
    if panel.judges:
        basis = "as so far" if found.is_share_measured else "an assumption"
        lines.append(f"The judges are counted for {found.disputed_share:.0%} of unread texts ({basis}).")
    return lines


def pilot(project: Project, rubric: Rubric, years: list[int], size: int, *, retry: bool) -> tuple[str, list[str]]:
    """A sample with its labels as CSV, and what is undone. The full job does not pay for these texts again."""
    corpus, labelling = _corpus(project, rubric, years, size), project.settings.labelling
    texts = corpus.read(corpus.units["text_hash"].to_list())
    if labelling.uses_llms(rubric.name):
        done = label_directly(project, rubric, texts, retry=retry)
    else:
        done = label_texts(project.home, labelling, rubric, texts, ciks=corpus.units["cik"].to_list())
    project.warehouse.publish()
    table = one_row_each(rubric, corpus.units.select("unit_id"), done.labels, confidence=True)
    return csv_text(table.with_columns(text=pl.Series(texts, dtype=pl.String))), done.gaps


def summary(project: Project, rubric: Rubric, years: list[int]) -> str:
    with Warehouse(project.home, {"years": years, "rubric": rubric.name}).transaction() as transaction:
        counts = transaction.execute(
            """SELECT dimension, string_agg(format('{:,} {}', units, agreement), ', ' ORDER BY units DESC, agreement)
               FROM (SELECT dimension, agreement, count(*) AS units FROM consensus
                     WHERE rubric = $rubric AND fiscal_year IN $years GROUP BY ALL)
               GROUP BY dimension ORDER BY dimension"""
        )
        calls = transaction.execute(
            """SELECT annotator, string_agg(format('{:,} {}', calls, outcome), ', ' ORDER BY calls DESC, outcome),
                      sum(cost)
               FROM (SELECT annotator, outcome, count(*) AS calls, sum(cost_usd) AS cost FROM llm_calls
                     WHERE rubric_version = $version GROUP BY ALL)
               GROUP BY annotator ORDER BY annotator""",
            version=rubric.version,
        )
    lines = [f"{dimension}: {said}" for dimension, said in counts] or [f"No text is in the scope of {rubric.name}."]
    if any(" single" in said for _, said in counts):
        lines.append("single: one model gave the label, so there was no consensus.")
    return "\n".join([*lines, *(f"{name}: {said}; ${cost:,.2f}" for name, said, cost in calls)])


def _corpus(project: Project, rubric: Rubric, years: list[int], size: int | None) -> Corpus:
    corpus = stored_corpus(Warehouse(project.home, {"years": years}), rubric)
    if size is None:
        return corpus
    # The order of the hashes is random, and the same every time.
    units = corpus.units.sort("text_hash", "unit_id").unique("text_hash", keep="first", maintain_order=True)
    return replace(corpus, units=units.head(size))
