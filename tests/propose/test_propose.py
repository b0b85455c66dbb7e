"""`prereqflow propose`, by paste, against a scripted server, and against a real one."""

import csv
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.cli import main
from prereqflow.results.proposal import read_answer, request, said
from prereqflow.sources import read_edges
from prereqflow.sources.map_matching import match_map
from tests.graphs import HOSTILE_NAMES
from tests.project.test_imports import MODULES, imports
from tests.propose.small_model import llama_server

SKILLS = ["add", "count", "halve", "multiply"]
KEY = "planted-key"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OUR_KEY", KEY)
    write_log(SKILLS)


def write_log(skills, course="sums"):
    with Path("log.csv").open("w", newline="", encoding="utf-8") as stream:
        rows = [(course, f"pupil-{n % 3}", f"task-{n}", skill, n % 2) for n, skill in enumerate(skills)]
        csv.writer(stream).writerows([("course", "student", "exercise", "skill", "score"), *rows])


def propose(*words):
    return main(["propose", "log.csv", "--to", "map.csv", *words])


def ask(server, *words):
    return propose("--endpoint", f"http://127.0.0.1:{server.server_port}/v1", "--model", "tiny", *words)


def answer(text, *words):
    Path("answer.txt").write_text(text, encoding="utf-16")
    return propose("--answer", "answer.txt", *words)


def drafted(skills=SKILLS):
    matched = match_map(read_edges("map.csv"), skills)
    assert matched.messages == []
    return matched.links


def completion(text, finish="stop"):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]}


def asked_in(text):
    return re.search(r"each of the skills\n\n(.*?)\n\n", text, re.S)[1].split("\n")


@pytest.fixture
def server():
    """Records each request, and answers with what `server.reply` makes of its text."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, {k.lower(): v for k, v in self.headers.items()}, body))
            status, content = server.reply(body["messages"][0]["content"])
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.reply = [], lambda _: completion("count -> add\nEND")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_request_is_pasted_and_its_answer_read_back(capsys):
    assert propose() == propose() == 0
    assert Path("map.request.txt").read_text() == request(SKILLS)
    assert not Path("map.csv").exists()

    text = (
        "<think>halve -> add?</think>Here you are:\n```text\n1. **Count** \u2192 `add`\n- add -> multiply\n"
        "None -> count\nmultipy -> halve\nadd -> halve\nhalve -> add\n```\n**END**"
    )
    assert answer(text, "--model", "Helper 2") == 0
    assert drafted() == [("add", "multiply"), ("count", "add")]
    assert Path("map.csv").read_text("utf-8-sig").splitlines()[:3] == [
        "prerequisite,skill,origin",
        "count,add,model-labelled by Helper 2",
        ",count,model-labelled by Helper 2",
    ]
    assert capsys.readouterr().err.splitlines() == [
        "warning: “multipy” is not among the skills, so its links are left out. "
        "The nearest name is “multiply”.",
        "warning: The links of a cycle are left out: “add” before “halve” before “add”.",
        "warning: Left out 1 line with no link, as in “Here you are:”.",
    ]


def test_any_name_survives_and_none_is_a_formula(capsys):
    skills = [*HOSTILE_NAMES, "x -> 0", "- 1", "a, b", "END of term"]
    Path("prereqflow.toml").write_text('skill_separator = "~~"')
    write_log(skills)

    assert answer("\n".join(f"{a} -> {b}" for a, b in pairwise(skills)), "--model", "=1") == 0
    assert drafted(skills) == sorted(pairwise(skills))
    cells = [cell for row in csv.reader(Path("map.csv").read_text("utf-8-sig").splitlines()) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []
    assert "has no line END" in capsys.readouterr().err


def test_a_map_is_replaced_only_when_asked_and_only_by_a_map(server, capsys):
    Path("map.csv").write_text("the teacher's")

    assert ask(server) == answer("count -> add") == 2
    assert "--overwrite" in capsys.readouterr().err
    assert server.seen == []
    assert answer("I cannot help with that.", "--overwrite") == 3
    assert Path("map.csv").read_text() == "the teacher's"
    assert ask(server, "--overwrite") == 0
    assert drafted() == [("count", "add")]


def test_skills_are_named_as_a_run_would_name_them(capsys):
    Path("other.csv").write_text(
        "course,student,exercise,skill,score\nwords,ann,e,nouns,1\nwords,bo,f,verbs,0"
    )
    Path("prereqflow.toml").write_text(
        '[[sources]]\npaths = ["log.csv", "other.csv"]\n'
        '[courses.sums.matrix]\nrename_skills = {add = "sum"}\nexclude_skills = ["halve"]'
    )

    assert main(["propose", "--to", "map.csv"]) == 2
    assert "the logs have sums and words" in capsys.readouterr().err
    assert main(["propose", "--to", "map.csv", "--course", "sums"]) == 0
    assert Path("map.request.txt").read_text() == request(["count", "multiply", "sum"])


def test_a_q_matrix_alone_is_enough_but_numbers_are_not(capsys):
    Path("q.csv").write_text("exercise,skill\ne1,add\ne2,count\n")
    write_log(["1", "2"])

    assert propose() == 3
    assert "the skills are numbers" in capsys.readouterr().err
    assert main(["propose", "--q-matrix", "q.csv", "--to", "map.csv"]) == 0
    assert Path("map.request.txt").read_text() == request(["add", "count"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--model m", "no default endpoint"),
        ("--endpoint= --model m", "takes an address"),
        ("--endpoint localhost/v1 --model m", "takes an address"),
        ("--endpoint {url}", "needs --model"),
        (f"--endpoint {{url}}?key={KEY} --model m", "no key in it"),
        (f"--endpoint {{url}} --model m --key-env {KEY}", "name of a variable"),
        ("--to log.csv --overwrite", "is an input"),
        ("--to map.xlsx", "ends in .csv"),
    ],
)
def test_a_mistake_is_refused_before_any_request(server, capsys, words, message):
    assert propose(*words.format(url=f"http://127.0.0.1:{server.server_port}").split()) == 2
    error = capsys.readouterr().err
    assert message in error
    assert KEY not in error
    assert server.seen == []


def test_the_client_is_an_extra_that_only_propose_reaches(server, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "openai", None)

    assert (ask(server), answer("count -> add")) == (2, 0)
    assert "prereqflow[propose]" in capsys.readouterr().err
    for module, importer in pairwise(["openai", "prereqflow.cli.endpoint", "prereqflow.cli.propose"]):
        assert [name for name in MODULES if module in imports(name)] == [importer]


@pytest.mark.parametrize(("words", "sent"), [([], None), (["--key-env", "OUR_KEY"], f"Bearer {KEY}")])
def test_only_names_and_the_named_key_are_sent(server, monkeypatch, words, sent):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: ambient")

    assert ask(server, *words) == 0
    [(path, headers, body)] = server.seen
    assert path == "/v1/chat/completions"
    assert body == {"model": "tiny", "messages": [{"role": "user", "content": request(SKILLS)}]}
    assert headers.get("authorization") == sent
    assert not re.search("ambient|stainless|pupil|task-|sums", str(server.seen))


def test_a_thousand_skills_with_answers_that_are_cut_off(server, capsys):
    skills = [f"skill {n:03}" for n in range(1000)]
    write_log(skills)

    def reply(text):
        lines = [f"skill {int(name[-3:]) // 2:03} -> {name}" for name in asked_in(text) if name != skills[0]]
        return completion("\n".join(lines[:30]), "length" if lines[30:] else "stop")

    server.reply = reply
    assert ask(server) == 0
    assert drafted(skills) == sorted((skills[n // 2], skills[n]) for n in range(1, 1000))
    assert len(server.seen) == 60
    assert "warning" not in capsys.readouterr().err


def test_the_last_line_of_an_answer_that_stays_cut_off_is_not_read(server, capsys):
    server.reply = lambda _: completion("count -> add\nhalve -> multiply", "length")

    assert ask(server) == 0
    assert drafted() == [("count", "add")]
    assert "4 skills were cut off" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": {"message": f"{KEY} is wrong"}}), "answered 401 (*** is wrong)"),
        ((429, {"error": {"message": "slow down"}}), "answered 429 (slow down)"),
        ((307, ""), "answered 307"),
        ((200, "<html>"), "gave no chat completion"),
        ((200, {"choices": []}), "gave no chat completion"),
        (completion(["a list"]), "gave no chat completion"),
    ],
)
def test_a_failure_keeps_the_answers_so_far(server, capsys, reply, message):
    skills = [f"s{n:02}" for n in range(60)]
    write_log(skills)
    server.reply = lambda text: completion("s00 -> s01\nEND") if "s00" in asked_in(text) else reply

    assert ask(server, "--key-env", "OUR_KEY") == 1
    assert message in capsys.readouterr().err
    assert {path for path, *_ in server.seen} == {"/v1/chat/completions"}
    assert propose("--answer", *map(str, Path().glob("map.answer-*.txt"))) == 0
    assert drafted(skills) == [("s00", "s01")]


@given(st.lists(st.sampled_from([*"abcdz", " -> ", " -> ", "\n", "\n", "*", ", ", "<think>", "\x1b"])))
def test_any_answer_gives_a_dag_of_known_skills(pieces):
    lines = [*said("".join(pieces)), "a -> b -> c", "d -> a"]
    graph = nx.DiGraph(read_answer(lines, [*"abcd"]).links)

    assert nx.is_directed_acyclic_graph(graph)
    assert set(graph) <= set("abcd")


@pytest.mark.slow
def test_the_protocol_against_a_real_server(tmp_path, capsys):
    """So small a model writes little of use. This shows that it is asked, heard and not believed."""
    with llama_server(tmp_path, KEY) as url:
        words = ["--endpoint", url, "--model", "smol"]
        assert propose(*words) == 1
        assert "answered 401" in capsys.readouterr().err

        code = propose(*words, "--key-env", "OUR_KEY")
        printed = capsys.readouterr().err
        if code == 0:
            assert drafted()
        else:
            assert (code, Path("map.csv").exists()) == (3, False)
            assert "the answer links no two of the skills" in printed

        write_log([f"skill {n}" for n in range(1000)])
        assert propose(*words, "--key-env", "OUR_KEY", "--overwrite") == 1
        assert re.search("answered 400 .*context", capsys.readouterr().err)
