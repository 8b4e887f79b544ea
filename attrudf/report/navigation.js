// The side bar, the search, the keyboard, and which page an address shows.

const main = document.querySelector("main");
const query = () => byId("search").value.trim();

function currentParts() {
  try {
    return location.hash.slice(1).split("/").map(decodeURIComponent);
  } catch {
    return []; // as when a mail program has cut the address short
  }
}

function currentPage() {
  const [kind, first, second] = currentParts();
  const table = tables.find((own) => own.name === first);
  const mapping = mappings.find(({ source, target }) => source === table && target.name === second);
  if (kind === "" || kind === "group") return { ...overviewPage(), href: "#" };
  if (kind === "broken") return { ...problemsPage(), href: "#broken" };
  if (kind === "personal") return { ...personalPage(), href: "#personal" };
  if (kind === "tables") return { ...tablesPage(), href: "#tables" };
  if (kind === "table" && table) return { ...tablePage(table, query()), href: tableAddress(table) };
  if (kind === "mapping" && mapping)
    return { ...mappingPage(mapping), href: mappingAddress(mapping) };
  return missingPage();
}

let shownAddress;

function drawPage() {
  const { title, isName, content, href } = currentPage();
  document.title = href === "#" ? title : `${title} - ${report.title}`;
  main.replaceChildren(
    element("div", element("h1", { tabindex: -1 }, isName ? name(title) : title), content),
  );
  shownAddress = href;
  centerPictures();
  markCurrent();
}

// The list is one stop for the Tab key, and the arrow keys move within it.
function markCurrent() {
  for (const link of document.querySelectorAll("#pages a, #list a")) {
    link.ariaCurrent = link.getAttribute("href") === shownAddress ? "page" : null;
  }
  const entries = [...byId("list").querySelectorAll("a")];
  const stop = entries.find((entry) => entry.ariaCurrent) ?? entries[0];
  for (const entry of entries) entry.tabIndex = entry === stop ? 0 : -1;
}

// Moves the focus to the group or the column that the address names, or else to the heading.
function enterPage() {
  const wanted = address(...currentParts());
  const place = [...main.querySelectorAll("[data-address]")].find(
    (own) => own.dataset.address === wanted,
  );
  document.body.classList.remove("searching");
  (place ?? main.querySelector("h1")).focus({ preventScroll: true });
  if (place) place.scrollIntoView({ block: place.matches("tr") ? "center" : "start" });
  else scrollTo(0, 0);
}

function drawPages() {
  const entry = (href, text, number, tone) =>
    element("a", { href }, text, number && tag(tone, count(number)));
  byId("pages").replaceChildren(
    entry("#", "Overview"),
    entry("#broken", "What is broken", problems.length, "broken"),
    entry("#personal", "Personal data", personal.length, "personal"),
    entry("#tables", "All tables"),
    ...mappings.map((own) =>
      element("a", { href: mappingAddress(own) }, name(mappingName(own), ".cut")),
    ),
  );
}

function drawList() {
  const hits = new Map(tables.map((table) => [table, searchIn(table, query())]));
  const found = tables
    .filter((table) => hits.get(table).isNamed || hits.get(table).columns.length)
    .sort((one, other) => hits.get(other).isNamed - hits.get(one).isNamed);
  const entry = (table) => {
    const columns = hits.get(table).columns.map((column) => column.name);
    return element(
      "a",
      { href: tableAddress(table) },
      name(table.name, ".cut"),
      element("small.faint", { title: "rows" }, rowCount(table)),
      columns.length && element("small.name.faint.cut.hits", columns.join(", ")),
    );
  };
  const sections = tablesByKind(found).map(([kind, own]) =>
    section([kind, faint(` ${count(own.length)}`)], own.map(entry)),
  );
  byId("list").replaceChildren(
    ...(found.length ? sections : [element("p.note", { role: "status" }, "Nothing was found.")]),
  );
  markCurrent();
}

byId("search").addEventListener("input", () => {
  document.body.classList.toggle("searching", Boolean(query()));
  drawList();
  if (shownAddress?.startsWith("#table/")) drawPage(); // to mark the columns that were found
});

document.querySelector("nav").addEventListener("keydown", (event) => {
  const stops = [byId("search"), ...byId("list").querySelectorAll("a")];
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (at === 0 && event.key === "Enter") stops[1]?.click();
  else if (at >= 0 && step) stops[at + step]?.focus();
  else return;
  event.preventDefault();
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey)
    return;
  event.preventDefault();
  byId("search").focus();
  byId("search").select();
});

// A link to the page that is shown changes no address, but should still lead into the page.
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === (location.hash || "#")) enterPage();
});
byId("skip").addEventListener("click", enterPage);
addEventListener("hashchange", () => {
  drawPage();
  enterPage();
  byId("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
});

drawPages();
drawList();
drawPage();
if (location.hash) enterPage();
