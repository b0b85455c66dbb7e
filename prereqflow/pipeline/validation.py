"""Running the Great Expectations suites on frames."""

import json
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from prereqflow.digests import value_digest
from prereqflow.errors import UsageError
from prereqflow.results.manifest import Check

_NAMES = ("steps", "matrix", "q_matrix", "size", "log", "graph", "skills", "change")
# Great Expectations keeps one context a process, and a Dask worker may run several course terms.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Suites:
    """The JSON of each suite, by name."""

    texts: dict[str, str]

    @cached_property
    def digest(self) -> str:
        return value_digest(self.texts)

    def has_checks(self, name: str) -> bool:
        return bool(json.loads(self.texts[name])["expectations"])


def load_suites(overrides: Path | None) -> Suites:
    """The built-in suites, each replaced by a file of its name in `overrides`."""
    paths = {name: Path(str(files("prereqflow.expectations"))) / f"{name}.json" for name in _NAMES}
    if overrides is not None:
        own = {path.stem: path for path in overrides.glob("*.json")}
        if not own or not own.keys() <= paths.keys():
            raise UsageError(
                f"checks.suites: {overrides} must hold some of {'.json, '.join(_NAMES)}.json and no others"
            )
        paths |= own
    return Suites({name: _read_suite(path) for name, path in paths.items()})


def _read_suite(path: Path) -> str:
    try:
        suite = json.loads(path.read_bytes())
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(suite, dict) or not isinstance(suite.get("expectations"), list):
        raise UsageError(f'{path} is not a Great Expectations suite: it has no list "expectations"')
    return json.dumps(suite)


def validate(
    frames: Mapping[str, pd.DataFrame], suites: Suites, parameters: Mapping[str, object]
) -> list[Check]:
    """Check each frame against the suite of its name. A result holds figures, never a value of a row."""
    checks = []
    with _ONE_AT_A_TIME:
        for name, frame in frames.items():
            batch = batch_definition().get_batch({"dataframe": frame})
            results = batch.validate(
                _parse_suite(name, suites.texts[name]),
                expectation_parameters=dict(parameters),
                result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
            )
            checks += sorted(
                (_check(name, result) for result in results.results), key=lambda check: check.name
            )
    return checks


@cache
def batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx  # Takes seconds, so only runs that validate pay for it.
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("frames").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("frame")


def _parse_suite(name: str, text: str) -> Any:
    import great_expectations as gx
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    fields = json.loads(text)
    try:
        # One by one, since a suite drops an expectation that it cannot make.
        made = [ExpectationConfiguration(**each).to_domain_obj() for each in fields["expectations"]]
        return gx.ExpectationSuite(**fields | {"expectations": made})
    except (TypeError, ValueError, gx.exceptions.GreatExpectationsError) as error:
        raise UsageError(f"{name}.json is not a Great Expectations suite: {error}") from None


def _check(suite: str, result: Any) -> Check:
    config = result.expectation_config
    meta = config.meta or {}
    observed = result.result.get("observed_value", result.result.get("unexpected_count"))
    # An expectation that could not run, as on a missing column, fails with an empty result.
    ran = bool(result.result) or result.success
    advice = meta.get("advice", "") if ran else "It could not run; check its column names."
    if "observed_value" in result.result:
        bounds = {"at least": config.kwargs.get("min_value"), "at most": config.kwargs.get("max_value")}
        wanted = " and ".join(
            f"{word} {bound:,.10g}" for word, bound in bounds.items() if isinstance(bound, int | float)
        )
        advice = f"Wanted {wanted}. {advice}" if wanted else advice
    return Check(
        suite=suite,
        name=config.description or config.type,
        severity="critical" if config.severity == "critical" or not ran else "warning",
        passed=bool(result.success),
        observed=float(observed) if pd.api.types.is_number(observed) and pd.notna(observed) else None,
        advice=advice,
        too_little_data=ran and meta.get("too_little_data", False),
    )
