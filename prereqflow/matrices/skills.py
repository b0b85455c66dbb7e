"""From the log's tags to skills: the pattern, then renames, merges and exclusions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from prereqflow.settings.matrix import MatrixSettings


@dataclass(frozen=True)
class SkillNames:
    by_tag: dict[str, str]  # without the tags that the pattern drops
    excluded_tags: set[str]
    # Entries that match nothing. They are no error, since one file of settings serves many course terms.
    warnings: list[str]


def name_skills(tags: Collection[str], settings: MatrixSettings) -> SkillNames:
    found = {tag: name for tag in tags if (name := _extract(tag, settings.skill_pattern))}
    renamed = {tag: settings.rename_skills.get(name, name) for tag, name in found.items()}
    targets = {member: target for target, members in settings.merge_skills.items() for member in members}
    merged = {tag: targets.get(renamed[tag], targets.get(name, renamed[tag])) for tag, name in found.items()}
    excluded = set(settings.exclude_skills)

    before_merges = {*found.values(), *renamed.values()}
    warnings = [
        *_unmatched("rename_skills", settings.rename_skills, set(found.values())),
        *_unmatched("merge_skills", targets, before_merges),
        *_unmatched("exclude_skills", settings.exclude_skills, {*before_merges, *merged.values()}),
    ]
    if tags and not found:
        warnings.insert(0, "matrix.skill_pattern matches none of this log's tags")
    return SkillNames(merged, {t for t in found if excluded & {found[t], renamed[t], merged[t]}}, warnings)


def _extract(tag: str, pattern: str | None) -> str | None:
    if pattern is None:
        return tag
    match = re.search(pattern, tag)
    return (match[1] or "").strip() if match else None


def _unmatched(setting: str, entries: Iterable[str], skills: set[str]) -> list[str]:
    spellings = {skill.casefold(): skill for skill in sorted(skills)}
    warnings = []
    for entry in entries:
        if entry not in skills:
            nearest = get_close_matches(entry.casefold(), spellings, n=1)
            hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
            warnings.append(
                f"matrix.{setting} names {entry!r}, which is not a skill of this course term{hint}"
            )
    return warnings
