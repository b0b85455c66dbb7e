"""Which exercises and skills to look at. The rows come from `sql/advice/`."""

from prereqflow.methods.interface import TagVerdict
from prereqflow.results.lookup import Row
from prereqflow.text import count

_UNJUDGED: dict[str, str] = {
    TagVerdict.ALONE: "there is one exercise a skill, or the same tags on all, so nothing to compare.",
    TagVerdict.FEW_STUDENTS: "too few students answered each exercise. Every term adds its own.",
    TagVerdict.ONLY_ABILITY: "in this log the tags say no more about a score than general ability does.",
}
# By view, a title and the columns.
_TO_LOOK_AT = {
    "mistagged": (
        "Exercises that may be mistagged",
        {
            "exercise": "Exercise",
            "tags": "Tagged",
            "fit": "Fit",
            "suggested_skill": "Suggested",
            "suggested_fit": "Fit then",
            "students": "Students",
        },
    ),
    "wrong_keys": (
        "Exercises that strong students get wrong",
        {"exercise": "Exercise", "discrimination": "Discrimination", "students": "Students"},
    ),
    "regrouping": (
        "Skills to merge or split",
        {"skill": "Skill", "suggestion": "Suggestion", "gain": "Gain on held-out students"},
    ),
}
VIEWS = ("tag_verdicts", *_TO_LOOK_AT)


def answer(rows: dict[str, list[Row]]) -> tuple[str, list[tuple[str, dict[str, str], list[Row]]]]:
    """From the rows of `VIEWS`: what to say, and the title, columns and rows of each listing."""
    counts = {row["tag_verdict"]: row["exercises"] for row in rows["tag_verdicts"]}
    wrong, fine = counts.pop(TagVerdict.WRONG, 0), counts.pop(TagVerdict.FIT, 0)
    cause, judged = _UNJUDGED.get(next(iter(counts), "")), count(wrong + fine, "exercise")
    if not wrong + fine:
        said = f"Cannot tell: {cause or 'too few students, or a version from before tags had verdicts.'}"
    else:
        said = f"The tags fit for the {judged} where a wrong one would probably have shown."
        if wrong:
            said = f"Probably {wrong:,} of the {judged} judged. Read each before you retag it."
        if cause:
            said += f" Cannot tell for {sum(counts.values()):,} more: {cause}"
    if keys := rows["wrong_keys"]:
        said += f" Strong students do worse than weak ones on {count(len(keys), 'exercise')}: check the key."
    if regrouping := rows["regrouping"]:
        said += f" Skills to merge or split: {len(regrouping):,}."
    return said, [(*_TO_LOOK_AT[view], rows[view]) for view in _TO_LOOK_AT if rows[view]]
