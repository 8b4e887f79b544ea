// The pictures: the map of the database, a table's neighbours, and a mapping.

const ROW = 28; // --row in the style sheet
const FIRST_NEIGHBOURS = 12; // on each side of a table, until the reader asks for all
const LINK_TONES = {
  sound: "every row has a parent",
  broken: "has orphans",
  untested: "not tested",
};

function linkLegend(own, ...more) {
  const used = Object.entries(LINK_TONES).filter(([tone]) =>
    own.some((link) => toneOf(link) === tone),
  );
  return legend(Object.fromEntries(used), more);
}

// What a line of the map shows where it stands for several links.
const worstTone = (own) =>
  ["broken", "untested", "sound"].find((tone) => own.some((link) => toneOf(link) === tone));

function mapLine({ path }, tone, title) {
  const [[fromX, fromY], [x, y]] = path
    .split(/[MC ]/)
    .slice(-2)
    .map((point) => point.split(",").map(Number));
  const angle = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return element(
    `svg:g.line.${tone}`,
    element("svg:title", title),
    element(`svg:path.wire.${tone}`, { d: path }),
    element("svg:path.arrow", {
      d: "M0 0L-7 -3.2V3.2Z",
      transform: `translate(${x} ${y}) rotate(${angle})`,
    }),
  );
}

function mapBox({ x, y, width, height }, href, label, caption, isPersonal) {
  return element(
    "svg:a",
    { href, transform: `translate(${x} ${y})` },
    element("svg:rect", { width, height, rx: 5 }),
    element("svg:text.name", { x: 11, y: 16 }, label),
    caption && element("svg:text.caption", { x: 11, y: 31 }, caption),
    isPersonal && element("svg:circle.personal", { cx: width - 2, cy: 2, r: 4 }),
  );
}

// While a box has the pointer or the focus, all but its own lines and neighbours fade.
function mapPicture({ width, height, boxes, lines }, drawBox, drawLine) {
  const boxNodes = new Map(boxes.map((box) => [box.at, drawBox(box)]));
  const lineNodes = lines.map(drawLine);
  const light = (at) => {
    const isLit = (line) => at === null || line.start === at || line.end === at;
    const lit = new Set(lines.filter(isLit).flatMap((line) => [line.start, line.end]));
    lines.forEach((line, number) => lineNodes[number].classList.toggle("faded", !isLit(line)));
    boxNodes.forEach((node, own) =>
      node.classList.toggle("faded", at !== null && own !== at && !lit.has(own)),
    );
  };
  boxNodes.forEach((node, at) => {
    for (const event of ["pointerenter", "focus"]) node.addEventListener(event, () => light(at));
    for (const event of ["pointerleave", "blur"]) node.addEventListener(event, () => light(null));
  });
  const MARGIN = 6;
  const size = { width: width + 2 * MARGIN, height: height + 2 * MARGIN };
  const viewBox = `${-MARGIN} ${-MARGIN} ${size.width} ${size.height}`;
  const picture = element("svg", size, { viewBox }, lineNodes, [...boxNodes.values()]);
  picture.style.minWidth = `${0.75 * size.width}px`; // it scrolls before its names get too small
  return element("div.map", picture);
}

const othersIn = (group) => `and ${count(group.tables.length - 1)} more`;

function groupPicture(group) {
  const drawBox = (box) => {
    const table = tables[box.at];
    const drawn = mapBox(box, tableAddress(table), table.name, null, personalColumns(table).length);
    drawn.classList.toggle("center", table === group.center);
    return drawn;
  };
  const drawLine = (line) => {
    const own = tables[line.start].parents.filter((link) => link.parent === tables[line.end]);
    const titles = own.map(
      (link) => `${link.child.name}.${link.child_columns.join(", ")} \u2192 ${link.parent.name}`,
    );
    return mapLine(line, worstTone(own), titles.join("\n"));
  };
  return mapPicture(group.drawing, drawBox, drawLine);
}

// A picture that is too wide for the window starts at its central table.
function centerPictures() {
  const middle = (node) =>
    node.getBoundingClientRect().left + node.getBoundingClientRect().width / 2;
  for (const center of document.querySelectorAll(".map .center")) {
    const picture = center.closest(".map");
    picture.scrollLeft = middle(center) - middle(picture);
  }
}

// The other groups that this one has links with, and how many, the most first.
function tiesOf(group) {
  const ties = new Map();
  for (const link of group.tables.flatMap((table) => [...table.parents, ...table.children])) {
    const other = link.child.group === group ? link.parent.group : link.child.group;
    if (other && other !== group) ties.set(other, (ties.get(other) ?? 0) + 1);
  }
  return new Map([...ties].sort((one, other) => other[1] - one[1]));
}

function groupsPicture() {
  const { groups, overview } = report.map;
  const drawBox = (box) =>
    mapBox(box, groupAddress(groups[box.at]), groups[box.at].center.name, othersIn(groups[box.at]));
  const drawLine = (line) =>
    mapLine(line, "plain", counted(tiesOf(groups[line.start]).get(groups[line.end]), "link"));
  return mapPicture(overview, drawBox, drawLine);
}

// Curves between the rows of two boxes, as heavy as their confidence.
function wires(lines) {
  const middle = (row) => (row + 0.5) * ROW;
  const height = ROW * lines.reduce((most, line) => Math.max(most, line.from + 1, line.to + 1), 1);
  const paths = lines.map(({ from, to, confidence, tone, label }) =>
    element(`svg:path.wire.${tone}`, element("svg:title", label), {
      d: `M0 ${middle(from)} C50 ${middle(from)} 50 ${middle(to)} 100 ${middle(to)}`,
      "stroke-width": 0.5 + 2.5 * confidence,
    }),
  );
  const shape = { height, viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none" };
  return element("svg", shape, paths);
}

function tableBox(table, columns, unmatched = []) {
  const rows = columns.map((own) =>
    unmatched.includes(own)
      ? element("div.unmatched", name(own.name, ".cut"), element("small.cut", "no match"))
      : element("div", name(own.name, ".cut"), element("small.faint.cut", shortType(own))),
  );
  return element("div.box", element("div.head", tableLink(table, ".cut")), rows);
}

const rowOf = (columns, own) => 1 + columns.findIndex((column) => column.name === own);

// Tables that refer to this one stand on its left, and those that it refers to on its right.
function neighboursPicture(table, most = FIRST_NEIGHBOURS) {
  const inOrder = (all, side) =>
    all
      .slice(0, most)
      .sort(
        (one, other) => rowOf(table.columns, one[side][0]) - rowOf(table.columns, other[side][0]),
      );
  const children = inOrder(table.children, "parent_columns");
  const parents = inOrder(table.parents, "child_columns");
  const used = new Set([
    ...children.flatMap((link) => link.parent_columns),
    ...parents.flatMap((link) => link.child_columns),
  ]);
  const columns = table.columns.filter((column) => used.has(column.name));
  const side = (own, end, heading) =>
    element(
      "div.box",
      element("div.faint", heading),
      own.map((link) =>
        element(
          "div",
          tableLink(link[end], ".cut"),
          name(link[`${end}_columns`].join(", "), ".faint.cut"),
        ),
      ),
    );
  const line = (link, from, to) => ({
    from,
    to,
    confidence: link.confidence,
    tone: toneOf(link),
    label: link.evidence,
  });
  const diagram = element(
    "div.diagram",
    children.length && [
      side(children, "child", "Referred to by"),
      wires(
        children.flatMap((link, row) =>
          link.parent_columns.map((own) => line(link, row + 1, rowOf(columns, own))),
        ),
      ),
    ],
    tableBox(table, columns),
    parents.length && [
      wires(
        parents.flatMap((link, row) =>
          link.child_columns.map((own) => line(link, rowOf(columns, own), row + 1)),
        ),
      ),
      side(parents, "parent", "Refers to"),
    ],
  );
  const all = table.children.length + table.parents.length;
  if (children.length + parents.length === all) return diagram;
  const button = element("button.more", `Draw all ${count(all)} links`);
  const whole = element("div", diagram, button);
  button.onclick = () => {
    const complete = neighboursPicture(table, Infinity);
    whole.replaceWith(complete);
    complete.querySelector("a").focus({ preventScroll: true });
  };
  return whole;
}

function pairTone(pair) {
  if (pair.accepted) return "accepted";
  return pair.confidence >= report.suggested ? "suggested" : "unlikely";
}

function mappingPicture({ source, target, pairs }, unmatched) {
  const lines = pairs.map((pair) => ({
    from: rowOf(source.columns, pair.source_column),
    to: rowOf(target.columns, pair.target_column),
    confidence: pair.confidence,
    tone: pairTone(pair),
    label: `${pair.confidence.toFixed(2)}: ${pair.evidence}`,
  }));
  return element(
    "div.diagram",
    tableBox(source, source.columns, unmatched.source),
    wires(lines),
    tableBox(target, target.columns, unmatched.target),
  );
}
