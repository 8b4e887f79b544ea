// The small parts that pages are made of.
// Names reach the page only as text nodes and attribute values, never as markup.

// element("td.number", {title: "..."}, "text", child, [more children]); "svg:path" is of SVG.
function element(selector, ...parts) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = tag.startsWith("svg")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  node.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || typeof part === "string") node.append(part);
    else for (const [key, value] of Object.entries(part || {})) node.setAttribute(key, value);
  }
  return node;
}

const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const marked = (text, isEstimate) => (isEstimate ? `~${text}` : text);
const rowCount = (table) => marked(count(table.rows), table.rows_estimated);
const joined = (items, separator = ", ") => items.map((item, at) => [at ? separator : "", item]);

function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

const faint = (...content) => element("span.faint", content);
const note = (...content) => element("p.note", content);
const name = (text, classes = "") => element(`span.name${classes}`, { title: text }, text);
const tag = (tone, text) => element(`span.tag.${tone}`, text);
const section = (heading, ...content) => element("section", element("h2", heading), content);
const tableLink = (table, classes = "") =>
  element(`a.name${classes}`, { href: tableAddress(table), title: table.name }, table.name);
const columnsOf = (table, columns) =>
  element(
    "span",
    tableLink(table),
    name(`.${columns.length > 1 ? `(${columns.join(", ")})` : columns[0]}`),
  );

const shortType = (column) =>
  column.type
    .replace(/^[^']*/, (type) => type.toLowerCase()) // an enum's labels keep their case
    .replace(" without time zone", "")
    .replace("character varying", "varchar");

// A heading that starts with # is that of a column of numbers. A row is its cells, or
// {cells, attributes}. In a narrow window each cell shows its own heading.
function grid(headings, rows, classes = "") {
  const cell = (kind, at, ...content) =>
    element(headings[at].startsWith("#") ? `${kind}.number` : kind, content);
  const label = (at) => headings[at].replace("#", "");
  const body = rows.map((row) =>
    element(
      "tr",
      row.attributes,
      (row.cells ?? row).map((own, at) => cell("td", at, { "data-label": label(at) }, own)),
    ),
  );
  const head = element(
    "tr",
    headings.map((_, at) => cell("th", at, { scope: "col" }, label(at))),
  );
  return element(`table${classes}`, element("thead", head), element("tbody", body));
}

// A key to the colours of lines: {tone: meaning}.
function legend(meanings, ...more) {
  const sample = (tone) =>
    element(
      "svg",
      { width: 22, height: 8, "aria-hidden": true },
      element(`svg:path.wire.${tone}`, { d: "M0 4H22" }),
    );
  const entries = Object.entries(meanings).map(([tone, text]) =>
    element("span", sample(tone), text),
  );
  return element("p.legend", entries, more);
}

function sqlBlock(purpose, dialect, sql) {
  if (!sql) return null;
  const code = element("pre", sql);
  const button = element("button", { "aria-live": "polite" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(sql);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: copy it now";
    }
  };
  button.onblur = () => (button.textContent = "Copy");
  return element("div.sql", element("div", faint(purpose), tag("plain", dialect), button), code);
}

// One bar, cut into the shares of a column's few values.
function partsChart({ parts, is_estimate }) {
  const MOST_NAMED = 4;
  const shade = (part, at) => (part.means_no ? "no" : `shade${at % MOST_NAMED}`);
  const bar = element(
    "div.parts",
    { "aria-hidden": true },
    parts.map((part, at) => {
      const piece = element(`i.${shade(part, at)}`);
      piece.style.flexGrow = part.share * 1000;
      return piece;
    }),
  );
  const hasLabels = parts.some((part) => part.label);
  const share = (part) =>
    marked(percent(part.share), is_estimate && part.share >= 0.01 && part.share <= 0.99);
  const named = parts
    .slice(0, MOST_NAMED)
    .map((part, at) =>
      element(
        "span",
        element(`i.${shade(part, at)}`),
        part.label ? name(part.label) : "other",
        ` ${share(part)}`,
      ),
    );
  const rest =
    parts.length > MOST_NAMED && element("span", `and ${parts.length - MOST_NAMED} more`);
  const commonest =
    parts.length > 1 ? `the commonest value: ${share(parts[0])}` : "always the same value";
  return element("div.chart", bar, element("div.key", hasLabels ? [named, rest] : commonest));
}

function histogramChart({ bars, peak, low, high, is_estimate, unit }) {
  const [first, last] = [low, high].map((end) => marked(end, is_estimate));
  if (unit && low === high) return element("div.chart", `${first} ${unit} long`);
  const rectangles = bars.map((bar, at) => {
    const height = bar && Math.max(bar, 4);
    return element("svg:rect", { x: at + 0.06, y: 100 - height, width: 0.88, height });
  });
  const shape = {
    viewBox: `0 0 ${bars.length} 100`,
    preserveAspectRatio: "none",
    "aria-hidden": true,
  };
  return element(
    "div.chart.histogram",
    element("svg", shape, rectangles),
    element("span.peak", { title: "The share of the values in the tallest bar" }, percent(peak)),
    element(
      "div.axis",
      element("span", first),
      unit && element("span", `length in ${unit}`),
      element("span", last),
    ),
  );
}

const chartOf = (chart) => chart && (chart.parts ? partsChart(chart) : histogramChart(chart));
