"""Write ``reference.md`` from the signatures and docstrings of the public calls."""

import inspect
from pathlib import Path

import artic

_SECTIONS = {
    "core": "Types and errors",
    "ema_io": "Reading and writing",
    "sessions": "Cleaning and measuring",
    "viz": "Pictures",
    "features": "Features",
    "language": "Lexicons and language models",
    "models": "Models",
    "analysis": "Summaries, conversion, scoring and search",
    "experiments": "Experiments",
}
_HEAD = """# Python reference

Everything here is an attribute of `artic`. `help(artic.train)` gives a call's options, with
their defaults, shapes and units; `artic train --help` does the same for a command.

A corpus is a folder or a `Corpus`, and a model a file or the object. `only` is a list of ids or
a file of them, `jobs` the number of cores, and `out` where results are written, if anywhere.
Bad input raises `InputError`. What a call skips is logged to the `artic` logger.
"""


def _entry(name: str, item: object) -> str:
    if inspect.isfunction(item):
        parameters = inspect.signature(item).parameters.values()
        names = [f"**{p.name}" if p.kind is p.VAR_KEYWORD else p.name for p in parameters]
        n_positional = sum(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
        if any(p.kind is p.KEYWORD_ONLY for p in parameters):
            names.insert(n_positional, "*")
        name += f"({', '.join(names)})"
    summary = (inspect.getdoc(item) or "").split("\n")[0].replace("``", "`")
    return f"| `{name}` | {summary} |"


def reference() -> str:
    """Return the page."""
    public = {name: getattr(artic, name) for name in artic.__all__ if name[0] != "_"}
    public |= {
        f"viz.{name}": getattr(artic.viz, name) for name in artic.viz.__all__ if name != "plot"
    }
    rows: dict[str, list[str]] = {package: [] for package in _SECTIONS}
    for name, item in sorted(public.items()):
        if callable(item):
            rows[item.__module__.split(".")[1]].append(_entry(name, item))
    table = "\n## {}\n\n| Name | What it is |\n|---|---|\n{}\n"
    return _HEAD + "".join(table.format(_SECTIONS[k], "\n".join(own)) for k, own in rows.items())


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
