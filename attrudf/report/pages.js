// Each page gives its `title` and its `content`.

const FIRST_PROBLEMS = 5; // on the overview
const CONFIDENCE =
  "Confidence is a probability: of the findings near 0.80, about eight in ten are right.";

const confidenceOf = (finding) => finding.confidence.toFixed(2);
const chips = (items) =>
  element(
    "ul.chips",
    items.map((item) => element("li", item)),
  );
const columnLink = ({ table, column }) =>
  element("a.name", { href: columnAddress(table, column) }, `${table.name}.${column.name}`);
const detailsOf = ({ details }) => details.length && `, with ${details.join(" or ")} inside`;
const linkEnds = (link) => [
  columnsOf(link.child, link.child_columns),
  " \u2192 ",
  columnsOf(link.parent, link.parent_columns),
];

function linkStatus(link) {
  if (link.orphan_rows) return tag("broken", counted(link.orphan_rows, "orphan"));
  if (!link.is_tested)
    return tag("untested", link.status === "declared" ? "declared, not tested" : "not tested");
  return tag("sound", link.status === "declared" ? "declared" : "no orphans");
}

function keyStatus(key) {
  if (key.duplicate_keys) return tag("broken", counted(key.duplicate_keys, "repeated value"));
  if (key.status === "candidate") return tag("untested", "not tested");
  return tag("sound", key.status === "declared" ? "declared" : "unique");
}

const orphansSql = (link) => sqlBlock("List the orphans", report.dialect, link.orphans_sql);
const duplicatesSql = (key) =>
  sqlBlock("List the rows that repeat", report.dialect, key.duplicates_sql);

function problemsGrid(own, withSql) {
  const rows = own.map(({ link, key, table }) => {
    if (link) {
      const what = [
        element("div", linkEnds(link)),
        element("div.evidence", link.evidence),
        withSql && orphansSql(link),
      ];
      return [what, linkStatus(link), percent(1 - link.containment), confidenceOf(link)];
    }
    const why = element("div.evidence", "looks like a key, but is not unique");
    const what = [
      element("div", columnsOf(table, key.columns)),
      why,
      withSql && duplicatesSql(key),
    ];
    return [what, keyStatus(key), "", confidenceOf(key)];
  });
  return grid(["Link or key", "Problem", "#Share of rows", "#Confidence"], rows, ".findings");
}

function testingNote() {
  if (!untested.length) {
    if (problems.length) return null;
    return note(
      links.length
        ? "No link has orphans, and no key repeats."
        : "No link was found, so none was tested.",
    );
  }
  const which =
    untested.length === links.length
      ? "No link was"
      : `${count(untested.length)} of ${counted(links.length, "link")} were not`;
  return note(
    `${which} tested on the rows, so there may be orphans that are not listed here. `,
    "Links are tested unless the report is made with ",
    element("code", "--no-verify"),
    ", or a table is locked.",
  );
}

function closedNote() {
  const columns = tables.reduce((sum, table) => sum + table.closed_columns, 0);
  const closed = [
    report.closed_tables.length && counted(report.closed_tables.length, "table"),
    columns && `${counted(columns, "column")} of the tables shown`,
  ].filter(Boolean);
  return (
    closed.length &&
    element(
      "p.closed",
      `This report leaves out what its role may not read: ${closed.join(", and ")}.`,
    )
  );
}

function unreadSection() {
  const unread = allColumns.filter(({ column }) => !column.holds).map(columnLink);
  return unread.length && section("Columns that could not be read", chips(unread));
}

function problemsPage() {
  return {
    title: "What is broken",
    content: [
      note(
        "An orphan is a row that refers to a parent that does not exist. The problems with the most rows come first, and those of history and backup tables last. ",
        CONFIDENCE,
      ),
      testingNote(),
      problems.length && problemsGrid(problems, true),
      unreadSection(),
    ],
  };
}

function figures() {
  const live = tables.filter(isLive);
  const views = tables.filter((table) => table.is_view).length;
  const copies = tables.filter((table) => table.copy_of).length;
  const apart = [
    views && counted(views, "view"),
    copies && `${count(copies)} history or backup`,
  ].filter(Boolean);
  const total = (amount) => live.reduce((sum, table) => sum + amount(table), 0);
  const rows = marked(
    count(total((table) => table.rows)),
    live.some((table) => table.rows_estimated),
  );
  const figure = (number, label, detail, href, tone = "") =>
    element(
      `${href ? "a" : "div"}.${tone}`,
      href && { href },
      element("b", number),
      element("span", label),
      detail && element("small", detail),
    );
  const plural = (number, noun) => (number === 1 ? noun : `${noun}s`);
  const isUnknown =
    untested.length && !problems.length && links.every((link) => link.orphan_rows === null);
  const personalTables = tables.filter((table) => personalColumns(table).length).length;
  return element(
    "div.figures",
    figure(
      count(live.length),
      plural(live.length, "table"),
      apart.length && `besides ${apart.join(" and ")}`,
      "#tables",
    ),
    figure(
      rows,
      "rows",
      `in ${counted(
        total((table) => table.columns.length),
        "column",
      )}`,
    ),
    figure(
      count(links.length),
      plural(links.length, "link"),
      `${count(links.filter((link) => link.status === "declared").length)} declared`,
    ),
    isUnknown
      ? figure("Not tested", "for orphans", null, "#broken")
      : figure(
          count(problems.length),
          plural(problems.length, "problem"),
          untested.length ? `${counted(untested.length, "link")} not tested` : "in links and keys",
          "#broken",
          problems.length ? "broken" : "",
        ),
    figure(
      count(personal.length),
      plural(personal.length, "personal column"),
      personalTables && `in ${counted(personalTables, "table")}`,
      "#personal",
      personal.length ? "personal" : "",
    ),
  );
}

function groupCard(group) {
  const ties = [...tiesOf(group)].map(([other, number]) =>
    element(
      "span",
      element("a.name", { href: groupAddress(other) }, other.center.name),
      ` (${number})`,
    ),
  );
  return element(
    "div.card",
    { "data-address": groupAddress(group), tabindex: -1 },
    element("h3", name(group.center.name), faint(` ${othersIn(group)}`)),
    groupPicture(group),
    ties.length && element("p.ties", "Links to other groups: ", joined(ties)),
  );
}

function mapSection() {
  const { groups, overview } = report.map;
  const hubs = report.map.hubs.map((at) => tables[at]);
  const loose = tables.filter((table) => isLive(table) && !table.group && !hubs.includes(table));
  const isAtHub = (table) => hubs.some((hub) => neighboursOf(table).has(hub));
  const chip = (table, ...more) => [
    tableLink(table),
    more,
    personalColumns(table).length && element("i.dot", { title: "holds personal data" }),
  ];
  const apart = (heading, own, detail = () => null) =>
    own.length &&
    element(
      "div.card.apart",
      element("h3", heading, faint(` ${count(own.length)}`)),
      chips(own.map((table) => chip(table, detail(table)))),
    );
  const dot = personal.length && element("span", element("i.dot"), "holds personal data");
  return section(
    "Map",
    overview && [
      note(
        `The linked tables fall into ${count(groups.length)} groups, each named after its central table. Those that are linked to each other are drawn here, with their strongest ties. Choose one to see its tables.`,
      ),
      element("div.card.groups", groupsPicture()),
    ],
    groups.length &&
      linkLegend(
        links,
        dot,
        element("span", "An arrow points to the table that is referred to."),
        element("span", "Each group's central table is shaded."),
      ),
    element(
      "div.cards",
      apart("Referred to from all over, so drawn without lines", hubs, (table) =>
        faint(` ${counted(table.children.length, "link")}`),
      ),
      groups.map(groupCard),
      apart("Linked only to the tables that all refer to", loose.filter(isAtHub)),
      apart(
        "Linked to no other table",
        loose.filter((table) => !isAtHub(table)),
      ),
      apart(
        "History and backups",
        tables.filter((table) => table.copy_of),
        (table) => faint(" of ", name(table.copy_of)),
      ),
      apart(
        "Views",
        tables.filter((table) => table.is_view),
      ),
    ),
  );
}

function overviewPage() {
  const more =
    problems.length > FIRST_PROBLEMS
      ? `All ${count(problems.length)} problems, with their SQL`
      : "The SQL that lists these rows";
  return {
    title: report.title,
    content: [
      note(report.made, report.with_values && ". It shows values that few rows hold."),
      figures(),
      closedNote(),
      section(
        "What is broken",
        testingNote(),
        problems.length && [
          problemsGrid(problems.slice(0, FIRST_PROBLEMS), false),
          element("p.more", element("a", { href: "#broken" }, more)),
        ],
      ),
      mapSection(),
    ],
  };
}

function personalPage() {
  const rows = personal.map((own) => [
    columnLink(own),
    [own.column.semantic.label || own.column.holds, detailsOf(own.column.semantic)],
    // Details were counted, and the confidence is only that of the type.
    own.column.semantic.details.length ? "" : confidenceOf(own.column.semantic),
    element("span.evidence", own.column.semantic.evidence),
  ]);
  const empty = allColumns.filter(({ column }) => isPersonal(column) && isEmpty(column));
  return {
    title: "Personal data",
    content: [
      note(
        "These columns seem to hold data about people, judged by their names and by the first 10,000 bytes of a sample of their values. Others may too. ",
        CONFIDENCE,
      ),
      closedNote(),
      rows.length
        ? grid(["Column", "Holds", "#Confidence", "Evidence"], rows)
        : element("p", "None was found."),
      empty.length &&
        section(
          "Named for personal data, but empty in the rows that were read",
          chips(empty.map(columnLink)),
        ),
      unreadSection(),
    ],
  };
}

// Live tables, then those that are set apart.
const tablesByKind = (own) =>
  [
    ["Tables", own.filter(isLive)],
    ["History and backups", own.filter((table) => table.copy_of)],
    ["Views", own.filter((table) => table.is_view)],
  ].filter(([, some]) => some.length);

function tablesPage() {
  const degree = (table) => table.children.length + table.parents.length;
  const row = (table) => [
    [tableLink(table), table.comment && element("div.evidence", table.comment)],
    table.keys.length && name(table.keys[0].columns.join(", ")),
    rowCount(table),
    ...[table.columns, personalColumns(table), table.children, table.parents].map((own) =>
      count(own.length),
    ),
  ];
  const headings = [
    "Name",
    "Key",
    "#Rows",
    "#Columns",
    "#Personal",
    "#Referred to by",
    "#Refers to",
  ];
  return {
    title: "All tables",
    content: [
      note("The most linked come first. A ~ marks an estimate."),
      tablesByKind(tables).map(([kind, own]) =>
        section(
          kind,
          grid(headings, own.sort((one, other) => degree(other) - degree(one)).map(row)),
        ),
      ),
      report.closed_tables.length &&
        section(
          "Left out, since the role may not read them",
          chips(report.closed_tables.map((own) => name(own))),
        ),
    ],
  };
}

function holds(column) {
  const { semantic, holds } = column;
  if (!semantic) return faint(holds);
  const isLikely = semantic.confidence >= report.suggested;
  if (isEmpty(column)) return faint(holds, isLikely && `; named as ${semantic.label}`);
  const label = semantic.label && (isLikely ? semantic.label : `perhaps ${semantic.label}`);
  return element(
    "div",
    { title: `Confidence ${confidenceOf(semantic)}: ${semantic.evidence}` },
    element("span.semantic", label || holds),
    detailsOf(semantic),
    semantic.is_personal && [" ", tag("personal", "personal")],
  );
}

function columnRow(table, column, isFound) {
  const keys = table.keys.filter((key) => key.columns.includes(column.name));
  const key = keys.find((own) => own.columns.length === 1) || keys[0];
  const parents = new Set(
    table.parents
      .filter((link) => link.child_columns.includes(column.name))
      .map((link) => link.parent),
  );
  const label = [
    name(column.name),
    key && [" ", tag("plain", key.columns.length === 1 ? "key" : "part of key")],
    column.comment && element("div.evidence", column.comment),
  ];
  const attributes = {
    "data-address": columnAddress(table, column),
    tabindex: -1,
    ...(isFound && { class: "found" }),
  };
  const type = faint(shortType(column));
  if (!column.holds) return { attributes, cells: [label, type, "could not be read", "", "", ""] };
  const meaning = parents.size
    ? [
        column.semantic && holds(column),
        element("div", faint("refers to "), joined([...parents].map((own) => tableLink(own)))),
      ]
    : holds(column);
  const nulls = table.rows
    ? marked(percent(column.nulls), column.estimated.includes("null_fraction"))
    : "";
  const distinct = marked(count(column.distinct), column.estimated.includes("distinct_count"));
  return { attributes, cells: [label, type, meaning, nulls, distinct, chartOf(column.chart)] };
}

function linksGrid(own, withSql) {
  const rows = own.map((link) => [
    [
      element("div", linkEnds(link)),
      element("div.evidence", link.evidence),
      withSql && [
        orphansSql(link),
        sqlBlock("Declare it as a foreign key", "PostgreSQL", link.ddl),
      ],
    ],
    linkStatus(link),
    confidenceOf(link),
  ]);
  return grid(["Link", "Status", "#Confidence"], rows, ".findings");
}

function tablePage(table, query) {
  const found = searchIn(table, query).columns;
  const children = table.children.filter((link) => link.child !== table);
  const all = [...table.parents, ...children];
  const size = `${marked(counted(table.rows, "row"), table.rows_estimated)}, ${counted(table.columns.length, "column")}`;
  const live = tables.find((own) => own.name === table.copy_of);
  const keys = table.keys.map((key) => [
    [name(key.columns.join(", ")), duplicatesSql(key)],
    keyStatus(key),
    confidenceOf(key),
  ]);
  return {
    title: table.name,
    isName: true,
    content: [
      note(
        table.is_view ? `A view of ${size}.` : `${size}.`,
        table.unseen.map((sentence) => ` ${sentence}`),
        table.copy_of && [
          " A history or a backup of ",
          live ? tableLink(live) : name(table.copy_of),
          ".",
        ],
        table.group && [" ", element("a", { href: groupAddress(table.group) }, "Show on the map")],
      ),
      table.comment && element("p", table.comment),
      all.length &&
        element("div.neighbours", section("Neighbours", neighboursPicture(table), linkLegend(all))),
      section(
        "Columns",
        grid(
          ["Name", "Type", "Holds", "#NULL", "#Distinct", "Distribution"],
          table.columns.map((column) => columnRow(table, column, found.includes(column))),
          ".columns",
        ),
        note(
          "Charts show shares of the values that are not NULL",
          table.sampled < table.rows && `, in a sample of ${counted(table.sampled, "row")}`,
          "; the tallest bar's share stands beside it. A ~ marks an estimate.",
          !report.with_values &&
            " Values that fewer than ten rows hold are blurred, as are all that identify people, and rare extremes are left out.",
        ),
      ),
      keys.length && section("Keys", grid(["Columns", "Status", "#Confidence"], keys, ".findings")),
      table.parents.length && section("Refers to", linksGrid(table.parents, true)),
      children.length && section("Referred to by", linksGrid(children, false)),
      (keys.length || all.length) && note(CONFIDENCE),
    ],
  };
}

function mappingPage(mapping) {
  const matches = mapping.pairs.filter((pair) => pairTone(pair) !== "unlikely");
  const leftOf = (side) =>
    mapping[side].columns.filter(
      (column) => !matches.some((pair) => pair[`${side}_column`] === column.name),
    );
  const unmatched = { source: leftOf("source"), target: leftOf("target") };
  const listed = (side, heading) =>
    element(
      `div.card.apart.${side}`,
      element("h3", name(mapping[side].name), faint(` ${heading}`)),
      unmatched[side].length
        ? chips(unmatched[side].map((column) => name(column.name)))
        : note("None."),
    );
  const rows = mapping.pairs.map((pair) => [
    [name(pair.source_column), " \u2192 ", name(pair.target_column)],
    tag(pairTone(pair), pairTone(pair)),
    confidenceOf(pair),
    element("span.evidence", pair.evidence),
  ]);
  const matched = (side) =>
    `${mapping[side].columns.length - unmatched[side].length} of ${mapping[side].columns.length}`;
  return {
    title: mappingName(mapping),
    isName: true,
    content: [
      note(
        `${matched("source")} source columns and ${matched("target")} target columns have a match.`,
      ),
      section(
        "Mapping",
        mappingPicture(mapping, unmatched),
        legend(
          { accepted: "accepted", suggested: "suggested", unlikely: "unlikely" },
          element("span", "The heavier a line, the likelier the match."),
        ),
      ),
      section(
        "Unmatched columns",
        element(
          "div.cards",
          listed("source", "columns that go nowhere"),
          listed("target", "columns that nothing fills"),
        ),
      ),
      rows.length &&
        section(
          "Matches",
          grid(["Pair", "Status", "#Confidence", "Evidence"], rows),
          note(CONFIDENCE),
        ),
    ],
  };
}

const missingPage = () => ({
  title: "Not in this report",
  content: [
    note(
      "The address names something that this report does not have. It may have been renamed or dropped.",
    ),
  ],
});
