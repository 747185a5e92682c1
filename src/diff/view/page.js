const rows = [...document.querySelectorAll("tr.row")];
const isOpen = (row) => row.querySelector("button").ariaExpanded === "true";

for (const row of rows) {
  row.addEventListener("click", () => {
    row.nextElementSibling.hidden = isOpen(row);
    row.querySelector("button").ariaExpanded = String(!isOpen(row));
  });
}

document.getElementById("filter").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const causes = row.closest("section").querySelector("h3");
    const parts = [causes, row.parentElement.firstElementChild, row, row.nextElementSibling];
    const text = parts.map((part) => part?.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
    row.nextElementSibling.hidden = row.hidden || !isOpen(row);
  }
  for (const group of document.querySelectorAll("section, section tbody")) {
    group.hidden = !group.querySelector("tr.row:not([hidden])");
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").value = words.length ? `${shown} of ${rows.length}` : "";
});
