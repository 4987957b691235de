// What the issuer pages are built from. Text enters the page only as text nodes, so a filing's markup stays text.
"use strict";

const MISSING = "–";
const ROWS_AT_A_TIME = 100;
const received = new Map();
const formats = new Map();

/** Each file under data/ is one call of this. */
function receive(name, data) {
  for (const [key, part] of Object.entries(data)) {
    if (part?.rows) data[key] = part.rows.map((row) => record(part.columns, row));
  }
  received.set(name, data);
}

function record(columns, values) {
  const row = {};
  columns.forEach((column, place) => (row[column] = values[place]));
  return row;
}

function load(name) {
  return new Promise((resolve, reject) => {
    const absent = () => reject(new Error("This report has no such issuer, filing or list."));
    if (received.has(name)) return resolve(received.get(name));
    if (!/^(\w+\/)?\w+$/.test(name)) return absent();
    const script = make("script", { src: `data/${name}.js` });
    script.onload = () => (received.has(name) ? resolve(received.get(name)) : absent());
    script.onerror = absent;
    document.head.append(script);
  });
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const make = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const address = (place) => `#${new URLSearchParams(place)}`;
const link = (place, text) => make("a", { href: address(place) }, text);
const marked = (title) => title + (received.get("directory").simulated ? " (simulated data)" : "");
const joined = (parts, separator = " · ") => parts.filter(Boolean).join(separator);
const counted = (count, noun) => `${shown(count, ",")} ${noun}${count === 1 ? "" : "s"}`;

/** As `cells.shown` in Python, for the formats ",", ".2f" and ".1%". */
function shown(value, format = "") {
  if (value == null || value === "") return MISSING;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number" || !format) return String(value);
  if (!formats.has(format)) {
    const digits = Number(format.match(/\d/) ?? 0);
    const style = format.endsWith("%") ? "percent" : "decimal";
    const options = { style, minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
    formats.set(format, new Intl.NumberFormat("en-US", options));
  }
  return formats.get(format).format(value).replace("-", "−");
}

function terms(items) {
  const given = items.filter(([, meaning]) => meaning);
  return make("dl", {}, given.map(([term, meaning]) => make("div", {}, make("dt", {}, term), make("dd", {}, meaning))));
}

/**
 * A table that sorts, and holds in the page only the rows that are shown.
 * A column has a `title` and the `name` of its value, and perhaps a `format`, `text` and a function `to` for a link.
 * With `search`, a box filters on the text columns; with `means`, a last line averages the columns with decimals.
 */
function table(title, rows, columns, { notes = "", search = "", means = false } = {}) {
  const [body, foot, status] = [make("tbody"), make("tfoot"), make("span", { role: "status" })];
  const more = make("button", { class: "more" }, "Show more");
  const box = search && make("input", { type: "search", placeholder: search, "aria-label": search });
  const averaged = (column) => means && column.format?.startsWith(".");
  let [ordered, kept, limit] = [rows, rows, ROWS_AT_A_TIME];

  function cell(column, row) {
    const [text, to] = [shown(row[column.name], column.format), column.to?.(row)];
    return make("td", { class: column.text ? `text${text.length > 32 ? " long" : ""}` : null }, to ? link(to, text) : text);
  }

  function mean({ name, format }) {
    const values = kept.map((row) => row[name]).filter((value) => value != null);
    return shown(values.length ? values.reduce((sum, value) => sum + value, 0) / values.length : null, format);
  }

  function show() {
    const words = box ? box.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    const text = (row) => (row.searched ??= joined(columns.map((c) => c.text && row[c.name]), " ").toLowerCase());
    kept = words.length ? ordered.filter((row) => words.every((word) => text(row).includes(word))) : ordered;
    body.replaceChildren(...kept.slice(0, limit).map((row) => make("tr", {}, columns.map((c) => cell(c, row)))));
    if (columns.some(averaged)) {
      const rest = columns.slice(1).map((column) => make("td", {}, averaged(column) && mean(column)));
      foot.replaceChildren(make("tr", {}, make("td", { class: "text" }, `Mean of ${shown(kept.length, ",")}`), rest));
    }
    const matching = words.length ? `${shown(kept.length, ",")} of ${shown(rows.length, ",")} match.` : "";
    more.hidden = kept.length <= limit;
    status.textContent = joined([matching, !more.hidden && `The first ${shown(limit, ",")} are shown.`], " ");
  }

  const heads = columns.map(({ title, name, text }) => {
    const head = make("th", { scope: "col", class: text ? "text" : null }, make("button", {}, title));
    head.onclick = () => {
      const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const compare = (a, b) => (a == null) - (b == null) || sign * ((a > b) - (a < b));
      ordered = [...rows].sort((a, b) => compare(a[name], b[name]));
      show();
    };
    return head;
  });
  more.onclick = () => ((limit *= 3), show());
  if (box) box.oninput = () => ((limit = ROWS_AT_A_TIME), show());
  show();
  const grid = make("table", {}, make("thead", {}, make("tr", {}, heads)), body, foot);
  return make(
    "figure",
    { class: `table${columns.length <= 3 ? " narrow" : ""}` },
    make("figcaption", {}, marked(title)),
    box,
    make("div", { class: "wide", tabindex: 0 }, grid),
    make("p", { class: "notes" }, notes, " ", status, more),
  );
}
