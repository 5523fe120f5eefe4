// Sorts, filters and unfolds the table of an audit's page.

const table = /** @type {HTMLTableElement} */ (document.getElementById("assets"));
const nameFilter = /** @type {HTMLInputElement} */ (document.getElementById("name"));
const codeFilter = /** @type {HTMLSelectElement} */ (document.getElementById("code"));
const count = /** @type {HTMLOutputElement} */ (document.getElementById("count"));
const assets = [...table.tBodies];
const headings = [...table.rows[0].cells];

/** @param {number} column */
function sortBy(column) {
  const current = headings[column].ariaSort;
  // Amounts begin with the largest, and ranks and names with the first.
  const isAmount = column > 0 && assets[0]?.rows[0].cells[column].dataset.value !== undefined;
  const descends = current ? current === "ascending" : isAmount;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = descends ? "descending" : "ascending";
  assets.sort((first, second) => {
    const [a, b] = [first, second].map((asset) => asset.rows[0].cells[column]);
    const order = a.dataset.value
      ? Number(a.dataset.value) - Number(b.dataset.value)
      : (a.textContent ?? "").localeCompare(b.textContent ?? "");
    return descends ? -order : order;
  });
  table.append(...assets);
}

function filter() {
  const wanted = nameFilter.value.trim().toLowerCase();
  for (const asset of assets) {
    const name = (asset.rows[0].cells[1].textContent ?? "").toLowerCase();
    const hasCode = !codeFilter.value || (asset.dataset.codes ?? "").split(" ").includes(codeFilter.value);
    asset.hidden = !(name.includes(wanted) && hasCode);
  }
  count.value = `${assets.filter((asset) => !asset.hidden).length} of ${assets.length}`;
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
nameFilter.addEventListener("input", filter);
codeFilter.addEventListener("change", filter);
for (const asset of assets) {
  const [summary, details] = asset.rows;
  summary.addEventListener("click", () => {
    details.hidden = !details.hidden;
    summary.querySelector("button")?.setAttribute("aria-expanded", String(!details.hidden));
  });
}
filter();
