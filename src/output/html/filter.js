// Filters each list of identifiers. The controls stay hidden unless this runs.

/**
 * Shows the rows of a list that fit its controls, and says how many do.
 * @param {HTMLFormElement} form
 * @param {HTMLTableRowElement[]} rows
 */
function filter(form, rows) {
  const fields = new FormData(form);
  const text = String(fields.get("text")).trim().toLowerCase();
  let shown = 0;
  for (const row of rows) {
    const fits =
      ["class", "fate"].every((name) => ["", row.dataset[name]].includes(String(fields.get(name)))) &&
      (row.cells[0]?.textContent ?? "").toLowerCase().includes(text);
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
