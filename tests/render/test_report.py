"""The report in a real browser."""

from dataclasses import replace
from itertools import pairwise, permutations

import networkx as nx
import pytest

import prereqflow
from prereqflow.results.graph import Finding, empty_table
from prereqflow.results.manifest import Check
from prereqflow.store import published
from prereqflow.store.publish import publish
from tests.graphs import complete_graph, random_graph, with_edge, with_pair, with_required
from tests.published import invented_draft, tutor_graph

# Skills whose label spills over its box.
OVERFLOWING = """() => [...document.querySelectorAll(".skill")].filter(
  (skill) => skill.getBBox().width > skill.querySelector("rect").getBBox().width + 0.5
).length"""
# The middle of an edge, in the window.
MIDDLE = """(path) => {
  path.scrollIntoView({ block: "center" });
  const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""


@pytest.fixture(scope="module")
def unmapped(algebra, tmp_path_factory):
    graph = replace(prereqflow.open(algebra).graph(term="fall"), course_map=empty_table("course_map"))
    return graph.write_report(tmp_path_factory.mktemp("unmapped") / "report.html")


@pytest.fixture
def page(unmapped, visit):
    return visit(unmapped)


@pytest.fixture
def report_of(tmp_path, visit):
    def opened(graph, **changed):
        publish(tmp_path, replace(invented_draft(graph), **changed))
        return visit(published.find(tmp_path).folder / "report.html")

    return opened


def names(page, selector):
    return sorted(page.locator(f"{selector} > title").all_text_contents())


def edge(page, title):
    return page.locator(".edge", has_text=title).locator("path").first


def test_choosing_a_skill_marks_what_comes_before_and_after(page):
    page.locator(".skill", has_text="Combine like terms").click()
    assert names(page, ".skill.before") == ["Add integers"]
    assert names(page, ".skill.after") == ["Solve for x"]
    assert names(page, ".skill.faded") == ["Distribute", "Plot a line"]
    page.locator("#details").get_by_role("button", name="Solve for x").click()
    assert names(page, ".skill.before") == ["Add integers", "Combine like terms", "Distribute"]
    page.keyboard.press("Escape")
    assert names(page, ".faded") == []
    assert page.is_visible("#guide")


def test_choosing_an_edge_explains_it(page):
    page.mouse.click(*edge(page, "Add integers before Combine").evaluate(MIDDLE))
    text = page.inner_text("#details")
    assert "The evidence is strong (confidence 97%)" in text
    assert "about 3% lack “Add integers”" in text
    assert "against the teaching order" in text


def test_strong_edges_are_solid_and_suggestive_ones_dashed(page):
    assert edge(page, "Combine like terms before Solve").get_attribute("stroke-dasharray") == "none"
    assert edge(page, "Distribute before Solve").get_attribute("stroke-dasharray") == "7 5"


def test_an_unsure_edge_is_drawn_and_worded_as_a_lead(report_of):
    page = report_of(with_edge(complete_graph(["ab", "bc"]), "b", "c", confidence=0.52))
    sure, unsure = (
        edge(page, x).evaluate("(x) => parseFloat(getComputedStyle(x).strokeWidth)")
        for x in ("a before", "b before")
    )
    assert unsure <= sure / 2
    assert "For 1 of them, confidence is under 70%: only a lead." in page.inner_text("#opening")
    page.mouse.click(*edge(page, "b before").evaluate(MIDDLE))
    assert "only a lead" in page.inner_text("#details")


def test_a_drag_starts_beside_the_drawing_and_goes_on_past_its_frame(report_of):
    page = report_of(complete_graph(pairwise("abcdefghijklmnopqrst")))
    page.locator("#explorer").scroll_into_view_if_needed()
    frame = page.locator("#drawing").bounding_box()
    assert page.locator("#drawing svg").bounding_box()["y"] > frame["y"] + 20
    page.mouse.move(frame["x"] + 400, frame["y"] + 10)
    page.mouse.down()
    page.mouse.move(frame["x"] + 100, frame["y"] - 30, steps=3)
    page.mouse.up()
    assert page.evaluate("document.getElementById('drawing').scrollLeft") == pytest.approx(300, abs=2)


def test_the_keyboard_reaches_a_skill_and_its_edge(page):
    page.focus("#drawing")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#details h2") == "Combine like terms"
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.text_content("#details h2") == "Add integers → Combine like terms"


def test_search_marks_skills_and_filters_the_tables(page):
    page.fill("#search", "X SOLVE")
    assert names(page, ".match") == ["Solve for x"]
    page.click("#show-table")
    assert page.locator("#edge-table tbody tr:visible").count() == 2
    page.get_by_role("button", name="suggestive").click()
    assert "only because it is harder" in page.inner_text("#details")


def test_zoom(page):
    def width():
        return page.locator("#drawing svg").bounding_box()["width"]

    fitted = width()
    page.click("#zoom-in")
    assert width() > fitted * 1.2
    page.click("#zoom-fit")
    assert width() == pytest.approx(fitted)


def test_the_sections_below_the_drawing(algebra, visit):
    page = visit(published.find(algebra, term="fall").folder / "report.html")
    assert "Distribute\tSolve for x\tadded\tnear the threshold" in page.inner_text("#changes")
    headings = page.locator("#course-map h3").all_inner_texts()
    assert headings == [
        "Confirmed 1",
        "Contradicted 1",
        "No sign 0",
        "Not testable 1",
        "Missing from the map 1",
    ]
    assert "Left out: no skill\t7" in page.inner_text("#rows")
    assert "Plot a line" in page.inner_text("#thin")


def test_the_heat_map_reads_out_each_pair(report_of):
    graph = with_pair(complete_graph([], "abc"), "a", "c", correlation=-0.42)
    page = report_of(with_pair(graph, "b", "c", correlation=None, verdict="too little data"))
    readings = set()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.press("#heat", key)
        pair, reading = page.inner_text("#heat-readout").split(": ", 1)
        readings.add(("".join(sorted(pair.split(" and "))), reading))
    assert readings == {
        ("ab", "correlation 0.10. Verdict: no evidence."),
        ("ac", "correlation -0.42. Verdict: no evidence."),
        ("bc", "no figure. Verdict: too little data."),
    }


def test_an_empty_graph_says_why_and_shows_its_warnings(report_of):
    graph = replace(complete_graph([], "ab"), finding=Finding.TOO_THIN, warnings=("The fit stopped early.",))
    check = Check(
        suite="size", name="density", severity="warning", passed=False, observed=0.01, advice="Add more."
    )
    page = report_of(graph, checks=[check])
    assert "cannot tell" in page.inner_text("header")
    assert "The fit stopped early." in page.inner_text("header")
    assert "Not met: density (observed: 0.01).\nAdvice: Add more." in page.inner_text("#checks")
    page.locator(".skill").first.click()
    assert page.inner_text("#details").count("None known.") == 2


def test_a_required_edge_is_never_called_evidence(report_of):
    page = report_of(with_required(complete_graph([("a", "b")]), "a", "b"))
    page.mouse.click(*edge(page, "a before b").evaluate(MIDDLE))
    text = page.inner_text("#details")
    assert "Required by the settings" in text
    assert "The evidence is" not in text and "confidence" not in text


def test_200_long_names_stay_legible(report_of):
    words = [
        "Remove a negative coefficient ",
        "WRITE THE AREA ",
        "分数の引き算",
        "Умножение дробей ",
        "x_" * 9,
    ]
    graph = random_graph(0, 200, 0.012, lambda number: f"{words[number % 5] * (number % 7)} #{number}.")
    dag = graph.to_networkx()
    page = report_of(graph)
    assert page.evaluate(OVERFLOWING) == 0
    assert page.locator(".skill text").first.bounding_box()["height"] >= 11

    skill = max(dag, key=lambda name: len(nx.ancestors(dag, name)))
    related = nx.ancestors(dag, skill) | nx.descendants(dag, skill) | {skill}
    whole = page.locator("#drawing svg").get_attribute("viewBox")
    page.fill("#search", skill)
    page.press("#search", "Enter")
    assert {skill, *nx.all_neighbors(dag, skill)} <= set(names(page, "#gathered .skill")) <= related
    assert page.locator("#gathered").bounding_box() == page.locator("#drawing").bounding_box()
    page.keyboard.press("Escape")
    assert page.locator(".skill:visible").count() == 200 and page.is_hidden("#gathered")
    assert page.locator("#drawing svg").get_attribute("viewBox") == whole


def test_a_crowded_skill_shows_its_direct_edges(report_of):
    graph = random_graph(0, 40, 0.5)
    dag = graph.to_networkx()
    last = list(nx.topological_sort(dag))[-1]
    page = report_of(graph)
    page.fill("#search", last)
    page.press("#search", "Enter")
    assert page.locator(".edge.lit").count() == dag.degree(last)
    assert "only the direct ones are drawn" in page.inner_text("#details")
    page.get_by_role("button", name=f"Show all {len(nx.ancestors(dag, last))}").click()
    assert page.locator("#details h3.before + ul li").count() == len(nx.ancestors(dag, last))


def test_the_keyboard_stays_in_a_large_drawing_as_skills_are_gathered(report_of):
    page = report_of(tutor_graph(120))
    focused = "document.activeElement.ariaLabel"
    page.focus("#drawing")
    page.keyboard.press("Tab")
    first = page.evaluate(focused)
    page.keyboard.press("Enter")
    assert page.locator("#gathered .chosen:focus").count() == 1
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert page.inner_text("#details h2") == page.evaluate(focused) != first
    assert page.locator('.skill[tabindex="0"]').count() == 1
    page.keyboard.press("Escape")
    assert page.locator('#drawing .skill[tabindex="0"]:focus').count() == 1


def test_a_large_heat_map_colours_each_pair_as_it_reads(report_of):
    graph = tutor_graph(30)
    page = report_of(graph)
    correlations = {
        frozenset(row[:2]): row[2] for row in graph.pairs[["skill_a", "skill_b", "correlation"]].values
    }
    order = page.locator("#heat-rows div").all_text_contents()
    pixels = page.evaluate(
        "[...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 30, 30).data]"
    )
    for (row, a), (column, b) in permutations(enumerate(order), 2):
        red = 255 - (255 - 23) * correlations[frozenset((a, b))]
        assert pixels[4 * (30 * row + column)] == pytest.approx(red, abs=2)
