"""The graph that the Python interface returns: one that can also show itself."""

from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from prereqflow.render.drawing import draw_svg, drawing_key
from prereqflow.render.pages import render_loose_report
from prereqflow.render.templating import render
from prereqflow.render.terminal import find_skill, format_advice, format_pair
from prereqflow.results.advice import advise
from prereqflow.results.explain import summarise, summarise_all
from prereqflow.results.graph import Graph
from prereqflow.results.lookup import Lookup


class Text(str):
    """A string that a prompt or a notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, repr=False)
class ShownGraph(Graph):
    def explain(self, skill: str, other: str) -> Text:
        """Why two skills, in either order, are or are not an edge."""
        lookup = Lookup.of(self)
        return Text(format_pair(lookup, find_skill(skill, lookup, {}), find_skill(other, lookup, {})))

    def advise(self) -> Text:
        """What `prereqflow advise` prints."""
        return Text(format_advice(advise(self, Lookup.of(self))))

    def write_report(self, path: str | Path, title: str = "Prerequisites") -> Path:
        """Write the report, one HTML file that names no student, and return its path."""
        path = Path(path).expanduser()
        path.write_text(render_loose_report(self, title), encoding="utf-8")
        return path

    def __repr__(self) -> str:
        return f"<prereqflow.Graph: {summarise(self)}>"

    def _repr_html_(self) -> str:
        sentences = [*summarise_all(self), *self.warnings]
        lookup = Lookup.of(self)
        return render(
            "notebook.html", sentences=sentences, drawing=Markup(draw_svg(lookup)), key=drawing_key(lookup)
        )
