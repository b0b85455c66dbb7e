// Choosing a skill or an edge, and searching.
const DENSE_EDGES_A_SKILL = 4;
const MOST_EDGES_LIT = 100;
const [search, details, tables, gathering] = ["search", "details", "tables", "gather"].map(byId);
const skills = data.skills.map((skill) => ({ ...skill, into: [], outOf: [], steps: [] }));
const edges = data.edges.map((edge) => ({ ...edge, from: skills[edge.from], to: skills[edge.to] }));
const leadIns = data.route.map((step) => ({ ...step, from: skills[step.from], to: skills[step.to] }));
const itemOf = (node) => (node.dataset.skill ? skills[node.dataset.skill] : edges[node.dataset.link]);
const items = [...skills, ...edges];
const isEdge = (item) => "from" in item;
let chosen = null;
let tabStop = whole.querySelector(".skill");

for (const row of tables.querySelectorAll("tbody tr")) itemOf(row).row = row;
for (const node of svg.querySelectorAll(".skill, .edge")) itemOf(node).node = node;
const drawnRoute = [...svg.querySelectorAll(".lead-in")].map((node) => Object.assign(leadIns[node.dataset.route], { node }));
for (const skill of skills) {
  const box = skill.node.querySelector("rect");
  const [left, top, width, height] = ["x", "y", "width", "height"].map((name) => Number(box.getAttribute(name)));
  Object.assign(skill, { x: Math.round(left + width / 2), y: top + height / 2, width, height });
  Object.assign(skill.node, { role: "button", ariaLabel: skill.name, tabIndex: -1 });
}
for (const step of leadIns) for (const end of [step.from, step.to]) end.steps.push(step);
for (const edge of edges) {
  edge.to.into.push(edge);
  edge.from.outOf.push(edge);
  // A thin line is hard to hit, so a wide unseen one lies over it.
  const target = document.createElementNS(svg.namespaceURI, "path");
  target.setAttribute("class", "target");
  target.setAttribute("d", edge.node.querySelector("path").getAttribute("d"));
  edge.node.append(target);
}

/** The skills that `start` reaches along `side` ("into" or "outOf"), nearest first. */
function reach(start, side) {
  const found = new Set([start]);
  const far = (edge) => (side === "into" ? edge.from : edge.to);
  for (const skill of found) for (const edge of skill[side]) if (edge.verdict !== "contradicted") found.add(far(edge));
  found.delete(start);
  return found;
}

function choose(item) {
  show(item);
  remember(item);
}

function show(item) {
  const last = chosen?.to ?? chosen;
  chosen = item;
  byId("unknown").hidden = true;
  search.value = "";
  details.parentNode.scrollTop = 0;
  update(last);
  if (!item) return;
  if (!tables.hidden) item.row.scrollIntoView({ block: "nearest" });
  bringIntoView();
}

const bringIntoView = () => byId("explorer").scrollIntoView({ block: "nearest" });

/** The panel is about to go, so a focus inside it moves to what was chosen. */
function clear() {
  const [last, inPanel] = [chosen, details.contains(document.activeElement)];
  choose(null);
  if (!inPanel) return;
  if (!last) search.focus();
  else if (drawing.hidden) last.row.querySelector("button").focus();
  else nodeOf(last.to ?? last).focus({ preventScroll: true });
}

/** What a chosen skill or edge brings out: the skills before and after it, and all that stays lit. */
function surroundings(item) {
  if (isEdge(item)) {
    return { before: new Set([item.from]), after: new Set([item.to]), lit: new Set([item, item.from, item.to]) };
  }
  const [before, after] = [reach(item, "into"), reach(item, "outOf")];
  const indirect = [...[...before].flatMap(({ into }) => into), ...[...after].flatMap(({ outOf }) => outOf)];
  const crowded = indirect.length > MOST_EDGES_LIT;
  const steps = item.steps.filter(({ node }) => node);
  const shown = [...steps, ...item.into, ...item.outOf, ...(crowded ? [] : indirect)];
  return { before, after, crowded, lit: new Set([item, ...shown.flatMap((edge) => [edge, edge.from, edge.to])]) };
}

const searchWords = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);
const skillsWith = (words) => skills.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));

/** Bring the drawing, the tables and the panel into line with the search and the choice. */
function update(last = null) {
  const searching = searchWords().length > 0;
  const matches = searching ? skillsWith(searchWords()) : [];
  const matching = new Set(matches);
  const around = chosen ? surroundings(chosen) : { before: new Set(), after: new Set(), lit: matching };
  const { before, after, lit } = around;

  const marksOf = (item) => {
    if (!chosen) return !searching || item.node.matches(".lead-in") ? "" : lit.has(item) ? "match" : "faded";
    const role = item === chosen ? "chosen" : before.has(item) ? "before" : after.has(item) ? "after" : "";
    return `${role} ${lit.has(item) ? "lit" : "faded"}`;
  };
  byId("explorer").classList.toggle("searching", searching);
  for (const item of tables.hidden ? [] : items) {
    item.row.classList.toggle("chosen", item === chosen);
    item.row.hidden = searching && ![item, item.from, item.to].some((end) => matching.has(end));
  }

  const content = !chosen ? searchPanel(matches) : isEdge(chosen) ? edgePanel(chosen) : skillPanel(chosen, around);
  const close = element("button", { className: "link close", onclick: clear }, "Clear");
  details.replaceChildren(close, ...content);
  details.hidden = !chosen && !searching;
  byId("guide").hidden = !details.hidden;
  if (!drawing.hidden) arrange(lit, marksOf, chosen?.to ?? chosen ?? (searching ? matches[0] : last));
}

/** A skill and those one link away, or a link's two ends. */
function neighbours(item) {
  const links = isEdge(item) ? [item] : [...item.into, ...item.outOf, ...item.steps.filter(({ node }) => node)];
  return [...new Set([item.from ?? item, ...links.flatMap(({ from, to }) => [from, to])])];
}

function arrange(lit, marksOf, centre) {
  const [wasFocused, isGathered] = [[drawing, gathered].some((each) => each.contains(document.activeElement)), gathering.checked && chosen !== null];
  tabStop.tabIndex = -1; // Or its copy would be a second stop.
  const near = chosen ? neighbours(chosen) : [];
  const drawn = isGathered ? gather([...lit].filter((item) => !isEdge(item)), [...lit].filter(isEdge), near) : [...items, ...drawnRoute];
  for (const item of drawn) {
    const node = isGathered ? nodeOf(item) : item.node;
    const classes = `${node.classList[0]} ${marksOf(item)}`.trim();
    if (classes !== node.getAttribute("class")) node.setAttribute("class", classes);
  }
  if (isGathered) gathered.append(svg); // Last, so that it is laid out once.
  else scatter();
  if (chosen) reveal(...near.map(nodeOf));
  if (centre) moveTo(nodeOf(centre));
  else (tabStop = tabStop.isConnected ? tabStop : itemOf(tabStop).node).tabIndex = 0;
  if (centre && wasFocused && !frame.contains(document.activeElement)) nodeOf(centre).focus({ preventScroll: true });
}

/** The pressed button is about to be replaced, so the keyboard's focus moves to where it will not be lost. */
function chooseFromPanel(item) {
  choose(item);
  details.focus({ preventScroll: true });
}

function showView(asTable) {
  tables.hidden = !asTable;
  scatter();
  for (const part of [drawing, byId("zoom"), byId("gather-option")]) part.hidden = asTable;
  byId("show-table").ariaPressed = asTable;
  byId("show-drawing").ariaPressed = !asTable;
  update();
}

/** Move the focus to the nearest skill in an arrow key's direction. */
function step(from, [dx, dy]) {
  const origin = from.getBoundingClientRect();
  const distance = (node) => {
    const box = node.getBoundingClientRect();
    const [x, y] = [box.x - origin.x, box.y + box.height / 2 - origin.y - origin.height / 2];
    const ahead = x * dx + y * dy;
    return box.width && ahead > 2 ? ahead + 2 * Math.abs(x * dy + y * dx) : Infinity;
  };
  const nearest = [...svg.querySelectorAll(".skill")].reduce((a, b) => (distance(b) < distance(a) ? b : a), from);
  nearest.focus({ preventScroll: true });
  moveTo(nearest);
}

const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** One skill at a time takes the Tab key, so that a large drawing is not hundreds of stops long. */
function moveTo(node) {
  for (const stop of [tabStop, node]) stop.tabIndex = stop === node ? 0 : -1;
  tabStop = node;
  reveal(node);
}

onDrawing("keydown", (event) => {
  if (!event.target.matches(".skill")) return;
  if (event.key in ARROW_KEYS) step(event.target, ARROW_KEYS[event.key]);
  else if (event.key === "Enter" || event.key === " ") choose(itemOf(event.target));
  else return;
  event.preventDefault();
});
onDrawing("click", ({ target, detail }) => {
  // The first click of two may have moved the skill away from the pointer.
  if (detail > 1 || !svg.contains(target)) return;
  const node = target.closest(".skill, .edge");
  choose(node && itemOf(node));
});
tables.addEventListener("click", ({ target, detail }) => {
  const row = target.closest("tbody tr");
  if (row && detail < 2) choose(itemOf(row));
});
search.addEventListener("input", () => {
  if (chosen) remember(null);
  chosen = null;
  byId("unknown").hidden = true;
  update();
  bringIntoView();
});
search.addEventListener("keydown", ({ key }) => {
  if (key !== "Enter" || !search.value.trim()) return;
  const matches = skillsWith(searchWords());
  const exact = matches.find(({ name }) => name.toLowerCase() === search.value.trim().toLowerCase());
  if (matches.length) choose(exact ?? matches[0]);
});
// The arrow keys lead from the search box through its matches, and back.
byId("explorer").addEventListener("keydown", (event) => {
  const stops = [search, ...details.querySelectorAll("li button")];
  const [at, by] = [stops.indexOf(event.target), ARROW_KEYS[event.key]?.[1]];
  if (at < 0 || !by || !searchWords().length) return;
  event.preventDefault();
  stops[at + by]?.focus();
});
byId("explorer").addEventListener("keydown", ({ key }) => key === "Escape" && clear());
byId("show-drawing").onclick = () => showView(false);
byId("show-table").onclick = () => showView(true);
gathering.onchange = () => update();

details.tabIndex = -1;
svg.classList.toggle("dense", edges.length > DENSE_EDGES_A_SKILL * skills.length);
byId("explorer").style.setProperty("--drawing-height", `${whole.viewBox.baseVal.height * LARGEST_FIT}px`);
gathering.checked = !fitsLegibly();
byId("large").hidden = fitsLegibly();
setScale(readingScale());
drawing.scrollTo(0, 0);
// Start at the top left of the skills that lead somewhere or, in a large drawing, where they are thickest.
const leading = [...skills].sort((a, b) => !a.outOf.length - !b.outOf.length || a.x - b.x || a.y - b.y);
const [reachX, reachY] = [drawing.clientWidth, drawing.clientHeight].map((size) => size / 2 / READING_SCALE);
const linked = fitsLegibly() ? [] : leading.filter(({ outOf }) => outOf.length);
const crowds = linked.map(({ x, y }) => linked.filter((other) => Math.abs(other.x - x) < reachX && Math.abs(other.y - y) < reachY).length);
moveTo((linked[crowds.indexOf(Math.max(...crowds))] ?? leading[0]).node);
