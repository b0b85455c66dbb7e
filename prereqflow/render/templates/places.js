// A version never changes, so it learns of newer ones and of other terms from a list beside the index.
// A copy that lies anywhere else asks for nothing.
const { course, term, version, root, isThin } = data.place;

function showPlaces(listed) {
  const graphs = listed.filter((entry) => entry.course === course);
  const address = (entry) => `${root}index.html?${entry.query}`;
  for (const entry of graphs) {
    const link = element("a", { href: address(entry) }, entry.term ?? "All terms");
    if (entry.term === term) link.ariaCurrent = "page";
    byId("versions").before(link);
  }
  const [current, whole] = [term, null].map((wanted) => graphs.find((entry) => entry.term === wanted));
  if (current?.version !== version) {
    const link = current && element("a", { href: address(current) }, `Open version ${current.version}, the current one`);
    byId("superseded").append(...(link ? [`Version ${version} has been replaced. `, link, "."] : ["This graph has been retired."]));
    byId("superseded").hidden = false;
    document.documentElement.classList.add("superseded");
  }
  if (current) Object.assign(byId("lasting"), { href: address(current), hidden: false });
  // The graph over all terms of a course with one term holds the same students.
  if (isThin && whole && term !== null && graphs.length > 2) {
    byId("thin-term").querySelector("a").href = address(whole);
    byId("thin-term").hidden = false;
  }
  keepChoiceInLinks();
}

/** Another term or version opens with the same skill or link chosen, however its link is followed or copied. */
function keepChoiceInLinks() {
  for (const link of document.querySelectorAll(":is(#places, #superseded, #thin-term) a[href]:not(#all-courses)")) {
    link.hash = new URLSearchParams(location.hash.slice(1)).has("skill") ? location.hash : "";
  }
}
for (const event of ["popstate", "choice"]) addEventListener(event, keepChoiceInLinks);

const folders = term === null ? "courses/[^/]+" : "graphs/[^/]+/[^/]+";
if (new RegExp(`/${folders}/v0*${version}/report\\.html$`).test(location.pathname)) {
  window.prereqflowListed = showPlaces;
  document.head.append(element("script", { src: `${root}current.js?${Date.now()}` }));
} else {
  byId("places").hidden = true;
  byId("copy").hidden = false;
}
