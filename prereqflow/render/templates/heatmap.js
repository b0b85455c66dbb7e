// The heat map is a canvas, because 1,000 skills make a million cells.
const heat = byId("heat");
const canvas = heat.querySelector("canvas");
const heatNames = data.heat.order.map((number) => data.skills[number].name);
const withFigures = heatNames.length <= 24;
const cellSize = withFigures ? 36 : 16;
const [POSITIVE, NEGATIVE, BLANK] = [[23, 74, 140], [180, 80, 10], [201, 205, 211]];
let cursor = [0, 0];

/** The data holds each pair once, below the diagonal. */
const placeOf = (row, column) => (row < column ? placeOf(column, row) : (row * (row - 1)) / 2 + column);
const hundredths = atob(data.heat.hundredths);

function figureAt(row, column) {
  const value = row === column ? 100 : (hundredths.charCodeAt(placeOf(row, column)) << 24) >> 24;
  return value === data.heat.noFigure ? null : value;
}

function shadeOf(value) {
  if (value === null) return BLANK;
  return (value < 0 ? NEGATIVE : POSITIVE).map((full) => 255 - ((255 - full) * Math.abs(value)) / 100);
}

/** Cells without figures are one pixel each, which the page enlarges. */
function paintPixels(pen) {
  const image = pen.createImageData(heatNames.length, heatNames.length);
  const [pixels, colours] = [new Uint32Array(image.data.buffer), new Map()];
  for (let cell = 0; cell < pixels.length; cell++) {
    const value = figureAt(Math.floor(cell / image.width), cell % image.width);
    if (!colours.has(value)) colours.set(value, new Uint32Array(Uint8ClampedArray.of(...shadeOf(value), 255).buffer)[0]);
    pixels[cell] = colours.get(value);
  }
  pen.putImageData(image, 0, 0);
}

function paintFigures(pen, pitch) {
  Object.assign(pen, { font: "23px Helvetica, Arial, sans-serif", textAlign: "center" });
  const side = pitch - 2;
  for (const row of heatNames.keys()) {
    for (const column of heatNames.keys()) {
      const value = figureAt(row, column);
      pen.fillStyle = `rgb(${shadeOf(value)})`;
      pen.fillRect(column * pitch, row * pitch, side, side);
      if (value === null || row === column) continue;
      pen.fillStyle = Math.abs(value) > 68 ? "#fff" : "#000";
      pen.fillText((value / 100).toFixed(2), column * pitch + side / 2, row * pitch + side / 2 + 8);
    }
  }
}

function paintHeatMap() {
  const pitch = withFigures ? 2 * cellSize : 1;
  canvas.width = canvas.height = heatNames.length * pitch;
  canvas.style.width = `${heatNames.length * cellSize}px`;
  canvas.style.imageRendering = withFigures ? "auto" : "pixelated";
  (withFigures ? paintFigures : paintPixels)(canvas.getContext("2d"), pitch);
}

/** A pair that the map links has the map's verdict. */
function mapVerdict(...cell) {
  const [one, other] = cell.map((index) => skills[data.heat.order[index]]);
  const link = [...one.into, ...one.outOf].find(({ from, to, isMapped }) => isMapped && (from === other || to === other));
  return link?.verdict;
}

function readCell(...wanted) {
  cursor = wanted.map((index) => Math.min(Math.max(index, 0), heatNames.length - 1));
  const [row, column] = cursor;
  Object.assign(byId("heat-cursor").style, { top: `${row * cellSize}px`, left: `${column * cellSize}px` });
  byId("heat-cursor").hidden = false;
  const parts = [element("b", {}, heatNames[row])];
  if (row !== column) {
    const value = figureAt(row, column);
    const verdict = data.heat.verdictNames[data.heat.verdicts[placeOf(row, column)]];
    const figure = value === null ? "no figure" : `correlation ${(value / 100).toFixed(2)}`;
    parts.push(" and ", element("b", {}, heatNames[column]), `: ${figure}. Verdict: ${mapVerdict(row, column) ?? verdict}.`);
  }
  byId("heat-readout").replaceChildren(...parts);
}

heat.style.setProperty("--cell", `${cellSize}px`);
for (const axis of ["heat-rows", "heat-columns"]) {
  byId(axis).append(...heatNames.map((name) => element("div", { title: name }, name)));
}
for (const event of ["pointermove", "click"]) {
  canvas.addEventListener(event, ({ offsetX, offsetY }) => readCell(Math.floor(offsetY / cellSize), Math.floor(offsetX / cellSize)));
}
heat.addEventListener("keydown", (event) => {
  if (!(event.key in ARROW_KEYS)) return;
  event.preventDefault();
  const [dx, dy] = ARROW_KEYS[event.key];
  readCell(cursor[0] + dy, cursor[1] + dx);
  byId("heat-cursor").scrollIntoView({ block: "nearest", inline: "nearest" });
});
paintHeatMap();
