"""What is done again, what is not, and what faults leave behind."""

import os
from pathlib import Path

import pytest

from prereqflow.errors import DataError, TransientError
from prereqflow.ingest import cache, deliveries, terms
from tests.ingest.logs import everything_in, run, steps_of, write

HEADER = "term,student,exercise,skill,score\n"


@pytest.fixture(autouse=True)
def trust_fresh_files(monkeypatch):
    """Files that a test has just written would otherwise always be hashed again."""
    monkeypatch.setattr(cache, "_CLOCK_TICK_NS", 0)


@pytest.fixture
def work(monkeypatch):
    """Notes the name of each file that is parsed, and "steps" for each course term that is built."""
    done, stage_file, write_steps = [], deliveries.stage_file, terms.write_steps

    def parse(path, *args, **options):
        done.append(path.name)
        return stage_file(path, *args, **options)

    def build(*args):
        done.append("steps")
        return write_steps(*args)

    monkeypatch.setattr(deliveries, "stage_file", parse)
    monkeypatch.setattr(terms, "write_steps", build)
    return done


@pytest.fixture
def first(tmp_path, work):
    """A first run over two files and three terms."""
    write(tmp_path / "logs/a.csv", HEADER + "1,ann,P,a,1\n2,leaver,P,a,0\n2,bob,P,a,1\n")
    write(tmp_path / "logs/b.csv", HEADER + "3,cy,P,a,1\n")
    ingested = run(tmp_path)
    assert (work, ingested.cached) == (["a.csv", "b.csv", "steps", "steps", "steps"], False)
    work.clear()
    return ingested


def test_with_nothing_changed_no_file_is_even_hashed(tmp_path, first, work, monkeypatch):
    monkeypatch.setattr(cache, "file_digest", pytest.fail)
    again = run(tmp_path)
    assert (again.terms, again.cached, work) == (first.terms, True, [])


def test_a_renamed_file_is_not_parsed_again(tmp_path, first, work):
    (tmp_path / "logs/a.csv").rename(tmp_path / "logs/z.csv")
    assert [term.inputs[0].name for term in run(tmp_path).terms] == ["z.csv", "z.csv", "b.csv"]
    assert work == []


def test_only_the_changed_term_is_rebuilt_and_a_removed_student_is_gone(tmp_path, first, work):
    assert "leaver" in everything_in(tmp_path / "private")
    write(tmp_path / "logs/a.csv", HEADER + "2,bob,P,a,1\n1,ann,P,a,1\n")
    again = run(tmp_path)
    assert work == ["a.csv", "steps"]
    assert [new.digest == old.digest for new, old in zip(again.terms, first.terms, strict=True)] == [
        True,
        False,
        True,
    ]
    assert "leaver" not in everything_in(tmp_path / "private")


def test_a_removed_file_takes_its_terms_with_it(tmp_path, first):
    (tmp_path / "logs/a.csv").unlink()
    assert [term.term for term in run(tmp_path).terms] == ["3"]
    assert "leaver" not in everything_in(tmp_path / "private")


def test_a_change_that_keeps_the_size_and_the_time_is_seen(tmp_path, first):
    log = tmp_path / "logs/b.csv"
    status = log.stat()
    write(log, HEADER + "3,cy,P,a,0\n")
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert steps_of(run(tmp_path).terms[2]) == [("cy", "P", 0)]


@pytest.mark.parametrize("change", ["refresh", "code", "settings"])
def test_all_is_done_again_but_unchanged_steps_keep_their_file(tmp_path, first, work, monkeypatch, change):
    files = [cache.signature(term.path) for term in first.terms]
    if change == "code":
        for module in (deliveries, terms):
            monkeypatch.setattr(module, "code_digest", lambda: "edited")
    again = run(
        tmp_path, refresh=change == "refresh", time_zone="Asia/Tokyo" if change == "settings" else "UTC"
    )
    assert work == ["a.csv", "b.csv"] + ["steps"] * (0 if change == "settings" else 3)
    assert again.terms == first.terms
    assert [cache.signature(term.path) for term in again.terms] == files


def test_a_new_course_name_needs_no_parse(tmp_path, first, work):
    assert {term.course for term in run(tmp_path, course="c").terms} == {"c"}
    assert work == ["steps"] * 3


def test_a_changed_q_matrix_retags_the_steps(tmp_path):
    write(tmp_path / "logs/a.csv", "student,exercise,score\nann,P,1\n")
    for skill in "ab":
        q_matrix = write(tmp_path / "q.csv", f"exercise,skill\nP,{skill}\n")
        assert steps_of(run(tmp_path, q_matrix=q_matrix).terms[0], "skills") == [([skill],)]


@pytest.mark.parametrize("pattern", ["ingest.json", "files/*/*.parquet", "terms/*"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b"\xff" * path.stat().st_size)]
)
def test_a_damaged_cache_is_made_again(tmp_path, first, work, pattern, damage):
    expected = list(map(steps_of, first.terms))
    for path in (tmp_path / "private").glob(pattern):
        damage(path)
    again = run(tmp_path)
    assert work
    assert (again.terms, list(map(steps_of, again.terms))) == (first.terms, expected)


@pytest.mark.parametrize(
    ("module", "function"),
    [(deliveries, "stage_file"), (terms, "write_steps"), (terms, "Steps"), (cache, "replace_file")],
)
def test_a_run_cut_short_after_any_stage_is_finished_by_the_next(
    tmp_path, first, monkeypatch, module, function
):
    write(tmp_path / "logs/a.csv", HEADER + "1,ann,P,a,0\n2,bob,P,a,1\n")
    original = getattr(module, function)

    def die(*args, **options):
        original(*args, **options)
        # A killed process cleans nothing up.
        patch.setattr(cache.shutil, "rmtree", lambda *_, **__: None)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, function, die)
        run(tmp_path)
    assert [steps_of(term, "student score") for term in run(tmp_path).terms] == [
        [("ann", 0)],
        [("bob", 1)],
        [("cy", 1)],
    ]
    assert "leaver" not in everything_in(tmp_path / "private")


@pytest.mark.parametrize("written_so_far", [HEADER + "3,cy,P,a,0\n", "term,stud"])
def test_a_file_that_is_still_being_written_is_transient(tmp_path, first, monkeypatch, written_so_far):
    log, stage_file = write(tmp_path / "logs/b.csv", written_so_far), deliveries.stage_file

    def parse_while_it_grows(*args, **options):
        try:
            return stage_file(*args, **options)
        finally:
            write(log, HEADER + "3,cy,P,a,0\n3,di,P,a,0\n")

    with monkeypatch.context() as patch, pytest.raises(TransientError, match=r"b\.csv changed while"):
        patch.setattr(deliveries, "stage_file", parse_while_it_grows)
        run(tmp_path)
    assert len(steps_of(run(tmp_path).terms[2])) == 2


def test_every_refused_file_is_named_and_the_sound_ones_are_parsed_once(tmp_path, first, work):
    bad = [write(tmp_path / "logs/empty.csv", ""), write(tmp_path / "logs/menu.csv", "dish,price\nsoup,3\n")]
    write(tmp_path / "logs/z.csv", HEADER + "4,di,P,a,1\n")
    with pytest.raises(DataError, match=r"(?s)2 files were refused.*empty\.csv.*menu\.csv"):
        run(tmp_path)
    for path in bad:
        path.unlink()
    work.clear()
    assert len(run(tmp_path).terms) == 4
    assert work == ["steps"]


def test_rejected_rows_outlive_a_refusal_in_a_folder_that_is_the_owners_alone(tmp_path):
    write(tmp_path / "logs/a.csv", HEADER + "1,ann,P,a,1\n" * 5 + "1,,P,a,1\n" * 5)
    with pytest.raises(DataError, match=r"rejected\.csv"):
        run(tmp_path)
    assert list((tmp_path / "private").rglob("rejected.csv"))
    assert (tmp_path / "private").stat().st_mode & 0o077 == 0
