"""A teacher alone with the report, at a desk and on a phone."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from prereqflow.results.graph import Finding
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.store import published
from tests.graphs import HOSTILE_NAMES, advised_graph, complete_graph, random_graph, with_required
from tests.published import publish_graph

WINDOWS = {
    "desktop": {"viewport": {"width": 1366, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 667}, "has_touch": True},
}
COURSE = "algebra & more?"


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
    publish_graph(out, advised, COURSE, reference=[("c", "a")])
    publish_graph(out, replace(empty, skills=empty.skills.assign(well_measured=False)), COURSE, "spring")
    publish_graph(out, advised, COURSE, ALL_TERMS, students=200)
    publish_graph(out, failed, "failed")
    publish_graph(out, complete_graph([HOSTILE_NAMES[:2]], HOSTILE_NAMES), "names")
    for seed in range(2):
        publish_graph(out, random_graph(seed, 40, 0.06), "large")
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


def test_it_opens_with_the_five_answers_and_their_evidence(report):
    page = report()
    assert page.locator("#advice h2").count() == 5
    expect(page.locator("#advice-trust")).to_be_in_viewport()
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
    expect(page.locator("#places a")).to_have_text(["All courses", "All terms", "fall", "spring"])
    assert page.is_hidden("#superseded")
    page.get_by_role("link", name="spring").click()
    expect(page.locator("h1 .term")).to_have_text("spring")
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


def test_why_draws_the_evidence_explains_confidence_and_folds_other_methods(report):
    page = report()
    skill(page, "a").click()
    page.get_by_role("button", name="strong: why?").click()
    weak, strong = (bar.bounding_box()["width"] for bar in page.locator("figure .track span").all())
    assert weak / strong == pytest.approx(0.31 / 0.78, abs=0.02)
    text = page.inner_text("#details")
    assert "Confidence is the chance" in text and "CSPS" not in text
    page.locator("#details summary").click()
    assert "CSPS finds no link" in page.inner_text("#details")


def test_an_empty_graph_leads_with_the_cause_the_next_step_and_the_route(report):
    page = report(term="spring")
    expect(page.locator("#empty")).to_be_in_viewport()
    text = page.inner_text("#empty")
    assert "For 5 of 5 skills" in text and "Next step: Give each student more" in text and "2 links" in text
    assert page.locator(".lead-in").count() == 2
    page.locator("#thin-term a").click()
    expect(page.locator("h1 .term")).to_have_text("all terms")
    assert page.is_hidden("#thin-term")


def test_the_route_lies_behind_the_edges_and_never_doubles_one(report):
    page = report()
    assert page.locator(".lead-in title").all_text_contents() == ["Students went from d to e"]
    assert page.locator("svg .lead-in, svg .edge").first.get_attribute("class") == "lead-in"
    skill(page, "e").click()
    assert "no carry-over" in page.inner_text("#details")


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


def test_a_contradicted_map_edge_is_in_plain_sight(report):
    expect(report().locator("#course-map tr", has_text="The data gives the opposite order")).to_be_visible()


def test_a_failed_check_leads_and_a_required_edge_is_no_evidence(report):
    page = report("failed")
    assert "did not hold in the others" in page.inner_text("header")
    assert "The check failed" in page.inner_text("#advice-trust")
    skill(page, "a").click()
    page.get_by_role("button", name="required: why?").click()
    assert "It is not evidence" in page.inner_text("#details")
    assert page.locator("#details figure").count() == 0
