"""The option ``--scheduler``, for every command whose work a cluster can take."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from artic.core.cluster import cluster

_OPTION = inspect.Parameter(
    "scheduler",
    inspect.Parameter.KEYWORD_ONLY,
    default=None,
    annotation=Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ],
)


def allow_cluster(app: typer.Typer, *names: str) -> None:
    """Add the option to some of an app's commands, named as their functions. By default to all."""
    for command in app.registered_commands:
        if command.callback and (not names or command.callback.__name__ in names):
            command.callback = _on_cluster(command.callback)


def _on_cluster(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*, scheduler: str | None, **options: Any) -> None:
        with cluster(scheduler):
            command(**options)

    signature = inspect.signature(command)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), _OPTION])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {_OPTION.name: _OPTION.annotation}
    return run
