"""Logs that are not tables, rewritten as long ones: xAPI statements, and knowledge-tracing sequences."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unicodedata import normalize

from prereqflow.digests import value_digest
from prereqflow.errors import DataError

Row = dict[str, object]


def reader_of(start: str) -> Callable[[str, Iterable[str]], Iterator[Row]] | None:
    """What turns the name and lines of a file that starts so into rows, if it is of such a kind."""
    if re.match(r"\s*[\[{]", start) and '"actor"' in start and '"verb"' in start:
        return _statements
    count, *lists = [*filter(None, map(_items, start.split("\n", 20)[:20])), []][:3]
    is_counted = len(lists) == 2 and [str(len(one)) for one in lists] == count * 2
    return _three_lines if is_counted else None


def holds_sequences(keys: list[str]) -> bool:
    return {"uid", "responses"} <= set(keys) and not {"questions", "concepts"}.isdisjoint(keys)


def _items(text: str) -> list[str]:
    """The numbers of a list, however they are separated or a spreadsheet has rewritten them."""
    return [item.removesuffix(".0") for item in re.findall(r'[^\s,;"[\]]+', normalize("NFKC", text))]


def _statements(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """A row a statement. Where some answer a question, the marks of whole lessons would count them again."""
    rows, verbs, voided = [], [], set[str]()
    for number, statement in _documents(name, iter(lines)):
        try:
            statement = statement.get("statement", statement)
            verbs.append(statement["verb"]["id"].rpartition("/")[2])
            rows.append(_statement(statement))
        except (AttributeError, KeyError, TypeError, ZeroDivisionError):
            raise DataError(f"statement {number} of {name} is not valid xAPI; export it again") from None
        voided.update([str(rows[-1]["exercise"])] if verbs[-1] == "voided" else [])
    has_answers = any(v == "answered" and r["score"] is not None for v, r in zip(verbs, rows, strict=True))
    for verb, row in zip(verbs, rows, strict=True):
        is_response = row["row_id"] not in voided and (verb == "answered" or not has_answers)
        yield row if is_response and row["score"] is not None else row | {"exercise": None, "score": None}


def _documents(name: str, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """JSON lines, or the one document that a learning record store answers with."""
    text, decoder, end, number = "\n".join(lines), json.JSONDecoder(), 0, 0
    try:
        while start := re.compile(r"\S").search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            found = document.get("statements", [document]) if isinstance(document, dict) else document
            for statement in found if isinstance(found, list) else [found]:
                yield (number := number + 1), statement
    except json.JSONDecodeError as error:
        raise DataError(f"line {error.lineno} of {name} is cut off or not JSON; export it again") from None


def _statement(statement: dict[str, Any]) -> Row:
    actor, result = statement["actor"], statement.get("result") or {}
    account, score = actor.get("account"), result.get("score") or {}
    student = actor.get("mbox") or actor.get("mbox_sha1sum") or actor.get("openid")
    share = score.get("scaled")
    if share is None and score.get("raw") is not None and score.get("max"):
        share = (score["raw"] - (score.get("min") or 0)) / (score["max"] - (score.get("min") or 0))
    success = result.get("success")
    return {
        "student": student.removeprefix("mailto:") if student else account and account["name"],
        "exercise": statement["object"].get("id"),
        "score": max(share, 0) if share is not None else score.get("raw") if success is None else success,
        "time": statement.get("timestamp") or statement.get("stored"),
        "row_id": statement.get("id"),
    }


def padded_sequences(
    name: str, header: list[str], rows: Iterable[tuple[int, int, list[str]]]
) -> Iterator[Row]:
    """As pyKT writes them. A student may go on in further rows, in which a mask of -1 marks old responses."""
    positions = Counter[str]()
    keys = [key for key in ("responses", "questions", "concepts", "selectmasks", "isrepeat") if key in header]
    for line, _, texts in (row for row in rows if row[2][header.index("uid")]):
        row = dict(zip(header, texts, strict=True))
        lists = [_items(row[key]) for key in keys]
        for cells in _side_by_side(name, line, lists):
            one = dict(zip(keys, cells, strict=True))
            if "-1" not in (one["responses"], one.get("selectmasks")):
                positions[row["uid"]] += one.get("isrepeat") != "1"
                yield {
                    "student": row["uid"],
                    "exercise": one.get("questions") or one.get("concepts"),
                    "score": one["responses"],
                    "position": positions[row["uid"]],
                } | ({"skill": one["concepts"].replace("_", "~~")} if "concepts" in one else {})


def _three_lines(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """A student is a count, a line of skills and a line of scores. Each file has students of its own."""
    filled = [(line, items) for line, text in enumerate(lines, 1) if (items := _items(text))]
    digest = value_digest([items for _, items in filled])[:12]
    for first in range(0, len(filled), 3):
        (line, count), *rest = filled[first : first + 3]
        lists = [items for _, items in rest]
        if len(lists) < 2 or count != [str(len(lists[0]))]:
            raise DataError(
                f"{name} is a knowledge-tracing sequence file, but line {line} does not start three lines "
                "of a count, skills and scores; export a row for each response instead"
            )
        for position, (skill, score) in enumerate(_side_by_side(name, line + 2, lists), 1):
            names = {"student": f"{digest}:{first}", "exercise": skill, "skill": skill}
            yield names | {"score": score, "position": position}


def _side_by_side(name: str, line: int, lists: list[list[str]]) -> Iterator[tuple[str, ...]]:
    if len(set(map(len, lists))) > 1:
        raise DataError(f"the sequences in line {line} of {name} differ in length; export it again")
    return zip(*lists, strict=True)
