from pathlib import Path

import pytest

from prereqflow.errors import UsageError
from prereqflow.pipeline.run import prepare_run
from prereqflow.settings.load import load_settings


def write(text, name="prereqflow.toml", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding=encoding)
    return Path(name)


def test_flags_beat_variables_and_variables_beat_the_file(monkeypatch):
    write('method = "eps"\ncourse = "a"\nterm = 2026\n[checks]\nmin_students = 40\nmax_skills = 9')
    monkeypatch.setenv("PREREQFLOW_METHOD", "csps")
    monkeypatch.setenv("PREREQFLOW_COURSE", "007")
    monkeypatch.setenv("PREREQFLOW_CHECKS__MIN_STUDENTS", "50")

    settings = load_settings(None, {"method": "mastery", "term": None})

    assert (settings.method, settings.course, settings.term) == ("mastery", "007", "2026")
    assert (settings.checks.min_students, settings.checks.max_skills) == (50, 9)


def test_paths_start_at_the_file_or_at_the_shell(tmp_path):
    settings = load_settings(write('[[sources]]\npaths = ["logs"]', "etc/p.toml"), {"work": "private"})

    assert settings.out == tmp_path / "etc/published"
    assert settings.sources[0].paths == (tmp_path / "etc/logs",)
    assert settings.work == tmp_path / "private"


def test_a_source_overrides_the_top_level_and_a_flag_overrides_both():
    write('kc_model = "top"\n[[sources]]\npaths = ["a"]\n[[sources]]\npaths = ["b"]\nkc_model = "own"')

    def models(**flags):
        return [
            s.settings.kc_model for s in prepare_run(None, [], flags, refresh=False, accept=False).sources
        ]

    assert models() == ["top", "own"]
    assert models(kc_model="flag") == ["flag", "flag"]


def test_a_course_changes_only_the_keys_it_names():
    write('[matrix]\nrepeats = "best"\nscore = "penalised"\n[courses.a.matrix]\nscore = "first_attempt"')

    own, other = (load_settings().recipe(course).matrix for course in "ab")

    assert (own.repeats, own.score, other.score) == ("best", "first_attempt", "penalised")


def test_letter_case_matters_only_in_the_users_own_names():
    write(
        'Method = "EPS"\n[[Sources]]\nPaths = "Log"\nDate_Order = "Day-First"\n'
        '[Courses.Term.MATRIX]\nGrain = "Problem"'
    )

    settings = load_settings()

    assert (settings.method, settings.sources[0].date_order) == ("eps", "day-first")
    assert settings.sources[0].paths[0].name == "Log"
    assert settings.recipe("Term").matrix.grain == "problem"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    write('# Réglages du cours de géométrie\r\ncourse = "Géométrie élémentaire"\r\n', encoding=encoding)

    assert load_settings().course == "Géométrie élémentaire"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('metod = "eps"', "metod is not a setting; did you mean method?"),
        ("[checks]\nmin_student = 3", "checks.min_student is not a setting; did you mean min_students?"),
        ('[[sources]]\npath = "a"', "sources[1].path is not a setting; did you mean paths?"),
        ("[courses.a]\nrequire = []", "courses.a.require is not a setting; did you mean required?"),
        ('[sources]\npaths = ["a"]', "write [[sources]]"),
        ('method = "pc"', "'mastery', 'csps' or 'eps'"),
        ('[schedule]\ntime_zone = "Paris"', "Paris is not a time zone"),
        ('out = "C:\\data"', "not valid TOML"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError) as raised:
        load_settings(write(text))
    assert message in str(raised.value)


def test_an_unknown_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("PREREQFLOW_METOD", "eps")
    with pytest.raises(UsageError, match="PREREQFLOW_METOD is not a setting; did you mean method"):
        load_settings()
