// In a large drawing, related skills can be screens apart. Gathering closes the gaps that the others leave:
// the skills keep their layers and their order, and a long edge gets a lane in each layer that it crosses.
// They are copies. They cover the whole drawing, which is not drawn again, so a click costs the same at any size.
const MARGIN = 24;
const LAYER_GAP = 56;
const BOX_GAP = 18;
const LANE = 14;
const ARROW = 9;
const SMALLEST_CLOSE_UP = 0.45;

const copies = new Map();
const nodeOf = (item) => copies.get(item) ?? item.node;

function showGathered(isShown) {
  gathered.hidden = !isShown;
  drawing.ariaHidden = isShown;
  drawing.tabIndex = isShown ? -1 : 0;
  frame = isShown ? gathered : drawing;
}

function drawCopies(items, width, height) {
  copies.clear();
  svg = whole.cloneNode();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const groups = new Map([...whole.querySelectorAll(":scope > g")].map((group) => [group, group.cloneNode()]));
  for (const item of items) copies.set(item, groups.get(item.node.parentNode).appendChild(item.node.cloneNode(true)));
  svg.append(...groups.values());
  gathered.replaceChildren();
  showGathered(true);
}

/** `near` is the chosen skill, or the chosen link's first, and then the skills that must be in sight with it. */
function gather(skills, edges, near) {
  const boxWidth = skills[0].width;
  const xs = [...new Set(skills.map((skill) => skill.x))].sort((a, b) => a - b);
  const layers = xs.map(() => []);
  const addSlot = (layer, y, height) => {
    const slot = { x: MARGIN + layer * (boxWidth + LAYER_GAP) + boxWidth / 2, y, height };
    layers[layer].push(slot);
    return slot;
  };
  const slots = new Map(skills.map((skill) => [skill, addSlot(xs.indexOf(skill.x), skill.y, skill.height + BOX_GAP)]));
  const stops = edges.map(({ from, to }) => {
    const crossed = xs.filter((x) => from.x < x && x < to.x);
    const slope = (to.y - from.y) / (to.x - from.x);
    const lanes = crossed.map((x) => addSlot(xs.indexOf(x), from.y + slope * (x - from.x), LANE));
    return [slots.get(from), ...lanes, slots.get(to)];
  });

  const heights = layers.map((layer) => layer.reduce((sum, slot) => sum + slot.height, 0));
  const tallest = Math.max(...heights);
  layers.forEach((layer, index) => {
    let top = MARGIN + (tallest - heights[index]) / 2;
    for (const slot of layer.sort((a, b) => a.y - b.y)) {
      slot.y = top + slot.height / 2;
      top += slot.height;
    }
  });

  const span = (axis, size) => Math.max(...near.map((skill) => slots.get(skill)[axis] + skill[size] / 2)) - Math.min(...near.map((skill) => slots.get(skill)[axis] - skill[size] / 2));
  const nearScale = scaleFor(span("x", "width"), span("y", "height"));
  if (nearScale < SMALLEST_LEGIBLE) return closeUp(edges, near);

  drawCopies([...skills, ...edges], xs.length * (boxWidth + LAYER_GAP) - LAYER_GAP + 2 * MARGIN, tallest + 2 * MARGIN);
  setScale(Math.min(readingScale(), nearScale));
  place(slots, edges, (edge, index) => (edge.from.x < edge.to.x ? curveThrough(stops[index], boxWidth / 2) : arch(edge, slots)));
  return [...skills, ...edges];
}

const scaleFor = (width, height) => Math.min((drawing.offsetWidth - MARGIN) / width, (drawing.offsetHeight - MARGIN) / height);

function place(slots, edges, curveOf) {
  slots.forEach(({ x, y }, skill) => nodeOf(skill).setAttribute("transform", `translate(${x - skill.x},${y - skill.y})`));
  edges.forEach((edge, index) => {
    for (const line of nodeOf(edge).querySelectorAll("path")) line.setAttribute("d", curveOf(edge, index));
  });
}

/** Where the layers will not fit, as on a phone: the direct neighbours alone, from top to bottom. */
function closeUp(allEdges, near) {
  const [centre, ...others] = near;
  const edges = allEdges.filter(({ from, to }) => (from === centre && others.includes(to)) || (to === centre && others.includes(from)));
  const before = others.filter((skill) => edges.some(({ from }) => from === skill));
  // Two columns, with every link in the gap between them, so that none seems to pass through a skill.
  const [slots, gap] = [new Map(), 2 * MARGIN];
  const middle = centre.width + gap / 2 + 2;
  let top = 0;
  for (const group of [before, [centre], others.filter((skill) => !before.includes(skill))]) {
    for (let start = 0; start < group.length; start += 2) {
      const row = group.slice(start, start + 2);
      const height = Math.max(...row.map((skill) => skill.height)) + LANE;
      const aside = (index) => (row[0] === centre ? 0 : (index - 0.5) * (centre.width + gap));
      row.forEach((skill, index) => slots.set(skill, { x: middle + aside(index), y: top + height / 2 }));
      top += height;
    }
    top += group.length ? ARROW : 0;
  }
  drawCopies([...near, ...edges], 2 * middle, top);
  setScale(Math.min(Math.max(scaleFor(2 * middle, top), SMALLEST_CLOSE_UP), 1));
  place(slots, edges, ({ from, to }) => {
    const [hub, { x, y }] = [slots.get(centre), slots.get(from === centre ? to : from)];
    const [side, down] = [Math.sign(x - middle), Math.sign(y - hub.y)];
    const [rim, far] = [hub.y + (down * centre.height) / 2, middle + (side * gap) / 2];
    const trunk = middle + side * (from === centre ? 2 : ARROW);
    if (from === centre) return `M${trunk},${rim}V${y - down * ARROW}Q${trunk},${y} ${far - side * ARROW},${y}`;
    return `M${far},${y}Q${trunk},${y} ${trunk},${y - down * ARROW}V${rim + down * ARROW}`;
  });
  return [...near, ...edges];
}

function arch({ from, to }, slots) {
  const [start, end] = [slots.get(from), slots.get(to)];
  const [y1, y2] = [start.y - from.height / 2, end.y - to.height / 2];
  const top = Math.min(y1, y2) - MARGIN - ARROW;
  return `M${start.x},${y1}C${start.x},${top} ${end.x},${top} ${end.x},${y2 - ARROW}`;
}

function curveThrough(stops, halfWidth) {
  const bends = stops.slice(1).map((stop, index) => {
    const last = stops[index];
    const [start, end] = [last.x + halfWidth, stop.x - halfWidth - ARROW];
    const middle = (start + end) / 2;
    return `${index ? "L" : "M"}${start},${last.y}C${middle},${last.y} ${middle},${stop.y} ${end},${stop.y}`;
  });
  return bends.join("");
}

function scatter() {
  gathered.replaceChildren();
  copies.clear();
  svg = whole;
  showGathered(false);
}
