"""The pages of the published folder: a report in each version, and an index of the course terms."""

from prereqflow.report.pages import render_index, render_report

__all__ = ["render_index", "render_report"]
