"""Whatever a skill, course or term is called, its name stays text in every output."""

import csv
import io
import json
import re
from itertools import pairwise
from xml.etree import ElementTree

import networkx as nx
import pyarrow as pa
import pygraphviz
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.render.tables import to_csv
from prereqflow.store import published
from prereqflow.text import printable
from tests.graphs import CONTROL_NAME, HOSTILE_NAMES, complete_graph, with_skill
from tests.published import publish_graph

SKILLS = [*HOSTILE_NAMES, CONTROL_NAME]
SHOWN = sorted([*HOSTILE_NAMES, r"red\x1b[31m\x07\x9b\u202eline\rbreak"])
COURSE, TERM = HOSTILE_NAMES[0], f"={CONTROL_NAME}"
CHOICE = (f"--course={COURSE}", f"--term={TERM}")
OTHER_COURSES = [*HOSTILE_NAMES[1:], "Algebra", "algebra", "al*"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("names")
    publish_graph(out, complete_graph([], SKILLS[1:]), COURSE, TERM)
    graph = with_skill(complete_graph(pairwise(SKILLS)), SKILLS[1], well_measured=False)
    publish_graph(out, graph, COURSE, TERM, reference=pairwise(reversed(SKILLS)))
    for name in OTHER_COURSES:
        publish_graph(out, complete_graph([(name, "last")]), name, name)
    return out


def svg_texts(svg, path):
    return sorted(element.text for element in ElementTree.fromstring(svg).iterfind(path.format(SVG)))


def test_macros_find_each_course_and_no_other(out, catalog):
    with catalog(out) as connection:
        for name in OTHER_COURSES:
            found = connection.execute("from prerequisites_of($1, $1, 'last')", [name]).fetchall()
            assert found == [(name, 1)]


@pytest.mark.parametrize(
    "words",
    [
        ["show", *CHOICE],
        ["show", *CHOICE, "--map"],
        ["show", *CHOICE, SKILLS[0]],
        ["show", *CHOICE, SKILLS[0], SKILLS[-1]],
        ["diff", *CHOICE],
        ["query", "from skills"],
    ],
)
def test_the_terminal_gets_names_whole_and_no_control_character(out, command, words):
    text = command(out, *words)
    assert all(name in text for name in SHOWN)
    assert text.replace("\n", "").isprintable()


def test_json_holds_the_exact_names(out, command):
    text = command(out, "query", "select distinct skill from skills", "--format", "json")
    assert {row["skill"] for row in json.loads(text)} >= set(SKILLS)
    assert text.replace("\n", "").isprintable()


def test_csv_starts_no_formula_and_tells_excel_its_encoding(out, command, tmp_path):
    command(out, "export", *CHOICE, "--table", "skills", "--to", tmp_path / "skills.CSV")
    text = (tmp_path / "skills.CSV").read_text(encoding="utf-8")
    assert text.startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert {row["skill"] for row in rows} == set(SHOWN) - {"=1+1", "@SUM(A1)"} | {"'=1+1", "'@SUM(A1)"}
    assert all(row["term"].startswith("'=") for row in rows)


@given(st.text(alphabet='=+-@ \t\r\n",a\uff1d', min_size=1))
def test_any_text_is_one_cell_and_no_formula(text):
    written = to_csv(pa.table({text: [text]}))
    (header,), (cell,) = csv.reader(io.StringIO(written))
    assert header == cell
    assert cell.removeprefix("'") == printable(text, keep="\t\n")
    assert not cell.lstrip().startswith(tuple("=+-@\uff1d"))


def test_graphml(out, command):
    assert sorted(nx.parse_graphml(command(out, "export", *CHOICE, "--format", "graphml"))) == SHOWN


def test_dot_as_graphviz_draws_it(out, command):
    dot = pygraphviz.AGraph(string=command(out, "export", *CHOICE, "--format", "dot"))
    assert svg_texts(dot.draw(format="svg", prog="dot"), ".//{0}text") == SHOWN


def test_mermaid(out, command):
    text = command(out, "export", *CHOICE, "--format", "mermaid")
    assert "direction TB" not in text
    labels = re.findall(r'^    s\d+\["([^"<>&`$%{}\[\]\\]*)"\]$', text, re.MULTILINE)
    assert sorted(re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels) == SHOWN


def test_svg(out, command):
    svg = command(out, "export", *CHOICE, "--format", "svg")
    assert svg_texts(svg, ".//{0}g[@class='skill']/{0}title") == SHOWN


def test_the_report(out, visit):
    page = visit(published.find(out, COURSE, TERM).folder / "report.html")
    assert page.locator("h1").text_content() == f"{COURSE} {printable(TERM)}"
    for name in SHOWN:
        page.fill("#search", name)
        page.press("#search", "Enter")
        assert page.locator("#details h2").text_content() == name
    page.locator("#details .why").first.click()
    page.press("#heat", "ArrowDown")
    assert page.locator("img").count() == 0
    assert page.locator("script:not([src*='current.js'])").count() == 2
    assert page.evaluate("window.attacked") is None


def test_the_index_links_to_each_report(out, visit):
    page = visit(out / "index.html")
    assert sorted(page.locator("td:first-child").all_text_contents()) == sorted([COURSE, *OTHER_COURSES])
    targets = [out / link.get_attribute("href") for link in page.locator("a").all()]
    assert len({str(path).lower() for path in targets if path.is_file()}) == len(OTHER_COURSES) + 1
    page.fill("#search", "../")
    page.get_by_role("link", name="lasting link").click()
    page.wait_for_url("**/report.html")
    assert page.locator("h1").text_content() == "../../up ../../up"
