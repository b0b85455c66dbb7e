"""Every query and command in the pages for analysts and teachers runs as shown."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from prereqflow.cli import main
from prereqflow.settings.load import load_settings

DOCS = Path(__file__).parents[2] / "docs"


def blocks(language, *pages):
    text = "".join((DOCS / page).read_text() for page in pages)
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


QUERIES = blocks("sql", "analysts.md")
COMMANDS = re.findall(r"^prereqflow (.*)", "".join(blocks("sh", "analysts.md", "report.md")), re.MULTILINE)


@pytest.fixture
def copied(algebra, tmp_path):
    return shutil.copytree(algebra, tmp_path / "it's a=[copy]" / "published")


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_a_query_finds_rows_in_plain_duckdb(copied, catalog, sql):
    with catalog(copied) as connection:
        assert connection.sql(sql).fetchall()


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_gives_a_result(copied, monkeypatch, capsys, line):
    monkeypatch.chdir(copied.parent)
    words = shlex.split(line)
    assert main(words) == 0
    result = Path(words[-1]).read_text() if "--to" in words else capsys.readouterr().out
    assert "Combine like terms" in result or "Distribute" in result


def test_the_settings_example_is_valid(tmp_path):
    (tmp_path / "prereqflow.toml").write_text(blocks("toml", "report.md")[0])
    course = load_settings(tmp_path / "prereqflow.toml").courses["algebra"]
    assert course.reference == tmp_path / "map.csv"
