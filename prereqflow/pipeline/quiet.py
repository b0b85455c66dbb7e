"""A night on which nothing has changed, which needs no flow and so no server."""

import logging
from contextlib import suppress

from prereqflow.errors import PrereqflowError
from prereqflow.pipeline import ending, reading
from prereqflow.pipeline.courses import plan_courses
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.feeds import SourceResult
from prereqflow.pipeline.outcome import Outcome
from prereqflow.pipeline.plan import plan_jobs
from prereqflow.pipeline.run import Run
from prereqflow.store.publish import mend

logger = logging.getLogger(__name__)


def quiet_night(run: Run) -> list[Outcome] | None:
    """None if there is work to do, or any fault. The flow then meets that too, and has retries."""
    if run.refresh or run.dry_run:
        return None
    with (
        suppress(PrereqflowError),
        private_faults("looking for changes", run.settings.work / "error.log"),
        run.private.holding_sources([source.key for source in run.needed_sources]),
    ):
        known, outcomes = ending.listed_versions(run.settings.out), _outcomes(run)
        if outcomes is not None and ending.with_news(outcomes, known) == outcomes:
            mend(run.settings.out)
            for deliver in ending.deliveries(run, outcomes, ending.no_secret):
                logger.info("%-15s %s", "deliver", deliver())
            return ending.in_order(outcomes)
    return None


def _outcomes(run: Run) -> list[Outcome] | None:
    read = []
    for source in run.needed_sources:
        if (ingested := reading.unchanged(run, source, ending.no_secret)) is None:
            return None
        read.append((source, ingested))
    for source, ingested in read:
        logger.info("%-15s %s (cached)", "ingest", reading.summary(source, ingested))
        for stage, line, level in reading.notes(source, ingested):
            logger.log(level, "%-15s %s", stage, line)
    terms = plan_jobs(run, [SourceResult(*each) for each in read])
    if terms.jobs or (courses := plan_courses(run, terms, terms.outcomes)).jobs:
        return None
    outcomes = terms.outcomes + courses.outcomes
    return None if any(outcome.exit_code for outcome in outcomes) else outcomes
