"""Where each skill and edge of a drawing goes. Graphviz places them, in layers from left to right."""

import re
import textwrap
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, sqrt

import networkx as nx
import pygraphviz
from rich.cells import cell_len

from prereqflow.results.lookup import Link
from prereqflow.text import printable

LINE_HEIGHT = 17
_MARGIN, _PADDING, _GAP, _ARROW, _CAPTION = 24, 10, 18, 9, 52
_ARCH = 30  # its curve rises three quarters as high, which the margin must hold
_LAYER_GAPS = 60, 170  # the least and the most
_NARROW_CELLS, _LINE_CELLS, _MOST_LINES = 17, 26, 4
_BREAKS = re.compile(r"( |(?<=\w[_-]))")
_POINTS_PER_INCH = 72
# Graphviz's time grows faster than the square of the layers that all the edges cross.
_MOST_LAYERS_CROSSED = 3000
_SKELETON_PARENTS = 2
# Graphviz keeps its state in globals, and course terms are published side by side.
_GRAPHVIZ = threading.Lock()

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    """A skill's label and the centre of its box, in pixels from the top left."""

    x: float
    y: float
    height: float
    lines: list[str]


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    box_width: float
    boxes: dict[str, Box]  # prerequisites before the skills that need them
    curves: dict[Link, str]  # SVG path data, stopping short of the box to leave room for an arrowhead
    caption: Point | None  # above the skills without an edge, when other skills have one


def lay_out(skills: list[str], links: list[Link], backward: Iterable[Link] = ()) -> Layout:
    """Place a DAG, with an arch for each link that runs against it. Skills without a link go below it."""
    labels = _labels(skills)
    heights = {skill: len(lines) * LINE_HEIGHT + 18 for skill, lines in labels.items()}
    box_width = max([80, *(_width(line) for lines in labels.values() for line in lines)]) + 2 * _PADDING
    centres, curves, (width, height) = _place_linked(links, box_width, heights) if links else ({}, {}, (0, 0))

    for a, b in backward:
        (x1, y1), (x2, y2) = ((centres[end][0], centres[end][1] - heights[end] / 2) for end in (a, b))
        top = min(y1, y2) - _ARCH
        curves[a, b] = _curve([(x1, y1), (x1, top), (x2, top), (x2, y2 - _ARROW)])

    loose = [skill for skill in skills if skill not in centres]
    caption = (_MARGIN, height + _MARGIN + _CAPTION - _GAP) if links and loose else None
    top = height + _CAPTION if caption else height
    pitch = box_width + _GAP
    columns = max(int(width // pitch), min(ceil(sqrt(len(loose))), int(1000 // pitch)), 1)
    for start in range(0, len(loose), columns):
        row = loose[start : start + columns]
        tallest = max(heights[skill] for skill in row)
        for column, skill in enumerate(row):
            centres[skill] = (_MARGIN + column * pitch + box_width / 2, _MARGIN + top + tallest / 2)
            heights[skill] = tallest
        width, height = max(width, len(row) * pitch - _GAP), top + tallest
        top = height + _GAP

    boxes = {
        skill: Box(round(x), round(y), heights[skill], labels[skill]) for skill, (x, y) in centres.items()
    }
    return Layout(ceil(width) + 2 * _MARGIN, ceil(height) + 2 * _MARGIN, box_width, boxes, curves, caption)


def _place_linked(
    links: list[Link], box_width: float, heights: dict[str, int]
) -> tuple[dict[str, Point], dict[Link, str], Point]:
    """The centres and curves of the skills that have an edge, and the size that they take."""
    dag = nx.DiGraph(sorted(links))
    layers = {skill: depth for depth, layer in enumerate(nx.topological_generations(dag)) for skill in layer}
    routed = links
    if sum(layers[b] - layers[a] for a, b in links) > _MOST_LAYERS_CROSSED:
        # A few edges from the layer before hold each skill in its own. The others get plain curves.
        parents = {b: [a for a in dag.predecessors(b) if layers[a] == layers[b] - 1] for b in dag}
        routed = [(a, b) for b in dag for a in parents[b][:_SKELETON_PARENTS]]

    # Edges run up and down between the layers, so more edges need more room there.
    layer_gap = min(max(len(links), _LAYER_GAPS[0]), _LAYER_GAPS[1])
    # Graphviz sees numbers and sizes only, so neither names nor installed fonts can affect it.
    ids = {skill: str(number) for number, skill in enumerate(layers)}
    with _GRAPHVIZ:
        dot = pygraphviz.AGraph(
            directed=True, rankdir="LR", nodesep=_inches(_GAP), ranksep=_inches(layer_gap)
        )
        dot.node_attr.update(shape="box", label="", fixedsize="true", width=_inches(box_width))
        dot.edge_attr.update(tailport="e", headport="w", arrowsize=_ARROW / 10)
        for skill, node in ids.items():
            dot.add_node(node, height=_inches(heights[skill]))
        dot.add_edges_from((ids[a], ids[b]) for a, b in sorted(routed))
        dot.layout("dot")
        left, bottom, right, top = map(float, dot.graph_attr["bb"].split(","))
        places = {skill: dot.get_node(node).attr["pos"] for skill, node in ids.items()}
        splines = {(a, b): dot.get_edge(ids[a], ids[b]).attr["pos"] for a, b in routed}
        dot.close()

    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return x - left + _MARGIN, top - y + _MARGIN

    centres = {skill: point(place) for skill, place in places.items()}
    curves = {}
    for a, b in links:
        if spline := splines.get((a, b)):
            # The first entry is the arrowhead's tip.
            curves[a, b] = _curve([point(text) for text in spline.split()[1:]])
        else:
            (x1, y1), (x2, y2) = centres[a], centres[b]
            x1, x2 = x1 + box_width / 2, x2 - box_width / 2 - _ARROW
            curves[a, b] = _curve([(x1, y1), ((x1 + x2) / 2, y1), ((x1 + x2) / 2, y2), (x2, y2)])
    return centres, curves, (right - left, top - bottom)


def _curve(points: list[Point]) -> str:
    start, *rest = (f"{x:.0f},{y:.0f}" for x, y in points)
    return f"M{start}C{' '.join(rest)}"


def _inches(points: float) -> float:
    return points / _POINTS_PER_INCH


def _labels(skills: list[str]) -> dict[str, list[str]]:
    """A few short lines a skill. A long name loses its middle, unless that is what sets it apart."""
    # Narrow boxes let more layers fit the window.
    cells = _NARROW_CELLS if all(len(_wrap(skill, _NARROW_CELLS)) <= 2 for skill in skills) else _LINE_CELLS
    whole = {skill: _wrap(skill, cells) for skill in skills}
    short = {skill: _shorten(lines) for skill, lines in whole.items()}
    uses = Counter(map(tuple, short.values()))
    return {skill: lines if uses[tuple(lines)] == 1 else whole[skill] for skill, lines in short.items()}


def _wrap(name: str, cells: int) -> list[str]:
    text = " ".join(printable(name).split())
    cells_a_character = max(cell_len(text) / max(len(text), 1), 1)
    wrapper = textwrap.TextWrapper(round(cells / cells_a_character))
    wrapper.wordsep_re = _BREAKS
    return wrapper.wrap(text) or [""]


def _shorten(lines: list[str]) -> list[str]:
    half = _MOST_LINES // 2
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[: half - 1], f"{lines[half - 1]} …", *lines[-half:]]


def _width(line: str) -> int:
    """A generous guess at a line's width in 13-pixel type: the reader's fonts are unknown."""
    return ceil(sum(_character_width(character) for character in line))


def _character_width(character: str) -> float:
    if cell_len(character) == 2 or character in "MWmw@%…":
        return 13
    if character in " .,:;'!|()[]ijlftrI":
        return 4.5
    return 9.5 if character.isupper() or not character.isascii() else 7.5
