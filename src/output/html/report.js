// Filters each list of identifiers, and marks the tables that scroll sideways. The filter's controls
// stay hidden unless this runs.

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
 * Shows the rows of a list that fit its controls, and says how many do.
 * @param {HTMLFormElement} form
 * @param {HTMLTableRowElement[]} rows
 */
function filter(form, rows) {
  const fields = new FormData(form);
  const wanted = pieces(String(fields.get("text")));
  let shown = 0;
  for (const row of rows) {
    const fits =
      ["class", "fate"].every((name) => ["", row.dataset[name]].includes(String(fields.get(name)))) &&
      hasInOrder((row.cells[0]?.textContent ?? "").toLowerCase(), wanted);
    row.hidden = !fits;
    shown += Number(fits);
  }
  const count = form.querySelector("output");
  if (count) {
    count.value = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")} shown`;
  }
}

for (const list of document.querySelectorAll(".identifiers")) {
  const form = list.querySelector("form");
  const body = list.querySelector("tbody");
  if (form && body) {
    const rows = [...body.rows];
    form.addEventListener("input", () => filter(form, rows));
    form.addEventListener("submit", (event) => event.preventDefault());
    form.hidden = false;
  }
}

const overflow = new ResizeObserver((boxes) => {
  for (const { target } of boxes) {
    target.parentElement?.classList.toggle("scrolls", target.scrollWidth > target.clientWidth);
  }
});
document.querySelectorAll(".scroll").forEach((box) => overflow.observe(box));
