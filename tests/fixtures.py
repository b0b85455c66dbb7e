"""What tests in several folders share: a published folder, the ways to read one, and a Prefect server."""

import re
import shutil
from contextlib import chdir, contextmanager

import duckdb
import pytest

from prereqflow.cli import main
from prereqflow.cli.prefect_server import import_prefect
from tests.graphs import complete_graph, with_edge, with_pair, with_skill, with_suggestive
from tests.published import publish_graph
from tests.servers import chromium, prefect_server, require

ADD, COMBINE, DISTRIBUTE, SOLVE, PLOT = (
    "Add integers",
    "Combine like terms",
    "Distribute",
    "Solve for x",
    "Plot a line",
)


@pytest.fixture(scope="session")
def algebra(tmp_path_factory):
    """A published folder with the course that the docs speak of. Tests must leave it as it is."""
    out = tmp_path_factory.mktemp("algebra")
    core = [(ADD, COMBINE), (COMBINE, SOLVE)]
    publish_graph(out, complete_graph(core, [DISTRIBUTE]))
    fall = with_suggestive(complete_graph([*core, (DISTRIBUTE, SOLVE)], [PLOT]), DISTRIBUTE, SOLVE)
    fall = with_edge(fall, ADD, COMBINE, against_teaching_order=True)
    fall = with_pair(fall, ADD, COMBINE, against_teaching_order=True, a_first_share=0.2, b_without_a=0.03)
    fall = with_skill(fall, PLOT, well_measured=False)
    publish_graph(out, fall, reference=[(ADD, SOLVE), (SOLVE, COMBINE), (SOLVE, PLOT)])
    publish_graph(out, complete_graph([*core, (ADD, DISTRIBUTE)]), term="spring")
    return out


@pytest.fixture
def command(capsys):
    """Run a command on a published folder, check its exit code, and give what it printed."""

    def run(out, *words, code=0):
        assert main([*map(str, words), "--out", str(out)]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


@pytest.fixture(scope="session")
def catalog():
    """Open a published folder in plain DuckDB, as an analyst would."""

    @contextmanager
    def opened(out):
        with chdir(out), duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute((out / "catalog.sql").read_text())
            yield connection

    return opened


# Playwright runs an event loop in this thread, which must be gone before other folders' tests start.
@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "there is no chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def window():
    return {"viewport": {"width": 1366, "height": 800}}


@pytest.fixture
def visit(browser, window):
    """Open a page. The test fails if it logs anything, or asks for more than its folder's list of graphs."""
    page = browser.new_page(**window)
    page.set_default_timeout(15_000)
    noise = []

    def is_expected(request):
        return request.is_navigation_request() or re.fullmatch(r"file:.*/current\.js\?\d+", request.url)

    page.on("request", lambda request: is_expected(request) or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(error.message))

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert noise == []


@pytest.fixture(scope="session")
def prefect_home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture(scope="session")
def server(prefect_home):
    """One real Prefect server for the test run."""
    with pytest.MonkeyPatch.context() as patch, prefect_server(prefect_home) as url:
        patch.setenv("PREFECT_HOME", str(prefect_home))
        patch.setenv("PREFECT_API_URL", url)
        import_prefect(quiet=True)
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        with temporary_settings({PREFECT_API_URL: url}):
            yield url
            EventsWorker.drain_all(timeout=10)
            APILogWorker.drain_all(timeout=10)
