"""Invented files, and what the readers make of them."""

import csv
import io
import tempfile
from pathlib import Path
from unittest.mock import patch

import openpyxl

from prereqflow.settings.source import SourceSettings
from prereqflow.sources import ingest
from prereqflow.sources.reading import read
from tests.sources.logs import with_skill_lists

LONG = "student,exercise,score,skill\nann,e1,1,add\nann,e2,0,halve\nbob,e1,0.5,add\n"
LONG_ROWS = [("ann", "e1", 1.0, ["add"]), ("ann", "e2", 0.0, ["halve"]), ("bob", "e1", 0.5, ["add"])]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_csv(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def tabbed(text):
    """A tab file, typed with | for the tabs."""
    return text.replace("|", "\t")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


class Reader:
    """Stages content as a file, and remembers the outcome."""

    def __init__(self, folder):
        self.folder = folder

    def stage(self, content, name="log.csv", q_matrix=None, **settings):
        """Ingest one file, and give its course terms."""
        if q_matrix is not None:
            settings["q_matrix"] = save(self.folder / "q.csv", q_matrix)
        self.private = Path(tempfile.mkdtemp(dir=self.folder))

        def read_and_keep(work):
            reading, self.logs = read(work), work.logs
            sound = "from staged where coalesce(left_out, 'not graded') = 'not graded'"
            self.staged = with_skill_lists(work.connection.sql(sound).to_arrow_table())
            return reading

        source = SourceSettings(paths=[save(self.folder / name, content)], **settings)
        with patch("prereqflow.sources.source.read", read_and_keep):
            self.terms = ingest(source, self.private).terms
        return self.terms

    def rows(self, content, names="student problem score skills", **settings):
        """The rows before they are merged into steps, sorted."""
        self.stage(content, **settings)
        return sorted((tuple(row[column] for column in names.split()) for row in self.staged), key=str)

    @property
    def roles(self):
        return self.logs[0].roles

    def column(self, content, column, **settings):
        """One column, in the order of the students and their exercises."""
        return [row[-1] for row in self.rows(content, f"student problem {column}", **settings)]

    def rejected(self):
        with (self.private / "rejected.csv").open(encoding="utf-8", newline="") as stream:
            return [
                (row["file"], int(row["line"]), row["reason"], row["row"]) for row in csv.DictReader(stream)
            ]
