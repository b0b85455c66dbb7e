// What the panel says of a search, a skill or an edge.
const OTHER_METHODS = "These older methods miss many true edges. They are for comparison, and do not weaken this one.";
const link = (item, text, className = "") =>
  element("button", { className: `link ${className}`, onclick: () => chooseFromPanel(item) }, text);
const skillLink = (skill) => link(skill, skill.name);
const ON_ROUTE = { edge: "an edge", "no carry-over": "results hardly go together", undecided: "too little data to judge" };
const MOST_LISTED = 12;
const cautions = (item) => item.cautions.map((text) => element("p", { className: "caution" }, text));

/** A list with an entry for each thing. A long one shows its start until more is asked for. */
function list(things, entry) {
  const rows = (some) => some.map((thing) => element("li", {}, ...entry(thing)));
  if (things.length <= MOST_LISTED + 1) return element("ul", {}, ...rows(things));
  const showRest = () => {
    const rest = rows(things.slice(MOST_LISTED));
    more.replaceWith(...rest);
    rest[0].querySelector("button").focus();
  };
  const more = element("li", {}, element("button", { className: "link more", onclick: showRest }, `Show all ${things.length}`));
  return element("ul", {}, ...rows(things.slice(0, MOST_LISTED)), more);
}

function searchPanel(matches) {
  const heading = matches.length === 1 ? "1 skill matches" : `${matches.length || "No"} skills match`;
  return [element("h2", {}, heading), list(matches, (skill) => [skillLink(skill)])];
}

function skillPanel(skill, { before, after, crowded }) {
  const group = (heading, className, reached, direct) => {
    const entry = (other) => {
      const edge = direct.find(({ from, to }) => from === other || to === other);
      const how = edge ? link(edge, `${edge.verdict}${edge.isLead ? ", only a lead" : ""}: why?`, "why") : element("span", { className: "muted" }, "indirectly");
      return [skillLink(other), " ", how];
    };
    const opposed = direct.map(({ from, to }) => (from === skill ? to : from)).filter((other) => !reached.has(other));
    const body = direct.length ? list([...opposed, ...reached], entry) : element("p", { className: "muted" }, "None known.");
    return [element("h3", { className }, heading), body];
  };
  return [
    element("h2", {}, skill.name),
    element("p", { className: "muted" }, skill.facts),
    ...cautions(skill),
    crowded ? element("p", {}, "It has so many links that only the direct ones are drawn.") : "",
    ...group("Its prerequisites", "before", before, skill.into),
    ...group("What it unlocks", "after", after, skill.outOf),
    ...onRoute("Students came from", skill.steps.filter(({ to }) => to === skill), "from"),
    ...onRoute("Students went on to", skill.steps.filter(({ from }) => from === skill), "to"),
    ...(skill.curve.length ? [element("h3", {}, "Wrong answers, with practice"), curveFigure(skill)] : []),
  ];
}

function onRoute(heading, links, end) {
  const entry = (step) => [skillLink(step[end]), " ", element("span", { className: "muted" }, ON_ROUTE[step.verdict] ?? step.verdict)];
  return links.length ? [element("h3", {}, heading), list(links, entry)] : [];
}

/** How the weaker and the stronger half in the prerequisite did on the skill, as two bars. */
function halves({ halves: scores, from, to }) {
  const bar = (who, score) => {
    const percent = `${Math.round(100 * score)}%`;
    const track = element("span", { className: "track" }, element("span", { style: `width: ${percent}` }));
    return element("div", {}, who, track, element("b", {}, percent));
  };
  const caption = `Mean score on “${to.name}”, by how students did on “${from.name}”:`;
  const note = element("p", { className: "muted" }, "Part of this gap is general ability.");
  const bars = [bar("Weaker half", scores[0]), bar("Stronger half", scores[1])];
  return element("figure", {}, element("figcaption", {}, caption), ...bars, note);
}

const fold = (heading, ...content) => element("details", {}, element("summary", {}, heading), ...content);

function edgePanel(edge) {
  const graded = edge.verdict === "required" ? "Required by the settings" : `The evidence is ${edge.verdict}`;
  const grade = edge.isMapped ? `Verdict: ${edge.verdict}` : graded;
  return [
    element("h2", {}, skillLink(edge.from), " → ", skillLink(edge.to)),
    edge.doubt ? element("p", { className: "caution" }, edge.doubt) : "",
    element("h3", {}, edge.confidence ? `${grade} (confidence ${edge.confidence})` : grade),
    element("p", {}, edge.meaning),
    edge.halves ? halves(edge) : "",
    edge.confidenceMeaning ? element("p", {}, edge.confidenceMeaning) : "",
    ...cautions(edge),
    element("h3", {}, "The figures"),
    list(edge.facts, (fact) => [fact]),
    edge.otherMethods ? fold("Other methods", element("p", {}, edge.otherMethods), element("p", { className: "muted" }, OTHER_METHODS)) : "",
  ];
}
