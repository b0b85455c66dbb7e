from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.real_logs import PUBLIC_DATA

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.fixtures"]

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are absent; set PUBLIC_DATA to their folder")
    return PUBLIC_DATA
