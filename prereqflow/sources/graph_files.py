"""The links of a graph that is saved as GraphML, node-link JSON, DOT, Mermaid or our own SVG."""

import html
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree import ElementTree

import networkx as nx

from prereqflow.errors import DataError
from prereqflow.sources.map_matching import Link
from prereqflow.sources.names import clean

_SVG = "{http://www.w3.org/2000/svg}"
_MERMAID_NODE = re.compile(
    r'\s*(\w+(?:[.-]\w+)*)\s*(?:[\[({]+"([^"]*)"[\])}]+|[\[({]+([^\[\](){}"]*)[\])}]+)?(?::::\w+)?\s*'
)
_MERMAID_ARROW = re.compile(r"(?:(?:--|==|-\.) [^>]*? )?(?:-{2,}|={2,}|-?\.+-)>\s*(?:\|[^|]*\|)?")
_MERMAID_ASIDE = re.compile(
    r"\s*($|%%|```|end\s*$|(flowchart|graph|subgraph|direction|classDef|class|style|linkStyle|click)( |$))"
)


def node_link(content: dict[str, Any], name: str) -> set[Link]:
    """NetworkX's JSON, as in graph.json. It called the edges `links` before version 3.6."""
    try:
        graph = nx.node_link_graph(content, directed=True, edges="links" if "links" in content else "edges")
    except (nx.NetworkXError, AttributeError, LookupError, TypeError, ValueError):
        raise DataError(f"{name} needs nodes with an id, and edges with a source and a target") from None
    return _graph_links(graph, name)


def _xml(text: str, name: str) -> set[Link]:
    if re.match(r"(?i)\s*<(!doctype )?html", text):
        raise DataError(f"{name} is a web page; for a report, give the graph.json beside it")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise DataError(f"{name} is cut off or damaged XML ({error}); export it again") from None
    if root.tag == f"{_SVG}svg":
        return _svg(root, name)
    if not root.tag.endswith("graphml"):
        raise DataError(f"{name} is XML, but not GraphML")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _graph_links(nx.parse_graphml(text.lstrip()), name)
    except (nx.NetworkXError, LookupError, ValueError) as error:
        raise DataError(f"{name} cannot be read as GraphML: {error}") from None


def _svg(root: ElementTree.Element, name: str) -> set[Link]:
    def titles(kind: str) -> list[str]:
        return [title.text or "" for title in root.iterfind(f".//{_SVG}g[@data-{kind}]/{_SVG}title")]

    if not (skills := set(titles("skill"))):
        raise DataError(f"{name} is a picture that prereqflow did not draw; give the file it was drawn from")
    links = set()
    for title in (title.rpartition(" (")[0] for title in titles("edge")):
        splits = [(title[: at.start()], title[at.end() + 1 :]) for at in re.finditer(" before(?= )", title)]
        if len(found := [link for link in splits if skills.issuperset(link)]) != 1:
            raise DataError(f'{name} does not say which skills "{title}" joins; give the graph as GraphML')
        links.add(found[0])
    return _labelled(links, {})


def _dot(text: str, name: str) -> set[Link]:
    import pygraphviz  # Slow to import, and seldom needed.

    try:
        graph = pygraphviz.AGraph(string=text)
    except ValueError:
        raise DataError(f"{name} is cut off or damaged DOT; export it again") from None
    if not graph.is_directed() or any(e.attr.get("dir") not in (None, "", "forward") for e in graph.edges()):
        raise _undirected(name)

    def label(node: Any) -> str:
        escapes = {"N": str(node), "n": " ", "l": " ", "r": " "}
        written = node.attr.get("label") or ""
        return html.unescape(re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), written))

    return _labelled(((str(a), str(b)) for a, b in graph.edges()), {str(n): label(n) for n in graph})


def _mermaid(text: str, name: str) -> set[Link]:
    """A flowchart of nodes and one-way arrows. Mermaid's own parser is JavaScript."""
    labels, links = {}, []
    body = re.sub(r"(?s)\A\s*(```.*?\n)?---\n.*?\n---", lambda front: "\n" * front[0].count("\n"), text)
    for number, line in enumerate(body.split("\n"), 1):
        statements = [] if "%%" in line.lstrip()[:2] else re.findall(r'(?:"[^"]*"|#\w+;|[^;])+', line)
        for statement in (one for one in statements if not _MERMAID_ASIDE.match(one)):
            before, nodes, at = list[str](), list[str](), 0
            while node := _MERMAID_NODE.match(statement, at):
                if label := node[2] or node[3]:
                    labels[node[1]] = _mermaid_label(label)
                nodes.append(node[1])
                links += [(earlier, node[1]) for earlier in before]
                if arrow := _MERMAID_ARROW.match(statement, node.end()):
                    before, nodes, at = nodes, [], arrow.end()
                elif statement.startswith("&", node.end()):
                    at = node.end() + 1
                else:
                    break
            if not node or node.end() < len(statement):
                raise DataError(f"line {number} of {name} is neither a node nor an arrow, as in a --> b")
    return _labelled(links, labels)


def _mermaid_label(label: str) -> str:
    def character(code: re.Match[str]) -> str:
        return html.unescape(f"&{'#' * code[1].isdigit()}{code[1]};")

    return re.sub(r"#(\w+);", character, re.sub(r"<br ?/?>", " ", label))


def _graph_links(graph: nx.Graph, name: str) -> set[Link]:
    """Editors number their nodes, and keep what a person typed as a label or a name."""
    if not graph.is_directed():
        raise _undirected(name)
    labels = {node: data.get("label") or data.get("name") for node, data in graph.nodes(data=True)}
    return _labelled(graph.edges(), labels)


def _labelled(links: Iterable[tuple[Any, Any]], labels: Mapping[Any, object]) -> set[Link]:
    return {(clean(str(labels.get(a) or a)), clean(str(labels.get(b) or b))) for a, b in links}


def _undirected(name: str) -> DataError:
    return DataError(f"{name} is not a directed graph; draw an arrow from each prerequisite to its skill")


READERS = {"xml": _xml, "dot": _dot, "mermaid": _mermaid}
