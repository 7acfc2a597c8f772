"""What every experiment gives: numbers for programs, and a report for people."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.files import PathLike
from artic.core.outputs import check_results, write_results
from artic.core.skips import Skip
from artic.experiments.reporting import account_for
from artic.viz.report import Report

_FILES = ("results.json", "report.html")


@dataclass(frozen=True)
class Outcome:
    """The ``results`` as ``results.json`` holds them, and the ``html`` of the report."""

    results: dict[str, Any]
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        return self.html


def check_out(out: PathLike | None) -> None:
    """Find out, before the work is done, whether `conclude` would be refused."""
    if out is not None:
        check_results(Path(out), _FILES)


def conclude(
    out: PathLike | None, results: dict[str, Any], report: Report, skipped: Iterable[Skip]
) -> Outcome:
    """Return an experiment's outcome, and write it if a folder is named. NaN becomes null."""
    results = results | {"skipped": account_for(skipped, report)}
    outcome = Outcome(_plain(results), report.html())
    if out is not None:
        texts = json.dumps(outcome.results, indent=1), outcome.html
        write_results(Path(out), dict(zip(_FILES, texts, strict=True)))
    return outcome


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
