// The directory of issuers, one issuer, and the filings behind a count. The address's fragment says which is shown.
"use strict";

const toIssuer = (row) => row.issuer && { issuer: row.issuer };
const toFiling = (row) => row.issuer && { issuer: row.issuer, filing: row.accession };

function directoryView(directory) {
  const filings = directory.table.reduce((sum, row) => sum + row.filings, 0);
  const columns = [
    { title: "Issuer", name: "name", text: true, to: toIssuer },
    { title: "Ticker", name: "symbol", text: true },
    { title: "CIK", name: "cik", text: true },
    { title: "SIC", name: "sic", text: true },
    { title: "Filings", name: "filings", format: "," },
    { title: "With text", name: "documents", format: "," },
    { title: "Latest", name: "last_filed" },
  ];
  return [
    make("p", { class: "kicker" }, "The evidence"),
    make("h1", {}, "Issuers and filings"),
    make("p", { class: "question" }, "What did each issuer file, how was it labelled, and how did its price move?"),
    table(`${counted(directory.table.length, "issuer")} with ${counted(filings, "filing")}`, directory.table, columns, {
      search: "Find a name, ticker, CIK or SIC code",
      notes: "Names are those of the latest filing. A column's title sorts by it.",
    }),
  ];
}

/** A stem for each filing's CAR, on its day 0. */
function reactionChart(rows, title) {
  const [width, height, left, right, top, bottom] = [720, 230, 40, 710, 12, 205];
  const times = rows.map((row) => Date.parse(row.day0));
  const years = times.map((time) => new Date(time).getUTCFullYear());
  const [first, last] = [years.reduce((a, b) => Math.min(a, b)), years.reduce((a, b) => Math.max(a, b)) + 1];
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.car)), 1);
  const step = [0.5, 1, 2, 5, 10, 20, 50, 100, 200].find((size) => 3 * size >= largest) ?? Math.ceil(largest / 3);
  const steps = Math.ceil(largest / step);
  const x = (time) => left + ((right - left - 10) * (time - Date.UTC(first, 0))) / (Date.UTC(last, 0) - Date.UTC(first, 0));
  const y = (car) => (top + bottom) / 2 - ((bottom - top) / 2) * (car / (step * steps));
  const levels = Array.from({ length: 2 * steps + 1 }, (_, place) => (place - steps) * step).map((level) => [
    draw("line", { x1: left, x2: right, y1: y(level), y2: y(level), stroke: level ? "var(--rule)" : "var(--soft)" }),
    draw("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, shown(level, step < 1 ? ".1f" : ",")),
  ]);
  const every = Math.ceil((last - first) / 10);
  const dates = Array.from({ length: Math.floor((last - first) / every) + 1 }, (_, place) => first + place * every).map((year) =>
    draw("text", { x: x(Date.UTC(year, 0)), y: height - 6, "text-anchor": "middle" }, String(year)),
  );
  const stems = rows.map((row, place) => {
    const [at, colour] = [x(times[place]), row.form?.startsWith("8-K") ? "var(--c0)" : "var(--c1)"];
    return draw(
      "a",
      { href: address(toFiling(row)), tabindex: -1 },
      draw("title", {}, joined([row.form, row.filing_date, row.labels, `CAR ${shown(row.car, ".2f")}`], ", ")),
      draw("line", { x1: at, x2: at, y1: y(0), y2: y(row.car), stroke: colour, opacity: 0.45 }),
      draw("circle", { cx: at, cy: y(row.car), r: 2.8, fill: colour }),
    );
  });
  return make(
    "figure",
    { class: "chart" },
    make("figcaption", {}, marked(title)),
    make("div", { class: "wide" }, draw("svg", { class: "marks", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, levels, dates, stems)),
    make("p", { class: "notes" }, "In percentage points. 8-Ks are blue and other forms orange. A point opens its filing."),
  );
}

function issuerView(issuer, data, directory) {
  const [start, end] = directory.window;
  const main = data.cars.filter((row) => row.window_start === start && row.window_end === end);
  const cars = new Map(main.map((row) => [row.accession, row]));
  const labels = grouped(data.labels, (row) => row.accession);
  const rows = data.filings.map((filing) => {
    const own = labels.get(filing.accession) ?? [];
    const paragraphs = new Set(own.map((row) => row.paragraph_id).filter(Boolean)).size;
    const whole = own.filter((row) => !row.paragraph_id).map((row) => row.label);
    return {
      ...filing,
      issuer: issuer.issuer,
      filed: filing.filing_date ?? "undated",
      items: filing.items?.replaceAll(",", ", "),
      labels: joined([...whole, paragraphs && counted(paragraphs, "paragraph")], ", "),
      day0: cars.get(filing.accession)?.day0,
      car: points(cars.get(filing.accession)?.car),
    };
  });
  rows.sort((a, b) => (b.filing_date ?? "").localeCompare(a.filing_date ?? "") || b.accession.localeCompare(a.accession));
  const columns = [
    { title: "Filed", name: "filed", text: true, to: toFiling },
    { title: "Form", name: "form", text: true },
    { title: "Items", name: "items", text: true },
    { title: "Labels", name: "labels", text: true },
    { title: "Cyber specificity", name: "specificity", format: ".2f" },
    { title: "Triage chance", name: "probability", format: ".0%" },
    { title: "CAR", name: "car", format: ".2f" },
  ].filter(({ name }) => rows.some((row) => row[name] != null && row[name] !== ""));
  const priced = rows.filter((row) => row.car != null);
  const peers = data.peers.sort((a, b) => a.rank - b.rank).map((row) => ({ ...row, ...directory.issuers.get(row.peer) }));
  const peerColumns = [
    { title: "Peer", name: "name", text: true, to: toIssuer },
    { title: "SIC", name: "sic", text: true },
    { title: "Similarity", name: "similarity", format: ".3f" },
  ];
  const facts = [issuer.symbol, issuer.cik && `CIK ${issuer.cik}`, issuer.sic && `SIC ${issuer.sic}`, counted(rows.length, "filing")];
  return [
    make("p", { class: "kicker" }, link({}, "Issuers and filings")),
    make("h1", {}, issuer.name),
    make("p", { class: "facts" }, joined([...facts, issuer.first_filed && `${issuer.first_filed} to ${issuer.last_filed}`])),
    priced.length && reactionChart(priced, `CAR over days ${windowName(directory.window)} around each filing`),
    table("Filings", rows, columns, {
      search: rows.length > 20 && "Find a date, form, item or label",
      notes: `CAR is over days ${windowName(directory.window)}, in percentage points, by the ${directory.model}. A filing's page has its paragraphs, who gave each label, and the reason for a missing CAR.`,
    }),
    statusNotes(data.labels, directory),
    peers.length &&
      table(`Text peers in fiscal ${peers[0].fiscal_year}`, peers, peerColumns, { notes: "By the cosine of the TF-IDF vectors of Item 1." }),
  ];
}

function listView(list, directory) {
  for (const row of list.table) row.name = directory.issuers.get(row.issuer)?.name;
  const filed = [
    { title: "Issuer", name: "name", text: true, to: toIssuer },
    { title: "Filing", name: "accession", text: true, to: toFiling },
    { title: "Form", name: "form", text: true },
    { title: "Filed", name: "filing_date", text: true },
  ];
  const columns = [...(list.table.some((row) => row.issuer) ? filed : [{ ...filed[1], title: "Event" }]), ...list.shown];
  return [
    make("p", { class: "kicker" }, "Behind the table"),
    make("h1", {}, list.title),
    make("p", { class: "facts" }, "From ", make("a", { href: list.back }, list.source)),
    table(`N = ${shown(list.table.length, ",")}`, list.table, columns, {
      search: list.table.length > 20 && "Find an issuer, accession or date",
      notes: `One row for each that the table counts. ${list.notes}`,
      means: true,
    }),
  ];
}

async function viewOf(place) {
  const directory = await load("directory");
  if (!directory.issuers) {
    for (const row of directory.table) row.name = row.company ?? row.symbol ?? (row.cik ? `CIK ${row.cik}` : "Unnamed issuer");
    directory.issuers = new Map(directory.table.map((row) => [row.issuer, row]));
  }
  if (place.has("list")) return listView(await load(`lists/${place.get("list")}`), directory);
  if (!place.has("issuer")) return directoryView(directory);
  const issuer = directory.issuers.get(place.get("issuer"));
  if (!issuer) throw new Error("This report has no such issuer.");
  const data = await load(`issuers/${issuer.issuer}`);
  return place.has("filing") ? filingView(issuer, data, place.get("filing"), directory) : issuerView(issuer, data, directory);
}

// A view is kept once it is made, so that going back finds its search, order and place as they were left.
const views = new Map();

async function route(event) {
  const [fragment, holder] = [location.hash, document.getElementById("view")];
  const left = event && views.get(new URL(event.oldURL).hash);
  if (left) left.scroll = scrollY;
  if (!views.has(fragment)) {
    const content = await viewOf(new URLSearchParams(fragment.slice(1))).catch((error) => [
      make("p", { class: "kicker" }, link({}, "Issuers and filings")),
      make("h1", {}, "Not found"),
      make("p", { class: "notice", role: "alert" }, error.message),
    ]);
    views.set(fragment, { element: make("div", {}, content), scroll: 0 });
  }
  if (fragment !== location.hash) return;
  const { element, scroll } = views.get(fragment);
  holder.replaceChildren(element);
  holder.dataset.shown = fragment;
  document.title = `${element.querySelector("h1").textContent} · Tapeline`;
  scrollTo(0, scroll);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
