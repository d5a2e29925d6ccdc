// Searches and filters the table. Until this runs, every row shows.

const ROWS_AT_A_TIME = 200;
// As a status, it also takes in the findings that have it after their value.
const FAILED = "tried, and failed";
const KIND_COLUMN = 2;

// Set before the table arrives, so that a long one is never laid out whole.
document.documentElement.classList.add("scripted");

document.addEventListener("DOMContentLoaded", () => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const ids = ["search", "tool", "count", "more", "clear", "to-search"];
  const [search, tool, count, more, clear, toSearch] = ids.map((id) => document.getElementById(id));
  const kinds = Object.entries(JSON.parse(filters.dataset.words));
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

  // A word finds the rows that have it, and those of each kind that it names: "host" names endpoints.
  function finder(word) {
    const named = kinds.filter(([, names]) => ` ${names}`.includes(` ${word}`)).map(([kind]) => kind);
    return (row) => row.text.includes(word) || named.includes(row.cells[KIND_COLUMN]);
  }

  function show(limit) {
    const finders = search.value.toLowerCase().split(/\s+/).map(finder);
    const chosen = menus.filter((menu) => menu.value);
    const matches = rows.filter(
      (row) =>
        finders.every((finds) => finds(row)) &&
        chosen.every((menu) => isChosen(row, menu)) &&
        (!tool?.value || row.tools.includes(tool.value)),
    );
    for (const row of shown) row.element.classList.remove("shown");
    shown = matches.slice(0, limit);
    for (const row of shown) row.element.classList.add("shown");
    count.value = `${matches.length} of ${rows.length} rows`;
    clear.disabled = fields.every((field) => !field.value);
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

  function filter() {
    remember();
    show(ROWS_AT_A_TIME);
  }

  function goToSearch() {
    filters.scrollIntoView();
    search.focus();
  }

  function clearAll() {
    for (const field of fields) field.value = "";
    filter();
    search.focus();
  }

  filters.addEventListener("input", filter);
  addEventListener("keydown", (event) => event.key === "Escape" && !clear.disabled && clearAll());
  clear.addEventListener("click", clearAll);
  toSearch.hidden = false;
  toSearch.addEventListener("click", goToSearch);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || fields.includes(event.target)) return;
    event.preventDefault();
    goToSearch();
  });
  more.addEventListener("click", () => show(shown.length * 2));
  addEventListener("pageshow", restore);
  addEventListener("popstate", restore);
  restore();
});
