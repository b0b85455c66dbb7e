"""Nights at random, against a model that knows which exports were good and what people decided."""

# ruff: noqa: F811 (fixtures are imported)
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from prereqflow.digests import file_digest
from prereqflow.errors import UsageError
from prereqflow.locations import location
from prereqflow.pipeline import job
from prereqflow.store import storage
from prereqflow.store.decisions import Hold
from prereqflow.store.publish import roll_back, set_hold
from prereqflow.store.published import find
from tests.buckets import minio, proxy, url  # noqa: F401
from tests.pipeline.logs import files_holding, in_force, responses, write_log, write_settings
from tests.pipeline.nights import night, whole_night

OUT = Path("published")
COURSES = ("algebra", "geometry")


class Killed(BaseException):
    """Stands for SIGKILL between two writes. test_publish.py sends the real signal inside each."""


class College:
    """algebra comes from two files, of which the second is too small for its loss to show in the counts."""

    def __init__(self, seed, monkeypatch):
        self.rng, self.patch = random.Random(seed), monkeypatch
        self.students = dict.fromkeys(COURSES, 60)
        self.good = {course: {60} for course in COURSES}  # the sizes of the exports that were sound
        self.spoiled, self.holds, self.files, self.upgrades = {}, {}, {}, 0
        write_settings("algebra.csv", "late.csv", "geometry.csv")
        self.run()

    def export(self):
        for seed, course in enumerate(COURSES):
            log = responses(400, seed, course=course, time="2020-10-01 10:00:01").head(
                18 * self.students[course]
            )
            fault = self.spoiled.get(course)
            if fault == "shuffled":
                log = log.assign(score=np.random.default_rng(0).permutation(log["score"]))
            elif fault == "doubled":
                log = pd.concat([log, log.assign(time="2020-10-01 11:00:01")])
            elif fault in ("cut short", "empty"):
                log = log.head(18 * 35 if fault == "cut short" else 0)
            if course == "algebra":
                write_log("late.csv", log.head(36))
                log = log[36:]
            write_log(f"{course}.csv", log)
            if fault == "lost":
                Path("late.csv" if course == "algebra" else "geometry.csv").unlink()

    def run(self):
        self.export()
        outcomes = night(method="eps")
        current = {course: version for (course, _), version in in_force().items()}
        for course in COURSES:
            outcome, (hold, version) = outcomes.get(course), self.holds.get(course, (None, None))
            counts = find(OUT, course).manifest().counts
            assert counts.students in self.good[course]
            assert all(c.passed for c in find(OUT, course).manifest().checks if c.suite == "log")
            if hold is Hold.RETIRED:
                assert course not in current
            elif hold:
                assert current[course] == version
                assert outcome.exit_code or "rolled back" in outcome.detail
            elif course in self.spoiled:
                assert outcome.exit_code and outcome.detail
            else:
                assert (outcome.exit_code, counts.students) == (0, self.students[course]), outcome
                assert current[course] == outcome.version
        self.spoiled.clear()
        return outcomes

    def check_nothing_is_lost(self):
        files = {path: file_digest(path) for path in OUT.glob("*/*/*/**/*") if path.is_file()}
        assert self.files.items() <= files.items()
        self.files = files

    def new_rows(self, course):
        self.students[course] += self.rng.randint(1, 15)
        self.good[course].add(self.students[course])

    def bad_export(self, course):
        self.spoiled[course] = self.rng.choice(["shuffled", "doubled", "cut short", "empty", "lost"])

    def kill(self, course):
        self.new_rows(course)
        self.export()
        writes = iter(range(self.rng.randrange(3)))

        def dying(write):
            def until_killed(*arguments):
                if next(writes, None) is None:
                    raise Killed
                write(*arguments)

            return until_killed

        with self.patch.context() as patch, suppress(Killed):
            for name in ("write", "add_folder"):
                patch.setattr(storage, name, dying(getattr(storage, name)))
            night(method="eps")

    def roll_back(self, course):
        self.new_rows(course)
        self.run()
        if find(OUT, course).manifest().version > 1:
            self.holds[course] = Hold.ROLLED_BACK, roll_back(OUT, course, None, None).version

    def retire(self, course):
        self.holds[course] = Hold.RETIRED, set_hold(OUT, course, None, Hold.RETIRED).version

    def lift(self, _):
        for course in self.holds:
            set_hold(OUT, course, None, None)
        self.holds.clear()

    def upgrade(self, _):
        self.upgrades += 1
        self.patch.setattr(job, "code_digest", lambda *_, **__: f"release {self.upgrades}")
        self.patch.setenv("PREREQFLOW_MODEL__MAX_ITERATIONS", str(500 + self.upgrades))

    def lose_the_private_folder(self, _):
        shutil.rmtree(".prereqflow", ignore_errors=True)

    def lose_the_pointer_file(self, _):
        (OUT / "current.parquet").unlink(missing_ok=True)


EVENTS = [
    *[College.new_rows, College.bad_export, College.bad_export, College.lift] * 2,
    *(College.kill, College.roll_back, College.retire, College.upgrade),
    *(College.lose_the_private_folder, College.lose_the_pointer_file),
]


def test_the_current_graph_is_always_a_good_one(monkeypatch):
    college = College(0, monkeypatch)
    events = college.rng.sample(EVENTS * 2, 2 * len(EVENTS))
    while events:
        for event in events[:3]:
            event(college, college.rng.choice(COURSES))
            college.check_nothing_is_lost()
        del events[:3]
        college.run()
        college.check_nothing_is_lost()


class Year:
    """One course in a bucket and a warehouse, term after term. No export is bad, so no night may fail."""

    def __init__(self, seed, url, proxy):
        self.rng, self.out, self.proxy = random.Random(seed), location(url), proxy
        self.logs, self.removed, self.versions = {}, [], {}
        self.settings = (
            'method = "eps"\n[[sources]]\npaths = ["logs"]\n[destination]\ndatabase = "w.duckdb"\n'
        )
        Path("prereqflow.toml").write_text(f'out = "{url}"\n{self.settings}')

    def begin(self, term):
        self.term, self.day = (
            term,
            pd.Timestamp("2020-01-01 10:00:01") + pd.Timedelta(days=120 * len(self.logs)),
        )
        self.roll = responses(400, len(self.logs), course="algebra", term=term, time=self.day)
        self.roll["student"] += term
        self.logs[term], self.roll = self.roll[: 18 * 50], self.roll[18 * 50 :]

    def run(self):
        write_log(f"logs/{self.term}.csv", self.logs[self.term])
        self.proxy.spoil("lose reply", "PUT", self.rng.choice([".staging", "manifest", "current.parquet"]))
        outcomes = whole_night()
        for (_, term), outcome in outcomes.items():
            assert outcome.status in ("published", "unchanged", "retired"), outcome
            if term and outcome.version:
                assert (outcome.status == "published") == (outcome.version != self.versions.get(term))
                self.versions[term] = outcome.version
        with duckdb.connect("w.duckdb") as warehouse:
            pooled = warehouse.sql("select term, students from prereqflow_course_terms").fetchall()
        assert dict(pooled) == {term: log["student"].nunique() for term, log in self.logs.items()}
        assert not any(files_holding(student, ".prereqflow") for student in self.removed)

    def new_students(self):
        self.logs[self.term] = pd.concat([self.logs[self.term], self.roll[: 18 * 20]])
        self.roll = self.roll[18 * 20 :]

    def retake(self):
        log, rng = self.logs[self.term], np.random.default_rng(0)
        again = log.assign(
            time=self.day + pd.Timedelta(days=7), score=log["score"].mask(rng.random(len(log)) < 0.3, 1)
        )
        self.logs[self.term] = pd.concat([log, again])

    def remove_a_student(self, term=None):
        log = self.logs[term := term or self.term]
        self.removed.append(log["student"].iloc[0])
        self.logs[term] = log[log["student"] != self.removed[-1]]
        write_log(f"logs/{term}.csv", self.logs[term])

    def a_month_passes(self):
        for path in Path(".prereqflow").rglob("*"):
            os.utime(path, (path.stat().st_mtime - 40 * 86_400,) * 2)

    def trial(self):
        write_log("trial.csv", self.logs[self.term].head(18 * 35))
        whole_night("trial.csv", out="scratch")

    def second_folder(self):
        Path("second.toml").write_text(f'out = "second"\nwork = "second work"\n{self.settings}')
        with (
            pytest.MonkeyPatch.context() as patch,
            pytest.raises(UsageError, match="another published folder"),
        ):
            patch.setenv("PREREQFLOW_CONFIG", "second.toml")
            whole_night(term=self.term)

    def archive(self, term):
        self.proxy.spoil("lose reply", "PUT", "decisions")
        set_hold(self.out, "algebra", term, Hold.ARCHIVED)
        self.remove_a_student(term)
        self.run()
        Path(f"logs/{term}.csv").unlink()


@pytest.mark.slow
def test_three_terms_pass_with_no_false_hold_and_no_silent_wait(url, proxy):
    year = Year(0, url, proxy)
    events = [Year.new_students, Year.remove_a_student, Year.a_month_passes, Year.trial] * 2
    events = year.rng.sample([*events, Year.retake, Year.second_folder], 10)
    for last, term in ((None, "spring"), ("spring", "summer"), ("summer", "fall")):
        year.begin(term)
        year.archive(last) if last else year.run()
        for _ in range(2):
            for event in events[:2]:
                event(year)
            del events[:2]
            year.run()

    set_hold(year.out, "algebra", "spring", Hold.RETIRED)
    year.removed += [year.logs.pop("spring")["student"].iloc[0]]
    year.run()
