"""Reading a map from each kind of file, and matching it to a log's skills."""

import json
from itertools import pairwise

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.cli import main
from prereqflow.errors import DataError
from prereqflow.render.graphs import GRAPH_FORMATS
from prereqflow.sources import edges, read_edges
from prereqflow.sources.map_matching import match_map
from tests.graphs import CONTROL_NAME, HOSTILE_NAMES
from tests.published import invented_graph, publish_graph
from tests.sources.files import save

LINKS = [("add", "halve"), ("count", "add"), ("count", "halve")]
NAMES = [*HOSTILE_NAMES, CONTROL_NAME.replace("\x1b", "").replace("\x07", "").replace("\r", "")]
NAMES += ["-1 times", "add before you halve (always)", "007", "a --> b"]
CHAIN = sorted(pairwise(NAMES))


def links_of(data):
    return [(row.prerequisite, row.skill) for row in read_edges(data).itertuples()]


def frame(links):
    return pd.DataFrame(map(tuple, links), columns=["prerequisite", "skill"])


def item(identifier, statement, code=None):
    named = {"identifier": identifier, "uri": f"urn:item:{identifier}", "fullStatement": statement}
    return named | {"humanCodingScheme": code, "lastChangeDateTime": "2026-01-01T00:00:00Z"}


def association(origin, kind, destination, title="Origin"):
    return {
        "associationType": kind,
        "originNodeURI": {"identifier": origin, "uri": f"urn:item:{origin}", "title": title},
        "destinationNodeURI": {"identifier": destination, "title": "Destination"},
    }


def package(*associations):
    items = [
        item("u1", "Count, and compare.", "CCSS.Math.Content.K.1"),
        item("u2", "Add within ten.", "CCSS.Math.Content.K.2"),
        item("u3", "Halve a number.", "a"),
        item("u4", "Arithmetic", "a"),
    ]
    return json.dumps({"CFDocument": {"title": "Sums"}, "CFItems": items, "CFAssociations": associations})


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    publish_graph(folder, invented_graph(CHAIN))
    return folder


@pytest.mark.parametrize("kind", ["csv", "parquet", *GRAPH_FORMATS])
def test_every_export_reads_back(out, tmp_path, kind):
    assert main(["export", "--out", str(out), "--format", kind, "--to", str(tmp_path / "map")]) == 0
    matched = match_map(read_edges(tmp_path / "map"), NAMES)

    assert (matched.links, matched.messages) == (CHAIN, [])


@pytest.mark.parametrize("name", ["graph.json", "edges.parquet"])
def test_a_published_file_reads_back(out, name):
    assert links_of(next(out.glob(f"graphs/**/{name}"))) == CHAIN


@pytest.mark.parametrize(
    "content",
    [
        "Course,Prerequisite 1,Prerequisite 2\nhalve,add,count\nadd,count,\ncount,None,\n",
        "prerequisite,skill,status\nadd,halve,\ncount,add,\ncount,halve,\nx,y,missing from the map\n",
        json.dumps([{"prerequisite": a, "skill": b} for a, b in LINKS]).encode("utf-16"),
        json.dumps(nx.node_link_data(nx.DiGraph(LINKS), edges="links")),
        '// Ours\ndigraph {\n c [label="count"]; c -> add -> halve; c -> {halve}\n}',
        "```mermaid\ngraph TD;\n%% ours; a --> b\nc(count)-->a[add] -->|then| halve;\nc & a ==> halve\n```\n",
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        '<key id="v" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">'
        '<node id="n0"><data key="v">count</data></node><node id="add"/><node id="halve"/>'
        '<edge source="n0" target="add"/><edge source="n0" target="halve"/>'
        '<edge source="add" target="halve"/><edge source="add" target="halve"/></graph></graphml>',
    ],
    ids=["catalogue", "course map", "records", "node-link", "dot", "mermaid", "graphml"],
)
def test_maps_that_others_wrote(tmp_path, content):
    assert links_of(str(save(tmp_path / "map.txt", content))) == LINKS


def test_a_frame_is_read_as_its_file_would_be():
    assert links_of(pd.DataFrame({"To": [2, 3, 1], "From": [1, 2, None]})) == [("1", "2"), ("2", "3")]
    assert len(read_edges(frame(["ab", "Ab"]))) == 1
    assert len(read_edges(frame(["ab", "Ab"]), match_case=True)) == 2
    with pytest.raises(DataError, match="reference must be a pandas DataFrame or a path"):
        read_edges(7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("course,term,version,prerequisite,skill\nc,fall,1,a,b\nc,spring,1,b,a\n", "c fall and c spring"),
        ("course,term,version,change,prerequisite,skill\nc,fall,2,removed,a,b\n", "lists the changes"),
        ("\n".join(nx.generate_graphml(nx.Graph(LINKS))), "not a directed graph"),
        ("graph { a -- b }", "not a directed graph"),
        ("digraph { a -> b [dir=back] }", "not a directed graph"),
        ("digraph { a -> ", "damaged DOT"),
        ("flowchart LR\na --> b\nb --- c\n", "line 3 of map is neither"),
        ("flowchart LR\na <--> b\n", "line 2 of map is neither"),
        ("<graphml><graph>", "damaged XML"),
        ("<?xml version='1.0'?><course/>", "not GraphML"),
        ("<!DOCTYPE html><p>", "graph.json beside it"),
        ('<svg xmlns="http://www.w3.org/2000/svg"/>', "did not draw"),
        ('{"nodes": [', "damaged JSON"),
        ('{"nodes": [1], "edges": [2]}', "needs nodes with an id"),
        ('{"course": "algebra"}', "neither a CASE package"),
        (
            package(association("u1", "isChildOf", "u4")),
            "no association of the type precedes, only isChildOf",
        ),
        (package(association("u1", "preceeds", "u2")), r'CFAssociations\[0\] has the type "preceeds"'),
        (package({"associationType": "precedes"}), r"CFAssociations\[0\].originNodeURI is missing"),
    ],
    ids=range(18),
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read_edges(save(tmp_path / "map", content))


def test_a_graph_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(edges, "MAX_GRAPH_BYTES", 10)
    with pytest.raises(DataError, match="give its links as a table"):
        read_edges(save(tmp_path / "map", "digraph { a -> b }"))


@pytest.mark.parametrize(
    "skills",
    [
        ["CCSS.Math.Content.K.1", "CCSS.Math.Content.K.2", "u3"],
        ["k.1", "K.2", "urn:item:u3"],
        ["count, and compare", "Add within ten", "Halve a number."],
        ["U1", "u2", "u3"],
    ],
)
def test_a_case_item_goes_by_its_code_statement_or_identifier(tmp_path, skills):
    others = [association("u3", kind, "u1") for kind in ("isChildOf", "isPartOf", "replacedBy", "ext:x")]
    content = package(association("U1", "precedes", "u2"), association("u2", "Precedes", "u3"), *others)
    reference = read_edges(save(tmp_path / "case.json", content))
    carried = pd.DataFrame(json.loads(json.dumps(reference.to_dict("records"))))

    for matched in (match_map(reference, skills), match_map(read_edges(carried), skills)):
        assert (set(matched.links), matched.messages) == ({(*skills[:2],), (*skills[1:],)}, [])


def test_a_code_that_two_items_share_names_neither_and_an_outside_item_goes_by_its_title(tmp_path):
    content = package(association("u2", "precedes", "u3"), association("far", "precedes", "u2", "PK.9"))
    matched = match_map(read_edges(save(tmp_path / "case.json", content)), ["a", "K.2", "PK.9"])

    assert (matched.links, matched.unknown) == ([("PK.9", "K.2")], ["Halve a number."])


def test_unknown_names_and_cycles_are_named():
    links = ["ab", "bc", "ca", "cd", "dd", ("Ohm\u2019s  law.", "d"), ("fractoins", "d")]
    matched = match_map(frame(links), [*"abcd", "ohm's law", "fractions"])

    assert matched.acyclic == [("c", "d"), ("ohm's law", "d")]
    assert len(matched.links) == 5
    assert matched.left_out == [("d", "d"), ("fractoins", "d")]
    assert matched.messages == [
        "The map names “fractoins”, which is not among the skills analysed. The nearest name is “fractions”.",
        "The map has a cycle: “a” before “b” before “c” before “a”.",
        "The map puts “d” before itself.",
    ]


def test_a_cell_is_a_list_only_where_the_log_has_each_part():
    cells = ["a; b", "a, b and c", "x, y", "a or b", "a; z"]
    matched = match_map(frame((cell, "d") for cell in cells), [*"abcdxy", "x, y"])

    assert [a for a, _ in matched.links] == ["a", "b", "c", "x, y"]
    assert matched.unknown == ["a or b", "a; z"]


def test_a_map_of_another_course_gets_a_short_answer():
    matched = match_map(frame((f"noun {n}", f"verb {n}") for n in range(500)), ["add"])

    assert matched.messages[0].startswith("The map names none of the skills")
    assert matched.messages[21:] == ["The same goes for 980 other names."]
    assert match_map(pd.DataFrame(), ["add"]).messages == []


@given(st.lists(st.tuples(st.sampled_from("abcdeABz"), st.sampled_from("abcdez")), max_size=12))
def test_each_link_is_accounted_for_in_any_order(links):
    matched = match_map(frame(links), [*"abcde"])

    assert sorted(matched.links + matched.left_out) == sorted({(a.lower(), b) for a, b in links})
    assert nx.is_directed_acyclic_graph(nx.DiGraph(matched.acyclic))
    assert bool(matched.messages) == (matched.acyclic != matched.links or bool(matched.left_out))
    assert match_map(frame(links[::-1]), [*"edcba"]) == matched
