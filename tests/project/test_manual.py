"""Every fenced block of the README and docs/ runs, on the invented files of `manual_files.py`.

A page's Python blocks run in order, as in a notebook. Any other block starts from fresh files.
"""

import json
import os
import re
import shlex
import shutil
import textwrap
import tomllib
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import duckdb
import pytest

from prereqflow.cli import main, parse_arguments
from prereqflow.settings.load import load_settings
from prereqflow.sources import read_edges
from prereqflow.sources.map_matching import match_map
from tests.conftest import ROOT
from tests.fixtures import DISTRIBUTE
from tests.project.manual_files import FALL, SPRING, responses, write_files

# Lines of shell that cannot run here, and why. A `prereqflow` command among them is still parsed.
NOT_RUN = {
    r"^pip install ": "installs packages; test_wheel.py builds and installs the wheel",
    r"^make ": "creates an environment, and `make test` runs this test",
    r"^python -m benchmarks\b": "a benchmark takes minutes, and some need public data",
    r"^prefect server start |^export PREFECT_API_URL=": "takes a fixed port; the tests have their own server",
    r"^prereqflow serve\b": "never ends; test_deployment.py runs it",
    r" --endpoint ": "needs a language model; test_propose.py starts one",
}
# Output, formulas and files for other programs. Only a `prereqflow` command in one can be checked.
DISPLAYS = ("text", "math", "ini")


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def commands(self):
        lines = (line.strip().removeprefix("$ ") for line in self.text.replace("\\\n", "").splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def find_blocks(path):
    text = path.read_text(encoding="utf-8")
    for fence in re.finditer(r"^ *(```+|~~~+) *(\w*)[^\n]*\n(.*?)^ *\1", text, re.DOTALL | re.MULTILINE):
        yield Block(path.name, text.count("\n", 0, fence.start()) + 1, fence[2], textwrap.dedent(fence[3]))


BLOCKS = [one for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] for one in find_blocks(path)]


def blocks(*languages):
    return [block for block in BLOCKS if block.language in languages]


def each(*languages):
    return pytest.mark.parametrize("block", blocks(*languages), ids=str)


def split(line):
    """A command's words, and the file that it sends its output to, if any."""
    words = shlex.split(line, comments=True)
    return (words[:-2], Path(words[-1])) if words[-2:-1] == [">"] else (words, None)


def is_listed(line):
    return any(re.search(pattern, line) for pattern in NOT_RUN)


@pytest.fixture(scope="module", autouse=True)
def _no_waiting():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PREREQFLOW_")]:
            patch.delenv(name)
        patch.setenv("PREREQFLOW_EXECUTION__SETTLE_SECONDS", "0")
        yield


@pytest.fixture(scope="module")
def original(server, tmp_path_factory):
    """The files, and what `run` publishes of them: algebra's fall, in two versions, and its spring."""
    folder, fall = tmp_path_factory.mktemp("manual"), responses(FALL, seed=1)
    write_files(folder)
    exports = [
        ("fall", fall[fall["skill"] != DISTRIBUTE]),
        ("fall", fall),
        ("spring", responses(SPRING, seed=2)),
    ]
    with chdir(folder):
        for term, log in exports:
            log.to_csv(f"{term}.csv", index=False)
            assert main(f"run {term}.csv --course algebra --term {term} --reference map.csv".split()) == 0
    return folder


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    """A copy to work in, under a name that needs quoting."""
    copy = shutil.copytree(original, tmp_path / "it's a=[copy]")
    monkeypatch.chdir(copy)
    monkeypatch.setenv("WAREHOUSE_URL", f"sqlite:///{original / 'warehouse.sqlite'}")
    return copy


@pytest.fixture
def run_line(capfd):
    def run(line):
        assert "://" not in line, "a command that names a server belongs in NOT_RUN"
        (program, *words), redirected = split(line)
        if program == "duckdb":  # Its shell is not installed, so its library opens the same two files.
            database, option, script = words
            with duckdb.connect(database) as connection:
                assert option == "-init"
                assert connection.execute(Path(script).read_text()).execute("from edges").fetchall()
            return
        assert program == "prereqflow", "run this line, or give its reason in NOT_RUN"
        written = Path(words[words.index("--to") + 1]) if "--to" in words else None
        if written and written.is_file():
            written.unlink()
        code = main(words)
        out, err = capfd.readouterr()
        assert code == 0, f"{line}\n{err}"
        result = written.read_bytes().decode(errors="replace") if written and written.exists() else out
        assert result.strip(), line
        if words[0] in ("show", "diff", "export"):
            assert any(skill in result for skill in FALL), line
        if redirected:
            redirected.parent.mkdir(parents=True, exist_ok=True)
            redirected.write_text(out)

    return run


def test_every_block_is_of_a_kind_that_is_checked():
    run = ("sh", "python", "sql", "toml", "csv")

    assert [str(block) for block in BLOCKS if block.language not in (*run, *DISPLAYS)] == []
    assert all(map(blocks, run))


def test_every_excuse_is_needed():
    lines = [line for block in blocks("sh") for line in block.commands()]

    assert [pattern for pattern in NOT_RUN if not any(re.search(pattern, line) for line in lines)] == []


def test_commands_that_cannot_run_here_are_parsed():
    listed = [line for block in blocks("sh") for line in block.commands() if is_listed(line)]
    commands = [line for line in listed if line.startswith("prereqflow ")]
    scheduled = [
        line for block in blocks(*DISPLAYS) for line in re.findall("bin/(prereqflow .*)", block.text)
    ]

    assert commands
    for line in [*commands, *scheduled]:
        parse_arguments(split(line)[0][1:])


@pytest.mark.parametrize(
    "block", [block for block in blocks("sh") if not all(map(is_listed, block.commands()))], ids=str
)
def test_commands_run(block, folder, run_line):
    lines = [line for line in block.commands() if not is_listed(line)]
    # A block that publishes a log of its own goes on to read that.
    if any(re.match(r"prereqflow run [^-]", line) and "--dry-run" not in line for line in lines):
        shutil.rmtree("published")
        shutil.rmtree(".prereqflow")
    # These two read their sources and destination from the settings.
    elif any(re.match(r"prereqflow (run|dbt)($| +[->#])", line) for line in lines):
        source = '[[sources]]\npaths = ["fall.csv"]\ncourse = "algebra"\nterm = "fall"\n'
        Path("prereqflow.toml").write_text(f'{source}[destination]\ndatabase = "marts.duckdb"\n')
    for line in lines:
        run_line(line)


@pytest.mark.parametrize("page", sorted({block.page for block in blocks("python")}))
def test_python_runs(page, folder):
    names = {}
    for block in (block for block in blocks("python") if block.page == page):
        assert "://" not in block.text, f"{block} names a server"
        exec(compile("\n" * block.line + block.text, page, "exec"), names)


@each("sql")
def test_a_query_finds_rows_in_plain_duckdb(block, folder, catalog):
    with catalog(folder / "published") as connection:
        assert connection.sql(block.text).fetchall()


@each("toml")
def test_settings_load(block, tmp_path):
    (tmp_path / "prereqflow.toml").write_text(block.text, encoding="utf-8")

    assert load_settings(tmp_path / "prereqflow.toml").model_fields_set >= tomllib.loads(block.text).keys()


@each("csv")
def test_a_sample_file_is_read_whole(block, tmp_path, capsys):
    header, *rows = block.text.splitlines()
    (sample := tmp_path / "sample.csv").write_text(block.text, encoding="utf-8")
    if "prerequisite" in header:
        assert len(read_edges(sample)) == len(rows)
        return
    assert main(["inspect", str(sample), "--json", *["--transcript"] * ("grade" in header)]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["rows"] >= len(rows)
    assert found["questions"] == []


def shown(page):
    return next(block.text for block in blocks("text") if block.page == page).splitlines()


def test_a_log_is_described_as_shown(folder, capfd):
    assert main(["inspect", "log.csv"]) == 0
    assert capfd.readouterr().out.splitlines() == shown("inputs.md")


def test_a_map_is_faulted_as_shown(folder):
    Path("map.csv").write_text("prerequisite,skill\nadd,halve\nhalve,add\nadd,fractoins\n")

    assert match_map(read_edges(Path("map.csv")), ["add", "halve", "fractions"]).messages == shown("maps.md")
