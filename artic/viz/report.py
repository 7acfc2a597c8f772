"""Reports: one HTML file that holds its text, tables and figures and needs nothing else."""

import io
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import partial
from html import escape
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from artic.core.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2.2rem } h3 { font-size: 1rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: left; vertical-align: top }
thead th { border-bottom: 1px solid #222 } tbody tr:nth-child(even) { background: #f4f4f4 }
.number { text-align: right }
figure { margin: 1rem 0; break-inside: avoid } img { max-width: 100% }
figcaption, .caption { color: #555; font-size: .9rem; margin: .3rem 0 }
.note { border-left: 4px solid #e69f00; background: #fdf6e7; padding: .5rem .8rem }
"""
_DOTS_AN_INCH = 160


class Cell(NamedTuple):
    """A table's ``value`` on a ``colour`` such as "#fde0c5", with a ``tooltip``."""

    value: object
    colour: str = ""
    tooltip: str = ""


class Report:
    """A page that grows from top to bottom. Whatever text it is given stays text.

    >>> "a &lt; b" in Report("Results").heading("Errors").paragraph("a < b").html()
    True
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self._parts = [_tag("h1", title)]

    def heading(self, text: str, level: int = 1) -> Self:
        """Start a section, or with ``level`` 2 a subsection."""
        return self._add(_tag(f"h{level + 1}", text))

    def paragraph(self, text: str) -> Self:
        """Add a paragraph."""
        return self._add(_tag("p", text))

    def note(self, text: str) -> Self:
        """Add a paragraph that stands out, for what the reader must not miss."""
        return self._add(_tag("p", text, "note"))

    def bullets(self, items: Iterable[str]) -> Self:
        """Add a list."""
        return self._add(f"<ul>{''.join(_tag('li', item) for item in items)}</ul>")

    def facts(self, facts: Mapping[str, object]) -> Self:
        """Add a table of names and values."""
        rows = (f"<tr>{_tag('th', k)}{_tag('td', _text(v, 2))}</tr>" for k, v in facts.items())
        return self._add(f'<div class="table"><table>{"".join(rows)}</table></div>')

    def table(
        self,
        rows: "DataFrame | Iterable[Mapping[str, Any]]",
        caption: str = "",
        *,
        decimals: int = 2,
        max_rows: int = 2000,
    ) -> Self:
        """Add a table. An index that is more than row numbers is shown; missing values are blank.

        A value may be a `Cell`. Rows past ``max_rows`` are left out and counted under the table.
        """
        import pandas as pd

        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), dtype=object)
        n_left_out, frame = len(frame) - max_rows, frame.head(max_rows)
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            names = [name or "" for name in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        columns = [
            [None if value is pd.NA else value for value in column.tolist()]
            for _, column in frame.items()
        ]
        kinds = ["number" * all(map(_is_number, column)) for column in columns]
        head = "".join(_tag("th", _text(n, decimals), k) for n, k in zip(frame, kinds, strict=True))
        body = "".join(
            f"<tr>{''.join(map(partial(_cell, decimals), row, kinds))}</tr>\n"
            for row in zip(*columns, strict=True)
        )
        if caption:
            self._add(_tag("p", caption, "caption"))
        self._add(f'<div class="table"><table><thead><tr>{head}</tr></thead>{body}</table></div>')
        if n_left_out > 0:
            self._add(_tag("p", f"{n_left_out} more rows are not shown.", "caption"))
        return self

    def figure(self, figure: "Figure", caption: str = "") -> Self:
        """Add a matplotlib figure as it looks now, and close it."""
        from matplotlib import pyplot

        buffer = io.BytesIO()
        figure.savefig(
            buffer,
            format="png",
            dpi=_DOTS_AN_INCH,
            bbox_inches="tight",
            metadata={"Software": None},
        )
        pyplot.close(figure)
        return self._add(
            f'<figure><img width="{figure.get_figwidth() * 110:.0f}" alt="{escape(caption)}" '
            f'src="data:image/png;base64,{b64encode(buffer.getvalue()).decode()}">'
            f"{_tag('figcaption', caption)}</figure>"
        )

    def html(self) -> str:
        """Return the page. Its content policy forbids the browser any request and any script."""
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"{_tag('title', self.title)}<style>{_STYLE}</style></head><body>\n"
            + "\n".join(self._parts)
            + "\n</body></html>\n"
        )

    def write(self, path: PathLike) -> None:
        """Write the page atomically."""
        write_text(Path(path), self.html())

    def _add(self, html: str) -> Self:
        self._parts.append(html)
        return self


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _cell(decimals: int, given: object, kind: str) -> str:
    value, colour, tooltip = given if isinstance(given, Cell) else Cell(given)
    attributes = {"class": kind, "style": colour and f"background:{colour}", "title": tooltip}
    written = "".join(f' {name}="{escape(text)}"' for name, text in attributes.items() if text)
    return f"<td{written}>{escape(_text(value, decimals))}</td>"


def _is_number(value: object) -> bool:
    value = value.value if isinstance(value, Cell) else value
    return value is None or (isinstance(value, Real) and not isinstance(value, bool))


def _text(value: object, decimals: int) -> str:
    """Return a cell's text. A small number, such as a p-value, is never rounded to zero."""
    if value is None or value != value:
        return ""
    if isinstance(value, tuple):
        return " ".join(_text(part, decimals) for part in value).strip()
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return f"{number:.2g}" if 0 < abs(number) < 10**-decimals else f"{number:.{decimals}f}"
    return str(value)
