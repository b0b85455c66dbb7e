"""The records of runs that needed no server. They wait under PREFECT_HOME for the next run that does."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from prereqflow.files import locked, replace_file
from prereqflow.pipeline.outcome import Outcome
from prereqflow.pipeline.run import Run

_FOLDER = "prereqflow-quiet-runs"


def save_record(home: Path, run: Run, outcomes: list[Outcome]) -> None:
    name = f"{run.settings.course or 'all courses'} / {run.settings.term or 'all terms'}"
    record = [name, run.started_at.isoformat(), list(map(asdict, outcomes))]
    (home / _FOLDER).mkdir(parents=True, exist_ok=True)
    replace_file(home / _FOLDER / f"{run.id}.json", json.dumps(record).encode())


def send_records(home: Path, flow: Any) -> None:
    """Each becomes a completed run of the flow, scheduled for when it ran, with its table of outcomes."""
    from prefect import get_client
    from prefect.client.schemas.actions import ArtifactCreate
    from prefect.states import Completed, Scheduled

    with locked(home / _FOLDER / ".lock", "another run's records"), get_client(sync_client=True) as client:
        for path in (home / _FOLDER).glob("*.json"):
            name, began, outcomes = json.loads(path.read_bytes())
            scheduled: Any = Scheduled(scheduled_time=datetime.fromisoformat(began))
            run = client.create_flow_run(flow, name=name, state=scheduled)
            client.set_flow_run_state(
                run.id, Completed(message=f"Nothing had changed at {began}."), force=True
            )
            table = {
                "key": "outcomes",
                "description": "outcomes",
                "type": "table",
                "data": json.dumps(outcomes),
            }
            client.create_artifact(ArtifactCreate(flow_run_id=run.id, **table))
            path.unlink()
