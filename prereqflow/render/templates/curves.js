// Learning curves, all on one scale so that they can be compared.
const MOST_CURVES = 6;

function curvePicture({ name, curve }) {
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS(whole.namespaceURI, tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children);
    return made;
  };
  const [[, began, firstRate], [last, , lastRate]] = [curve[0], curve.at(-1)];
  const x = (opportunity) => 36 + ((opportunity - 1) * 126) / Math.max(last - 1, 1);
  const y = (rate) => 78 - 70 * rate;
  const label = (text, left, top, anchor) => shape("text", { x: left, y: top, "text-anchor": anchor }, text);
  const fitted = curve.filter((point) => point[3] !== null).map(([opportunity, , , rate]) => `${x(opportunity)},${y(rate)}`);
  const said = `${name}: ${Math.round(100 * firstRate)}% wrong at first, and ${Math.round(100 * lastRate)}% at try ${last}`;
  return shape(
    "svg",
    { class: "curve", viewBox: "0 0 170 96", role: "img", "aria-label": said },
    ...[0, 0.5, 1].flatMap((rate) => [shape("path", { d: `M33,${y(rate)}H166` }), label(`${100 * rate}%`, 30, y(rate) + 3, "end")]),
    label("try 1", 33, 92, "start"),
    last > 1 ? label(last, 166, 92, "end") : "",
    shape("polyline", { points: fitted.join(" ") }),
    ...curve.map(([opportunity, students, rate]) => shape("circle", { cx: x(opportunity), cy: y(rate), r: 0.8 + 2 * Math.sqrt(students / Math.max(began, students, 1)) })),
  );
}

const curveFigure = (skill, ...caption) =>
  element("figure", {}, curvePicture(skill), element("figcaption", {}, ...caption, skill.flag ? element("small", {}, skill.flag) : ""));

/** The weakest skills, in the order of their table. */
function showCurves() {
  const named = new Map(skills.map((skill) => [skill.name, skill]));
  const links = [...document.querySelectorAll("#advice-reteach td a")].filter((link) => named.get(link.textContent).curve.length > 2);
  byId("curves")?.append(...links.slice(0, MOST_CURVES).map((link) => curveFigure(named.get(link.textContent), link.cloneNode(true))));
}
