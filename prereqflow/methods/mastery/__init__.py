"""The default method: a search for skills that gate others. docs/mastery.md describes it."""

from prereqflow.methods.mastery.method import search_mastery

__all__ = ["search_mastery"]
