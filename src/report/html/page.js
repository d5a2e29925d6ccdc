// Searches and filters the table. Until this runs, every row shows.

const ROWS_AT_A_TIME = 200;
// As a status, it also takes in the findings that have it after their value.
const FAILED = "tried, and failed";

// Set before the table arrives, so that a long one is never laid out whole.
document.documentElement.classList.add("scripted");

document.addEventListener("DOMContentLoaded", () => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const [search, tool, count, more] = ["search", "tool", "count", "more"].map((id) => document.getElementById(id));
  const menus = [...filters.querySelectorAll("[data-column]")];
  const fields = [...filters.querySelectorAll("input, select")];
  const rows = [...document.querySelectorAll("tbody tr")].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent);
    const tools = element.dataset.by?.split(" ") ?? [];
    return { element, cells, tools, text: cells.join(" ").toLowerCase() };
  });
  let shown = [];

  function isChosen(row, menu) {
    return menu.value === FAILED ? row.text.includes(FAILED) : row.cells[menu.dataset.column] === menu.value;
  }

  function show(limit) {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = menus.filter((menu) => menu.value);
    const matches = rows.filter(
      (row) =>
        words.every((word) => row.text.includes(word)) &&
        chosen.every((menu) => isChosen(row, menu)) &&
        (!tool?.value || row.tools.includes(tool.value)),
    );
    for (const row of shown) row.element.classList.remove("shown");
    shown = matches.slice(0, limit);
    for (const row of shown) row.element.classList.add("shown");
    count.value = `${matches.length} of ${rows.length} rows`;
    more.hidden = shown.length === matches.length;
  }

  // Each entry of the history keeps its filter, since browsers differ in what Back restores, and when.
  function remember() {
    history.replaceState({ values: fields.map((field) => field.value) }, "");
  }

  function restore() {
    history.state?.values.forEach((value, index) => {
      fields[index].value = value;
    });
    remember();
    show(Math.max(ROWS_AT_A_TIME, shown.length));
  }

  filters.addEventListener("input", () => {
    remember();
    show(ROWS_AT_A_TIME);
  });
  more.addEventListener("click", () => show(shown.length * 2));
  addEventListener("pageshow", restore);
  addEventListener("popstate", restore);
  restore();
});
