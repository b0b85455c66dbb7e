"""A teacher alone with the report, at a desk and on a phone."""

import re
import shutil
from dataclasses import replace

import networkx as nx
import pytest
from playwright.sync_api import expect

from prereqflow.results.graph import Finding
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.store import published
from prereqflow.store.decisions import Hold
from prereqflow.store.publish import set_hold
from tests.graphs import HOSTILE_NAMES, advised_graph, complete_graph, random_graph, with_required
from tests.published import frame, publish_graph

WINDOWS = {
    "desktop": {"viewport": {"width": 1366, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 667}, "has_touch": True},
}
COURSE = "algebra & more?"
# Of the skills named, those that lie whole inside the drawing's frame.
IN_FRAME = """(names) => {
  const frame = document.querySelector("#gathered:not([hidden])") ?? document.getElementById("drawing");
  const view = frame.getBoundingClientRect();
  return names.filter((name) => [...frame.querySelectorAll(".skill")].some((node) => {
    const box = node.querySelector("rect").getBoundingClientRect();
    return node.querySelector("title").textContent === name
      && box.left >= view.left && box.right <= view.right && box.top >= view.top && box.bottom <= view.bottom;
  }));
}"""


@pytest.fixture(params=WINDOWS)
def window(request):
    return WINDOWS[request.param]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    advised = advised_graph()
    empty = replace(complete_graph([], "abcde"), finding=Finding.TOO_THIN, route=advised.route.iloc[[0, 2]])
    failed = replace(
        with_required(complete_graph(["ab"]), "a", "b"), check=advised.check | {"result": "failed"}
    )
    publish_graph(out, complete_graph(["ab"], "cde"), COURSE)
    publish_graph(out, advised, COURSE)
    publish_graph(out, replace(empty, skills=empty.skills.assign(well_measured=False)), COURSE, "spring")
    publish_graph(out, advised, COURSE, ALL_TERMS, students=200)
    publish_graph(out, failed, "failed")
    publish_graph(out, complete_graph([HOSTILE_NAMES[:2]], HOSTILE_NAMES), "names")
    for seed in range(2):
        publish_graph(out, random_graph(seed, 40, 0.06), "large")
    publish_graph(out, advised, "mapped", reference=["ca", "de", "bc", "ae"])
    publish_graph(out, complete_graph(["ab", "cd"], "ef"), "changed")
    publish_graph(out, complete_graph(["ba", "ef"], "cd"), "changed")
    publish_graph(out, advised, "retired")
    set_hold(out, "retired", "fall", Hold.RETIRED)
    for term, scores in {"fall": 0.8, "spring": [0.8, 0.3, 0.78]}.items():
        graph = complete_graph([], "abc")
        curves = [
            {"skill": "b", "opportunity": n, "students": 100 // n, "error_rate": 0.8 / n, "fitted": 0.8 / n}
            for n in (1, 2, 3)
        ]
        graph = replace(graph, skills=graph.skills.assign(mean_score=scores), curves=frame("curves", curves))
        publish_graph(out, graph, "class", term)
    for term in ("fall", ALL_TERMS):
        publish_graph(out, empty, "one term", term, students=45)
    return out


@pytest.fixture
def report(out, visit):
    return lambda course=COURSE, term="fall", version=None: visit(
        published.find(out, course, term, version).folder / "report.html"
    )


def skill(page, name):
    return page.get_by_role("button", name=name, exact=True).and_(page.locator(".skill"))


def heading(page):
    return page.locator("#details h2")


def test_it_opens_with_three_things_to_do_and_their_evidence(report, out, command):
    page = report()
    items = page.locator("#to-do li")
    assert items.count() == 3
    expect(items.last).to_be_in_viewport(ratio=1)
    printed = " ".join(command(out, "advise", "--course", COURSE, "--term", "fall").split())
    assert all(f"{number}. {text}" in printed for number, text in enumerate(items.all_inner_texts(), 1))
    page.get_by_role("link", name="Teach “a” before “b”.").click()
    expect(page.locator("#advice-order tbody tr")).to_be_in_viewport()
    page.locator("#advice-tags summary").click()
    expect(page.locator("#advice-tags tbody td").last).to_be_in_viewport(ratio=1)
    page.locator("#advice-bottleneck summary").click()
    page.locator("#advice-bottleneck").get_by_role("link", name="b", exact=True).click()
    expect(heading(page)).to_have_text("b")
    expect(heading(page)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_superseded_report_says_so_and_leads_on_with_the_choice(report):
    page = report(version=1)
    expect(page.locator("#superseded")).to_contain_text("Version 1 has been replaced")
    skill(page, "b").click()
    page.locator("#superseded a").click()
    page.wait_for_url("**/v0002/report.html#skill=b")
    expect(heading(page)).to_have_text("b")
    expect(page.locator("#places > a")).to_have_text(["All courses", "All terms", "fall", "spring"])
    assert page.get_attribute("#lasting", "href").endswith(
        "index.html?course=algebra+%26+more%3F&term=fall#skill=b"
    )
    page.get_by_text("Earlier versions").click()
    page.get_by_role("link", name="Version 1").click()
    page.wait_for_url("**/v0001/report.html#skill=b")
    expect(heading(page)).to_be_in_viewport()
    expect(page.locator("#superseded")).to_be_in_viewport(ratio=1)
    page.go_back()
    assert page.is_hidden("#superseded")
    page.get_by_role("link", name="spring").click()
    expect(page.locator("h1 .term")).to_have_text("spring")
    expect(heading(page)).to_have_text("b")
    page.get_by_role("link", name="All courses").click()
    expect(page.locator("h1")).to_have_text("Prerequisite graphs")


def test_a_mailed_copy_asks_for_nothing_and_shows_no_dead_link(out, tmp_path, visit):
    shutil.copy(published.find(out, COURSE, "fall").folder / "report.html", tmp_path)
    page = visit(tmp_path / "report.html")
    assert page.locator("script[src]").count() == 0
    assert page.is_hidden("#places") and page.is_visible("#copy")


def test_the_index_gives_lasting_links_and_answers_a_vain_search(out, visit):
    page = visit(out / "index.html")
    page.fill("#search", "geometry")
    expect(page.locator("#no-match")).to_contain_text("No course or term matches")
    for query, title in {
        "course=algebra+%26+more%3F": "all terms",
        "course=large": "fall",
        "course=algebra+%26+more%3F&term=spring": "spring",
    }.items():
        page.goto(f"{(out / 'index.html').as_uri()}?{query}", wait_until="commit")
        expect(page.locator("h1 .term")).to_have_text(title)
    page.goto(f"{(out / 'index.html').as_uri()}?course=large&term=never")
    expect(page.locator("#no-match")).to_contain_text("is not published")


def test_a_choice_survives_reload_and_back(report):
    page, (first, second) = report("names"), HOSTILE_NAMES[:2]
    skill(page, second).click()
    page.get_by_role("button", name="strong: why?").click()
    page.reload()
    expect(heading(page)).to_have_text(f"{first} → {second}")
    page.go_back()
    expect(heading(page)).to_have_text(second)
    page.go_back()
    expect(page.locator("#guide")).to_be_visible()


def test_why_draws_the_evidence_explains_confidence_and_leaves_out_silent_methods(report):
    page = report()
    skill(page, "a").click()
    page.get_by_role("button", name="strong: why?").click()
    weak, strong = (bar.bounding_box()["width"] for bar in page.locator("figure .track span").all())
    assert weak / strong == pytest.approx(0.31 / 0.78, abs=0.02)
    text = page.inner_text("#details")
    assert "Confidence is the chance" in text and "CSPS" not in text
    assert page.locator("#details summary").count() == 0


def test_an_empty_graph_leads_with_the_cause_the_next_step_and_the_route(report):
    page = report(term="spring")
    text = page.inner_text("#opening")
    assert "For 5 of 5 skills" in text and "Give each student more" in text and "--reference" in text
    assert page.locator(".lead-in").count() == 2
    page.locator("#thin-term a").click()
    expect(page.locator("h1 .term")).to_have_text("all terms")
    assert page.is_hidden("#thin-term")


def test_the_route_lies_behind_the_edges_and_never_doubles_one(report):
    page = report()
    assert page.locator(".lead-in title").all_text_contents() == ["Students went from d to e"]
    assert page.locator("svg .lead-in, svg .edge").first.get_attribute("class") == "lead-in"
    skill(page, "e").click()
    assert "results hardly go together" in page.inner_text("#details")


def test_every_change_is_shown_and_each_cause_has_a_key(report):
    page = report("large")
    assert page.locator("#changes tbody tr").count() > 30
    assert page.locator("#changes .card").evaluate(
        "(card) => card.scrollHeight <= card.clientHeight && card.scrollWidth <= card.clientWidth"
    )
    assert set(page.locator("#changes .status").all_inner_texts()) == set(
        page.locator("#changes dt").all_inner_texts()
    )


def test_the_answer_to_a_tap_or_a_search_is_on_the_screen(report, window):
    page = report()
    target = skill(page, "a")
    target.tap() if "has_touch" in window else target.click()
    expect(heading(page)).to_be_in_viewport(ratio=1)
    page.fill("#search", "c")
    expect(heading(page)).to_have_text("1 skill matches")
    # A phone's keyboard covers the lower half.
    assert 0 < heading(page).bounding_box()["y"] < window["viewport"]["height"] / 2


def test_a_choice_ends_the_search(report):
    page = report()
    page.fill("#search", "c")
    page.press("#search", "Enter")
    page.click("#show-table")
    assert page.locator("#skill-table tbody tr:visible").count() == 5


def test_a_double_click_chooses_and_escape_keeps_the_focus(report):
    page = report("large")
    skill(page, "skill 7").dblclick()
    expect(heading(page)).to_have_text("skill 7")
    page.locator("#details li .link").first.click()
    chosen = heading(page).inner_text()
    page.keyboard.press("Escape")
    expect(skill(page, chosen)).to_be_focused()


def test_the_map_is_drawn_by_verdict_and_a_link_says_the_same_everywhere(report):
    page = report("mapped")
    expect(page.locator("#to-do li").first).to_contain_text("Review the map's link from “c” to “a”.")
    expect(page.locator("#course-map tr", has_text="the opposite order")).to_be_visible()
    styles = {
        link.locator("title").text_content(): link.locator("path").first.get_attribute("stroke")
        for link in page.locator(
            ".edge", has_text=re.compile("c before a|b before c|d before e|a before e")
        ).all()
    }
    assert {title[12:-1] for title in styles} == {"confirmed", "contradicted", "no sign", "not testable"}
    assert len(set(styles.values())) == 4
    page.locator("#course-map").get_by_role("link", name="d → e").click()
    expect(heading(page)).to_have_text("d → e")
    expect(heading(page)).to_be_in_viewport()
    assert "Verdict: no sign" in page.inner_text("#details")
    for place in ("#details", "#course-map"):
        assert "0.01 (-0.07 to 0.09)" in page.inner_text(place)
    page.locator("#shown").get_by_role("link", name="c → a").click()
    expect(page.locator("#details h3").first).to_have_text("Verdict: contradicted")


def test_added_removed_and_reversed_edges_are_shown_and_lead(report):
    page = report("changed")
    assert sorted(page.locator("#changes td:nth-child(3)").all_text_contents()) == [
        "added",
        "removed",
        "reversed",
    ]
    assert "Since version 1, 3 edges changed" in page.inner_text("#shown")
    page.locator("#to-do a").first.click()
    expect(page.locator("#changes h2")).to_be_in_viewport()


def test_a_retired_graph_and_an_unknown_choice_say_so(report):
    page = report("retired")
    expect(page.locator("#superseded")).to_have_text("This graph has been retired.")
    assert page.is_hidden("#lasting")
    for choice, said in {
        "skill=z": "no skill “z”",
        "prerequisite=e&skill=a": "no link from “e” to “a”",
    }.items():
        page.evaluate("(choice) => (location.hash = choice)", choice)
        expect(page.locator("#unknown")).to_contain_text(said)
        expect(page.locator("#unknown")).to_be_in_viewport()
    skill(page, "a").click()
    assert page.is_hidden("#unknown")


def test_a_course_of_one_term_is_not_sent_to_the_same_students(report):
    page = report("one term")
    expect(page.locator("#lasting")).to_be_visible()
    assert page.is_hidden("#thin-term")


def test_a_class_is_told_what_to_reteach_and_what_moved(report):
    page = report("class", "spring")
    page.get_by_role("link", name="Reteach “b”.").click()
    expect(page.locator("#curves svg")).to_be_in_viewport()
    heights = [dot.bounding_box()["y"] for dot in page.locator("#curves circle").all()]
    assert len(heights) == 3 and heights == sorted(heights)
    assert "1 fell and 0 rose" in page.inner_text("#advice-moves")


def test_the_neighbours_of_every_chosen_skill_are_in_sight(report):
    page, dag = report("large"), random_graph(1, 40, 0.06).to_networkx()
    for name in dag:
        near = [name, *nx.all_neighbors(dag, name)]
        page.evaluate("(skill) => (location.hash = new URLSearchParams({ skill }))", name)
        assert page.evaluate(IN_FRAME, near) == near


def test_the_down_arrow_reaches_the_matches_and_the_heat_map_answers_a_tap(report, window):
    page = report("large")
    page.fill("#search", "skill 3")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(heading(page)).to_have_text("skill 23")
    page.locator("#heat").scroll_into_view_if_needed()
    canvas = page.locator("canvas")
    (canvas.tap if "has_touch" in window else canvas.click)(position={"x": 8, "y": 24})
    expect(page.locator("#heat-readout")).to_contain_text("correlation")
    expect(page.locator("#heat-readout")).to_be_in_viewport()


def test_a_printed_report_has_every_row(report):
    page = report("mapped")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("tbody tr:visible").count() == page.locator("tbody tr").count() > 20


def test_a_failed_check_leads_and_a_required_edge_is_no_evidence(report):
    page = report("failed")
    assert "did not hold in the others" in page.inner_text("header")
    assert "The check failed" in page.inner_text("#advice-trust")
    skill(page, "a").click()
    page.get_by_role("button", name="required: why?").click()
    assert "It is not evidence" in page.inner_text("#details")
    assert page.locator("#details figure").count() == 0
