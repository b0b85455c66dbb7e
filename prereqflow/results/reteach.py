"""What to reteach: the weakest skills, their learning curves, and how scores moved between terms."""

from statistics import NormalDist

from prereqflow.methods.decide import thresholds
from prereqflow.results.advice_rows import move_rows
from prereqflow.results.answers import Answer, Listing, ToDo
from prereqflow.results.graph import Graph, SkillFlag
from prereqflow.results.lookup import Row, records
from prereqflow.results.past import Past
from prereqflow.text import count, percent, quoted

_FLAGS = {
    SkillFlag.NO_GAIN: "Practice does little for {}.",
    SkillFlag.KNOWN: "Nearly everyone had {} from the start.",
}
_MARGIN = "“Give or take” is a 95% interval, in points."


def curves_by_skill(graph: Graph) -> dict[str, list[Row]]:
    curves: dict[str, list[Row]] = {}
    for row in records(graph.curves.dropna(subset="error_rate")):
        curves.setdefault(row["skill"], []).append(row)
    return curves


def clearly_weak(scores: list[Row]) -> list[Row]:
    """Of the rows of `skill_scores`, those further below the course's score than chance would put any."""
    least = _least_errors(len(scores))
    return [row for row in scores if row["course_score"] - row["mean_score"] > least * row["error"]]


def weakest_to_do(scores: list[Row]) -> ToDo:
    if weak := clearly_weak(scores):
        row = weak[0]
        why = (
            f"{_scored(row)}, give or take {100 * thresholds.INTERVAL * row['error']:.0f} points. "
            "The gap is more than chance, though its exercises may simply be harder."
        )
        why += " Practice alone does little for it." if row["flag"] == SkillFlag.NO_GAIN else ""
        return ToDo(f"Reteach {quoted(row['skill'])}.", why, "reteach")
    row = min(scores, key=lambda row: row["mean_score"])
    why = f"{_scored(row)}. That is the lowest score, but it could be chance."
    return ToDo(f"Check how students are doing on {quoted(row['skill'])}.", why, "reteach")


def weakest(graph: Graph, scores: list[Row]) -> Answer:
    question = "What should be retaught?"
    if not scores:
        return Answer(
            "reteach", question, "Cannot tell: no skill has enough students for its score to be shown."
        )
    if weak := clearly_weak(scores):
        said = [
            f"Scores are clearly below the course's {percent(scores[0]['course_score'])} "
            f"in {quoted(weak[0]['skill'])}"
            + (f" and {count(len(weak) - 1, 'other skill')}." if weak[1:] else ".")
        ]
    else:
        said = ["Cannot tell which skill is weakest: with these students, the gaps could be chance."]
    for flag in SkillFlag:
        if flagged := [row for row in scores if row["flag"] == flag]:
            said.append(_FLAGS[flag].format(count(len(flagged), "skill")))
    columns = {"skill": "Skill", "mean_score": "Score", "margin": "Give or take", "students": "Students"}
    if curves := curves_by_skill(graph):
        columns |= {"curve": "Errors, with practice", "flag": "Note"}
    elif graph.route.empty and not graph.diagnostics.get("form"):
        said.append("Learning curves need a log with a time or a position.")
    rows = [
        row
        | {
            "margin": round(thresholds.INTERVAL * row["error"], 3),
            "curve": [point["error_rate"] for point in curves.get(row["skill"], [])],
        }
        for row in scores
    ]
    listing = Listing("Skills, from the surest to be weak", columns, rows)
    return Answer("reteach", question, " ".join([*said, _MARGIN]), [listing])


def moves(past: Past) -> list[Answer]:
    """Nothing where there is no earlier term."""
    if not past.terms:
        return []
    earlier, later = (x.term for x in past.terms)
    question = f"How did scores move from {quoted(earlier)} to {quoted(later)}?"
    if not (rows := move_rows(*past.terms)):
        return [Answer("moves", question, "Cannot tell: no skill has a score in both terms.")]
    least = _least_errors(2 * len(rows))
    for row in rows:
        row["margin"] = round(thresholds.INTERVAL * row["change_error"], 3)
        way = "rose" if row["change"] > 0 else "fell"
        row["verdict"] = way if abs(row["change"]) > least * row["change_error"] else "could be chance"
    fell, rose = (sum(row["verdict"] == way for row in rows) for way in ("fell", "rose"))
    hidden = 100 * least * sorted(row["change_error"] for row in rows)[len(rows) // 2]
    said = (
        f"Of {count(len(rows), 'skill')}, {fell:,} fell and {rose:,} rose by more than chance. "
        "Other students or other exercises can do that, as well as other teaching."
        if fell or rose
        else f"Cannot tell for moves under about {hidden:.0f} points, which here could be chance. "
        f"None of {count(len(rows), 'skill')} moved by more than chance."
    )
    columns = {
        "skill": "Skill",
        "earlier_score": "Before",
        "mean_score": "After",
        "change": "Change",
        "margin": "Give or take",
        "verdict": "Verdict",
    }
    return [Answer("moves", question, said, [Listing("Skills, from the surest fall", columns, rows)])]


def _scored(row: Row) -> str:
    return (
        f"The course's mean score is {percent(row['course_score'])}, "
        f"and this skill's {count(row['students'], 'student')} got {percent(row['mean_score'])}"
    )


def _least_errors(tests: int) -> float:
    """The standard errors that chance passes, in any of so many tests, as seldom as `SIGNIFICANT` in one."""
    normal = NormalDist()
    return -normal.inv_cdf(normal.cdf(-thresholds.SIGNIFICANT) / max(tests, 1))
