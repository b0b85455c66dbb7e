"""From cells that name skills to lists of skills. No name is split, merged or dropped on a guess."""

import json
import re
from collections import Counter
from collections.abc import Mapping

from prereqflow.errors import DataError
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources.names import MISSING, clean, commonest_spellings, loose

# Lists as JSON, Python, R and PostgreSQL write them. Within square brackets, bare words may be one name.
_QUOTED = r'"(?:[^"\\]|\\.)*"' + r"|'(?:[^'\\]|\\.)*'"
_LITERALS = rf"(?:\s*+(?:{_QUOTED}|-?[\d.]++|null|None)\s*+,?)*+"
_LIST = re.compile(rf"\[({_LITERALS})\]|c\(({_LITERALS})\)|\{{((?:{_QUOTED}|[^{{}}\"':=;])*+)\}}")
_BRACKETED = re.compile(r"\[([^][{}:]*)\]")


def split_skills(
    cells: Mapping[str, int], settings: ReadSettings, name: str, free_form: bool
) -> dict[str, list[str]]:
    """The distinct, sorted skills of each cell, given how often each cell occurs in the source `name`."""
    untagged, separator = set(map(loose, settings.untagged)), settings.skill_separator

    def named(parts: list[str]) -> list[str]:
        return [part for part in map(clean, parts) if part not in MISSING and loose(part) not in untagged]

    lists = {cell: named(cell.split("~~")) for cell in cells}
    names = {skill for skills in lists.values() for skill in skills}
    if free_form and separator != "~~":
        if example := next((one for one in sorted(names) if re.match(r'\[?\{\s*"[^"]*"\s*:', one)), None):
            raise DataError(
                f"{name} has a JSON object for a skill, as in {example[:60]}; select its names alone"
            )
        # R, and people, write a list of one as the name itself. Quotes tell a list from an interval, [0, 1].
        if listed := names if all(map(_LIST.fullmatch, names)) else set(filter(_is_quoted_list, names)):
            items = {one: _items(one) if one in listed else [one] for one in names}
            lists = {cell: named([i for one in skills for i in items[one]]) for cell, skills in lists.items()}
        else:
            if all(map(_BRACKETED.fullmatch, names)) and any("," in one for one in names):
                lists = {cell: [one[1:-1] for one in skills] for cell, skills in lists.items()}
            separator = separator or _separator({one for skills in lists.values() for one in skills}, name)
    if separator:
        lists = {cell: named(separator.join(skills).split(separator)) for cell, skills in lists.items()}
    return respelled(lists, cells, settings.match_case)


def respelled(
    lists: dict[str, list[str]], cells: Mapping[str, int], match_case: bool
) -> dict[str, list[str]]:
    """The skills of each cell in their commonest spelling, given how often each cell occurs."""
    counts: Counter[str] = Counter()
    for cell, skills in lists.items():
        counts.update(dict.fromkeys(skills, cells[cell]))
    spelling = {} if match_case else commonest_spellings(counts)
    return {cell: sorted({spelling.get(skill, skill) for skill in skills}) for cell, skills in lists.items()}


def _is_quoted_list(text: str) -> bool:
    return bool(_LIST.fullmatch(text) and re.search(r"""[(,{\[]\s*["']""", text))


def _items(text: str) -> list[str]:
    if not (match := _LIST.fullmatch(text)):
        return [text]
    items = re.findall(rf"\s*({_QUOTED}|[^,]+)", "".join(match.groups("")))
    return [_unescaped(item[1:-1]) if item[0] in "\"'" else item for item in items]


def _unescaped(text: str) -> str:
    text = re.sub(r"\\u([0-9a-fA-F]{4})|\\(.)", lambda code: code[2] or chr(int(code[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _separator(names: set[str], source: str) -> str | None:
    """The mark between skills, if every piece is a skill elsewhere. Lesser evidence is a question."""
    alone = set(map(loose, names))
    others = {
        run.strip() or " " for name in names for run in re.findall(r"(?<=[^\W_])[\W_]+(?=[^\W_])", name)
    }
    others |= {*"".join(others)} - {*"()[]{}"}
    for mark in [*";|,", *sorted(others - {*";|,"}, key=lambda mark: (mark == " ", -len(mark), mark))]:
        if mark not in ";|, " and not any(loose(n.partition(mark)[0]) in alone for n in names if mark in n):
            continue
        pieces = {
            name: {loose(p) for p in name.split(mark)} - {""}
            for name in sorted(names)
            if mark not in name or _may_split(name, mark)
        }
        joined = {name: parts for name, parts in pieces.items() if len(parts) > 1}
        uses = Counter(piece for parts in pieces.values() for piece in parts)
        are_numbers = all(piece.isdecimal() for piece in uses)
        is_plain = len(pieces) == len(names) and all(parts <= alone for parts in joined.values())
        if joined and (
            (is_plain and (mark in ";|" or (mark == "_" and are_numbers))) or (mark == " " and are_numbers)
        ):
            return mark
        for name, parts in joined.items():
            shared = [uses[piece] > 1 for piece in parts]
            # Names are full of other marks, so only pieces that are skills themselves make those a doubt.
            if (all(shared) or (any(shared) and mark != ",")) if mark in ";|," else parts <= alone:
                raise DataError(
                    f'"{name}" in {source} may be one skill or {len(parts)}; '
                    f"set skill_separator = {json.dumps(mark, ensure_ascii=False)} if that separates skills, "
                    'or "~~" if it does not'
                )
    return None


def _may_split(name: str, mark: str) -> bool:
    """False where the mark stands within brackets, as in P(A|B), or is the bar of |x|."""
    is_balanced = all(
        part.count(a) == part.count(b) for part in name.split(mark) for a, b in ("()", "[]", "{}")
    )
    return is_balanced and not (mark == "|" and re.search(r"(^|[ (=])\|\S", name) and name.count("|") > 1)
