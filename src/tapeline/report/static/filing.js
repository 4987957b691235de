// One filing: the market's reaction, its labels and who gave them, and its paragraphs.
"use strict";

const AGREEMENT = {
  single: "one model",
  consensus: "the annotators agreed",
  judged: "a judge decided",
  corrected: "corrected in review",
};
const NEW_YORK = new Intl.DateTimeFormat("sv-SE", { timeZone: "America/New_York", dateStyle: "short", timeStyle: "short" });

const spaced = (name) => name.replaceAll("_", " ");
const points = (fraction) => (fraction == null ? null : 100 * fraction);
const subject = ({ rubric, dimension }) => spaced(rubric === dimension ? rubric : `${rubric} ${dimension}`);
const windowName = (days) => `[${days.map((day) => (day > 0 ? `+${day}` : shown(day, ","))).join(", ")}]`;

function grouped(rows, key) {
  const groups = new Map();
  for (const row of rows) (groups.get(key(row)) ?? groups.set(key(row), []).get(key(row))).push(row);
  return groups;
}

/** Whether each of these labels' dimensions is validated, in the words of the validation page. */
function statusNotes(labels, directory) {
  const present = new Set(labels.map(subject));
  return directory.statuses
    .filter((status) => present.has(subject(status)))
    .map((status) =>
      make("p", { class: status.status === "validated" ? "notes" : "notice" }, `Labels of ${subject(status)}. ${status.note}`),
    );
}

/** One unit's labels, each with who gave it, and each annotator's own answer where there were several. */
function labelling(labels, votes) {
  const confidence = (row) => row.confidence != null && `confidence ${shown(row.confidence, ".2f")}`;
  return [...grouped([...labels, ...votes], subject)].map(([name, rows]) => {
    const given = rows.find((row) => row.source);
    const answers = rows.filter((row) => row.annotator).map((row) => `${row.annotator} (${row.role}): ${row.label}`);
    return {
      name,
      label: given?.label ?? "undecided",
      by: given && joined([given.source, AGREEMENT[given.agreement] ?? given.agreement, confidence(given)], ", "),
      answers: answers.join("; "),
    };
  });
}

function reaction(filing, own, directory) {
  const cars = own("cars").sort((a, b) => a.window_start - b.window_start || a.window_end - b.window_end);
  const rows = cars.map((row) => ({
    window: windowName([row.window_start, row.window_end]),
    day0: row.day0,
    car: points(row.car),
    se: points(row.car_se),
    why: row.reason && (directory.reasons[row.reason] ?? row.reason),
  }));
  const figures = [
    { title: "Day 0", name: "day0" },
    { title: "CAR", name: "car", format: ".2f" },
    { title: "Standard error", name: "se", format: ".2f" },
  ];
  const columns = [
    { title: "Window", name: "window", text: true },
    ...(rows.some((row) => !row.why) ? figures : []),
    ...(rows.some((row) => row.why) ? [{ title: "Why there is no CAR", name: "why", text: true }] : []),
  ];
  const notes = `In percentage points, by the ${directory.model}${filing.security ? `, for ${filing.security}` : ""}. Other news can fall in the same window.`;
  const outcome = { true: "The move that followed was material.", false: "The move that followed was not material." };
  const triage =
    filing.probability == null
      ? filing.unscored && `Not scored: ${filing.unscored}.`
      : joined(
          [
            `A ${shown(filing.probability, ".0%")} chance of a material move from ${filing.entry_date} (${filing.scored}).`,
            filing.reasons?.length && `Raised by: ${filing.reasons.join("; ")}.`,
            outcome[filing.material] ?? "The outcome is not known.",
          ],
          " ",
        );
  const studies = own("studies").map((row) => [
    `Study by ${row.study === "filer-items" ? "filer item" : subject({ rubric: row.study, dimension: row.dimension })}`,
    row.reason ? `Left out of ${row.label}. ${directory.reasons[row.reason] ?? row.reason}` : `Counted under ${row.label}.`,
  ]);
  return [
    make("h2", {}, "The market's reaction"),
    rows.length ? table("Cumulative abnormal return", rows, columns, { notes }) : make("p", {}, "No return has been computed."),
    terms([...studies, ["Triage", triage]]),
  ];
}

function passages(section, paragraphs, labelsOf) {
  const rest = section.paragraphs - paragraphs.length;
  return [
    make("h3", {}, section.title || `Item ${section.item}`),
    paragraphs.map((paragraph, place) => {
      const notes = labelsOf(paragraph.paragraph_id).map(({ name, label, by, answers }) =>
        make("div", {}, make("strong", {}, `${name}: ${label}`), joined([by, answers], ". ")),
      );
      return [
        paragraph.heading && paragraph.heading !== paragraphs[place - 1]?.heading && make("h4", {}, paragraph.heading),
        make("div", { class: "passage" }, make("p", {}, paragraph.text), notes.length && make("aside", {}, notes)),
      ];
    }),
    rest > 0 && make("p", { class: "notes" }, `The warehouse's paragraphs table has ${shown(rest, ",")} more of this section.`),
  ];
}

function filingView(issuer, data, accession, directory) {
  const own = (part) => data[part].filter((row) => row.accession === accession);
  const [filing] = own("filings");
  if (!filing) throw new Error("This report has no such filing.");
  const [labels, votes] = [own("labels"), own("votes")].map((rows) => grouped(rows, (row) => row.paragraph_id));
  const labelsOf = (unit) => labelling(labels.get(unit) ?? [], votes.get(unit) ?? []);
  const byPosition = (a, b) => a.position - b.position;
  const sections = own("sections").sort(byPosition);
  const paragraphs = grouped(own("paragraphs").sort(byPosition), (row) => row.item);
  const columns = [
    { title: "Item", name: "item", text: true },
    { title: "Heading", name: "title", text: true },
    { title: "Status", name: "state", text: true },
    { title: "Words", name: "words", format: "," },
    { title: "Paragraphs", name: "paragraphs", format: "," },
  ];
  const facts = [
    filing.accession,
    filing.items && `Items ${filing.items.replaceAll(",", ", ")}`,
    `Fiscal ${filing.fiscal_year}`,
    filing.public_at ? `Public at ${NEW_YORK.format(1000 * filing.public_at)} in New York` : "Time of acceptance unknown",
    filing.company !== issuer.company && filing.company && `Filed as ${filing.company}`,
  ];
  const onEdgar = filing.url && !directory.simulated && [" · ", make("a", { href: filing.url, rel: "noreferrer" }, "On EDGAR")];
  const whole = labelsOf(null).map(({ name, label, by, answers }) => [name, [make("strong", {}, label), ". ", joined([by && `Given by ${by}`, answers], ". ")]]);
  return [
    make("p", { class: "kicker" }, link({ issuer: issuer.issuer }, issuer.name)),
    make("h1", {}, joined([filing.form ?? "Filing", filing.filing_date], " of ")),
    make("p", { class: "facts" }, joined(facts), onEdgar),
    reaction(filing, own, directory),
    make("h2", {}, "Labels and text"),
    !filing.has_document && make("p", {}, "This filing is known from an index. It has no text here, and so no labels."),
    filing.has_document && !labels.size && make("p", {}, "No part of this filing has a label."),
    terms([...whole, ["Cyber specificity", filing.specificity != null && shown(filing.specificity, ".2f")]]),
    statusNotes(own("labels"), directory),
    sections.filter(({ item }) => paragraphs.has(item)).map((section) => passages(section, paragraphs.get(section.item), labelsOf)),
    sections.length &&
      table("Every section", sections.map((row) => ({ ...row, state: spaced(row.status) })), columns, {
        notes: "This page shows the text of a filing that is labelled as a whole, and otherwise the paragraphs that a rubric reads.",
      }),
  ];
}
