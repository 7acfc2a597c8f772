"""How objects show themselves in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

_MAX_ROWS = 60


class Summary(NamedTuple):
    """A ``title``, named ``facts``, and ``rows`` that each map a column's name to its value."""

    title: str
    facts: Mapping[str, object]
    rows: Sequence[Mapping[str, object]] = ()


class Summarised:
    """Base of the classes that Jupyter shows as tables."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        title, facts, rows = self._summary()
        html = f"<strong>{escape(title)}</strong><table>"
        html += "".join(f"<tr>{_cells('th', k)}{_cells('td', v)}</tr>" for k, v in facts.items())
        if rows:
            html += f"</table><table><tr>{_cells('th', *rows[0])}</tr>"
            html += "".join(f"<tr>{_cells('td', *row.values())}</tr>" for row in rows[:_MAX_ROWS])
        rest = f"and {len(rows) - _MAX_ROWS} more" if len(rows) > _MAX_ROWS else ""
        return f"{html}</table>{rest}"


def _cells(tag: str, *values: object) -> str:
    texts = (f"{value:.5g}" if isinstance(value, float) else str(value) for value in values)
    return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)
