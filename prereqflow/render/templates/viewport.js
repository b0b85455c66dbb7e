// Zooming and panning. The drawing scrolls as any page does, so keys, wheels and touch all work.
const [drawing, gathered] = ["drawing", "gathered"].map(byId);
const whole = drawing.querySelector("svg");
// What is on show: the whole graph, or the skills gathered from it.
let [frame, svg] = [drawing, whole];
const onDrawing = (...listener) => [drawing, gathered].forEach((each) => each.addEventListener(...listener));
const SMALLEST_LEGIBLE = 0.7;
const READING_SCALE = 0.9;
const LARGEST_FIT = 1.25;

const scale = () => parseFloat(svg.style.width) / svg.viewBox.baseVal.width;

function fittingScale() {
  const { width, height } = svg.viewBox.baseVal;
  return Math.min((frame.offsetWidth - 2) / width, (frame.offsetHeight - 2) / height, LARGEST_FIT);
}

const fitsLegibly = () => fittingScale() >= SMALLEST_LEGIBLE;

function setScale(factor) {
  svg.style.width = `${svg.viewBox.baseVal.width * factor}px`;
  svg.style.height = `${svg.viewBox.baseVal.height * factor}px`;
}

/** Zoom, keeping the point under (x, y) of the window where it is. */
function zoomTo(wanted, x, y) {
  const view = frame.getBoundingClientRect();
  const before = svg.getBoundingClientRect();
  x ??= view.left + view.width / 2;
  y ??= view.top + view.height / 2;
  setScale(Math.min(Math.max(wanted, Math.min(fittingScale(), 0.25)), 3));
  const after = svg.getBoundingClientRect();
  frame.scrollBy(
    after.left + ((x - before.left) / before.width) * after.width - x,
    after.top + ((y - before.top) / before.height) * after.height - y,
  );
}

/** Shows all of the drawing, unless that would make its names too small to read. */
const readingScale = () => (fitsLegibly() ? fittingScale() : READING_SCALE);

/** Scroll the drawing, and not the page, to skills that are out of sight. */
function reveal(...nodes) {
  const corner = frame.getBoundingClientRect();
  const view = new DOMRect(corner.x, corner.y, frame.clientWidth, frame.clientHeight);
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  const far = (side, pick) => pick(...boxes.map((each) => each[side]));
  const box = { left: far("left", Math.min), right: far("right", Math.max), top: far("top", Math.min), bottom: far("bottom", Math.max) };
  const [left, right] = [box.left - view.left, box.right - view.right];
  const [top, bottom] = [box.top - view.top, box.bottom - view.bottom];
  frame.scrollBy(left < 0 || right > 0 ? (left + right) / 2 : 0, top < 0 || bottom > 0 ? (top + bottom) / 2 : 0);
}

byId("zoom-in").onclick = () => zoomTo(scale() * 1.3);
byId("zoom-out").onclick = () => zoomTo(scale() / 1.3);
byId("zoom-fit").onclick = () => zoomTo(fittingScale());

onDrawing(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo(scale() * Math.exp(-event.deltaY / 300), event.clientX, event.clientY);
  },
  { passive: false },
);

// A drag may start anywhere in the frame but on its scroll bars, and goes on when the pointer leaves it.
let [dragged, grip] = [0, null];
onDrawing("pointerdown", ({ pointerType, button, clientX, clientY }) => {
  const view = frame.getBoundingClientRect();
  const isInside = clientX - view.left < frame.clientWidth && clientY - view.top < frame.clientHeight;
  [dragged, grip] = [0, pointerType === "mouse" && button === 0 && isInside ? [clientX, clientY] : null];
});
addEventListener("pointermove", ({ clientX, clientY }) => {
  if (!grip) return;
  const [dx, dy] = [grip[0] - clientX, grip[1] - clientY];
  [dragged, grip] = [dragged + Math.abs(dx) + Math.abs(dy), [clientX, clientY]];
  frame.scrollBy(dx, dy);
});
for (const event of ["pointerup", "pointercancel"]) addEventListener(event, () => (grip = null));
// The click that ends a drag chooses nothing.
onDrawing("click", (event) => dragged > 5 && event.stopPropagation(), { capture: true });
