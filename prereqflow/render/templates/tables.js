// On a phone a row is a card, in which each cell repeats its heading.
for (const table of document.querySelectorAll("table.cards")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const row of table.tBodies[0].rows) headings.forEach((heading, index) => (row.cells[index].dataset.heading = heading));
}

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll(":is(header, main) details:not([open])")];
  for (const fold of folded) fold.open = true;
});
addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)));
