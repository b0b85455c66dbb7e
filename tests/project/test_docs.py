"""The docs against the code."""

import re

import pytest

from docs.settings_reference import page
from prereqflow.results.graph import SCHEMAS
from prereqflow.results.manifest import Counts, Manifest
from tests.conftest import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_settings_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text() == page()


def test_the_format_reference_names_every_column():
    text = (ROOT / "docs/published-format.md").read_text()
    names = [
        *Manifest.model_fields,
        *Counts.model_fields,
        *(n for schema in SCHEMAS.values() for n in schema.names),
    ]

    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(path):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text())

    assert [f"{file}#{anchor}" for file, anchor in links if not leads(path, file, anchor)] == []


def leads(page, file, anchor):
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
