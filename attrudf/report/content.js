"use strict";
// The content that page.py wrote, and what follows from it: addresses, problems and the search.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const { tables, links, mappings } = report;

// Addresses go by name, so that they still hold when the report is made again.
const address = (...parts) => `#${parts.map(encodeURIComponent).join("/")}`;
const tableAddress = (table) => address("table", table.name);
const columnAddress = (table, column) => address("table", table.name, column.name);
const groupAddress = (group) => address("group", group.center.name);
const mappingAddress = ({ source, target }) => address("mapping", source.name, target.name);
const mappingName = ({ source, target }) => `${source.name} \u2192 ${target.name}`;

for (const table of tables) Object.assign(table, { parents: [], children: [] });
for (const link of links) {
  Object.assign(link, { child: tables[link.child], parent: tables[link.parent] });
  link.child.parents.push(link);
  link.parent.children.push(link);
}
for (const own of mappings) {
  Object.assign(own, { source: tables[own.source], target: tables[own.target] });
}
for (const group of report.map.groups) {
  group.center = tables[group.center];
  group.tables = group.drawing.boxes.map((box) => tables[box.at]);
  for (const table of group.tables) table.group = group;
}

const isLive = (table) => !table.is_view && !table.copy_of;
const neighboursOf = (table) =>
  new Set([
    ...table.parents.map((link) => link.parent),
    ...table.children.map((link) => link.child),
  ]);
const isEmpty = (column) => column.distinct === 0;
const isPersonal = (column) => Boolean(column.semantic?.is_personal);
const personalColumns = (table) => table.columns.filter((own) => isPersonal(own) && !isEmpty(own));
const allColumns = tables.flatMap((table) => table.columns.map((column) => ({ table, column })));
const personal = allColumns.filter(({ column }) => isPersonal(column) && !isEmpty(column));
const untested = links.filter((link) => !link.is_tested);

// The tone of a link decides its colour, and the legend explains each.
function toneOf(link) {
  if (link.orphan_rows) return "broken";
  return link.is_tested ? "sound" : "untested";
}

// Each has a `kind`, a `table`, and a `size` in rows or values.
const problems = findProblems();

function findProblems() {
  const orphans = links
    .filter((link) => link.orphan_rows)
    .map((link) => ({ kind: "orphans", table: link.child, size: link.orphan_rows, link }));
  const keys = [
    ...links.map((link) => ({ ...link, table: link.parent, columns: link.parent_columns })),
    ...tables.flatMap((table) => table.keys.map((key) => ({ ...key, table }))),
  ].filter((key) => key.duplicate_keys);
  const eachOnce = new Map(keys.map((key) => [address(key.table.name, ...key.columns), key]));
  const duplicates = [...eachOnce.values()].map((key) => ({
    kind: "duplicates",
    table: key.table,
    size: key.duplicate_keys,
    key,
  }));
  // A history is expected to outlive the rows that it refers to.
  const isCopy = (problem) => Boolean(problem.table.copy_of);
  return [...orphans, ...duplicates].sort(
    (one, other) => isCopy(one) - isCopy(other) || other.size - one.size,
  );
}

// Without case, accents, spaces and punctuation, so that "sales order" finds Sales_Order.
function searchable(...texts) {
  const plain = (text) =>
    text
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, "");
  return texts
    .filter(Boolean)
    .map((text) => plain(text) || text)
    .join(" ");
}

for (const table of tables) {
  table.searchable = searchable(table.name, table.comment);
  for (const column of table.columns) {
    const { type, label, is_personal, details = [] } = column.semantic ?? {};
    const meaning = label ? [type, label] : [];
    column.searchable = searchable(
      column.name,
      column.comment,
      ...meaning,
      ...details,
      is_personal && "personal data",
    );
  }
}

// Whether the table is a hit, and which of its columns are. A column's words may be its table's.
function searchIn(table, query) {
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => searchable(word));
  const left = words.filter((word) => !table.searchable.includes(word));
  const needed = left.length ? left : words;
  const columns = table.columns.filter(
    (column) => needed.length && needed.every((word) => column.searchable.includes(word)),
  );
  return { isNamed: !left.length, columns };
}
