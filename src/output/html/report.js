// Filters each list of identifiers, sorts and filters the table of boundaries, and marks the tables that
// scroll sideways. The controls stay hidden unless this runs.

/**
 * What was typed or pasted, as the pieces that an identifier must have in that order. A cut id has
 * an ellipsis where its middle or an end was, and is often copied with the punctuation around it.
 * @param {string} text
 * @returns {string[]}
 */
function pieces(text) {
  const bare = text.toLowerCase().replace(/^[\s`'"“‘(✗]+|[\s`'"”’),;]+$/gu, "");
  return bare.split(/\s*[[(<]?(?:[…⋯]\.*|\.{3,}|\.{2}$)[\])>]?\s*/u);
}

/**
 * @param {string} text
 * @param {string[]} wanted
 */
function hasInOrder(text, wanted) {
  let from = 0;
  return wanted.every((piece) => {
    const at = text.indexOf(piece, from);
    from = at + piece.length;
    return at >= 0;
  });
}

/**
 * Lets a part's form hide the rows of its table that do not fit, and say how many do.
 * @param {Element} part
 * @param {(fields: FormData) => (row: HTMLTableRowElement) => boolean} test
 */
function offerFilter(part, test) {
  const form = part.querySelector("form");
  const count = part.querySelector("output");
  const rows = [...(part.querySelector("tbody")?.rows ?? [])];
  if (!form || !count) return;
  form.addEventListener("input", () => {
    const fits = test(new FormData(form));
    rows.forEach((row) => (row.hidden = !fits(row)));
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
}

/**
 * Whether a row has the value that was chosen from a list, if any was.
 * @param {HTMLTableRowElement} row
 * @param {FormData} fields
 * @param {string} name
 */
function isChosen(row, fields, name) {
  return !fields.get(name) || fields.get(name) === row.dataset[name];
}

/** @param {FormData} fields */
function identifierTest(fields) {
  const wanted = pieces(String(fields.get("text")));
  return (/** @type {HTMLTableRowElement} */ row) =>
    isChosen(row, fields, "class") &&
    isChosen(row, fields, "fate") &&
    hasInOrder((row.cells[0]?.textContent ?? "").toLowerCase(), wanted);
}

/** @param {FormData} fields */
function boundaryTest(fields) {
  const words = String(fields.get("words")).toLowerCase().split(/\s+/u);
  return (/** @type {HTMLTableRowElement} */ row) => {
    const cells = [...row.cells].filter((cell) => !cell.matches(".number"));
    const text = cells.map((cell) => cell.textContent).join(" ").toLowerCase();
    return (
      isChosen(row, fields, "group") &&
      (!fields.has("flagged") || row.querySelector(".tag") !== null) &&
      words.every((word) => text.includes(word))
    );
  };
}

/**
 * Sorts a table by a heading's column, or turns it round if it is sorted so. Figures start with the
 * largest, but for the rank, and what is unknown stays last.
 * @param {HTMLTableCellElement} heading
 * @param {HTMLTableSectionElement} body
 * @param {HTMLTableRowElement[]} rows in the order that settles a tie
 */
function sortBy(heading, body, rows) {
  const isFigure = heading.matches(".number");
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isFigure && heading.cellIndex > 0;
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell?.dataset.key ?? cell?.textContent?.trim() ?? "" };
  });
  keyed.sort((a, b) => {
    if (!a.key || !b.key) return Number(!a.key) - Number(!b.key);
    const order = isFigure ? Number(a.key) - Number(b.key) : collator.compare(a.key, b.key);
    return descends ? -order : order;
  });
  // Taking the rows out one by one would cost the square of their number.
  body.replaceChildren();
  keyed.forEach(({ row }) => body.append(row));
  heading.parentElement?.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.ariaSort = descends ? "descending" : "ascending";
}

/** @param {HTMLTableElement} table */
function offerSorting(table) {
  const body = table.tBodies[0];
  if (!body || body.rows.length < 2) return;
  const rows = [...body.rows];
  for (const heading of table.rows[0]?.cells ?? []) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading, body, rows));
    heading.append(button);
  }
}

/**
 * Clears the way for a link: a group's leaves only its rows, and any other must not lead to a row that
 * is filtered out or to a summary that is folded.
 * @param {HTMLAnchorElement} link
 */
function prepare(link) {
  const target = document.getElementById(link.hash.slice(1));
  target?.closest("details")?.toggleAttribute("open", true);
  const form = target?.closest("#overview")?.querySelector("form");
  if (form && (target?.hidden || link.dataset.group)) {
    form.reset();
    const groups = form.querySelector("select");
    if (groups) groups.value = link.dataset.group ?? "";
    form.dispatchEvent(new Event("input"));
  }
}

document.querySelectorAll(".identifiers").forEach((list) => offerFilter(list, identifierTest));
for (const overview of document.querySelectorAll("#overview")) {
  offerFilter(overview, boundaryTest);
  overview.querySelectorAll("table").forEach(offerSorting);
}
document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link instanceof HTMLAnchorElement) prepare(link);
});

const overflow = new ResizeObserver((boxes) => {
  for (const { target } of boxes) {
    target.parentElement?.classList.toggle("scrolls", target.scrollWidth > target.clientWidth);
  }
});
document.querySelectorAll(".scroll").forEach((box) => overflow.observe(box));
