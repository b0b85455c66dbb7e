// The choice is kept in the address, as #skill=A or #prerequisite=A&skill=B, so it survives reload and Back.
function addressOf(item) {
  const names = isEdge(item) ? { prerequisite: item.from.name, skill: item.to.name } : { skill: item.name };
  return `#${new URLSearchParams(names)}`;
}

function remember(item) {
  const hash = item ? addressOf(item) : "";
  if (hash !== location.hash) history.pushState(null, "", hash || location.href.split("#")[0]);
  dispatchEvent(new Event("choice"));
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [name, prerequisite] = [asked.get("skill"), asked.get("prerequisite")];
  if (name === null && location.hash) return unfoldSection();
  const skill = skills.find((each) => each.name === name);
  const edge = skill?.into.find(({ from }) => from.name === prerequisite);
  // A link that this version lacks leaves its skill chosen.
  if (skill || chosen) show(edge ?? skill ?? null);
  if (name === null || edge || (skill && prerequisite === null)) return;
  const lacking = skill ? `link from “${prerequisite}” to “${name}”` : `skill “${name}”`;
  Object.assign(byId("unknown"), { textContent: `This graph has no ${lacking}.`, hidden: false });
  bringIntoView();
}

/** A thing to do leads to a section, whose rows are its evidence. */
function unfoldSection() {
  for (const fold of byId(location.hash.slice(1))?.querySelectorAll("details") ?? []) fold.open = true;
}

addEventListener("popstate", followAddress);
// A link to the address that is already shown changes no history.
addEventListener("click", ({ target }) => target.closest("a[href^='#']")?.hash === location.hash && followAddress());
followAddress();
