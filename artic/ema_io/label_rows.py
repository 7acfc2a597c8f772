"""Label files with a row for each label: MOCHA, ESPS, TIMIT, HTK, Nemours and spreadsheets."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text
from artic.core.labels import Interval, Tier
from artic.ema_io.columns import split_unit
from artic.ema_io.tables import from_cell

HTK_RATE = 10_000_000
MLF_MAGIC = "#!MLF!#"
_NUMBER = r"[-+]?(?:\d++(?:{0}\d*+)?|{0}\d++)(?:[eE][-+]?\d++)?"
# A comma is a decimal mark where something else parts the columns, and else it parts them.
_FORMS = [
    (_NUMBER.format("[.,]"), r"(?:\s*+[;|]\s*+|\s++)"),
    (_NUMBER.format(r"\."), r"\s*+,\s*+"),
]
_TIMES_FIRST = [re.compile(rf'"?({n})"?({gap})"?({n})"?(?:{gap}(.*))?') for n, gap in _FORMS]
_LABEL_FIRST = [
    re.compile(rf'("[^"]*"|[^\s,;|]++){gap}"?({n})"?{gap}"?({n})"?[\s,;]*+') for n, gap in _FORMS
]
_ESPS_ROW = re.compile(rf"({_NUMBER.format('[.,]')})(?:\s++-?\d++(?:\s++(.*))?)?")
_HEADINGS = {
    "start": r"(start|begin|onset)([ _]?time)?|[tx]min",
    "end": r"(end|stop|offset)([ _]?time)?|[tx]max",
    "label": r"label|text|phone(me)?|segment|word",
    "tier": r"tier([ _]?name)?",
}
# A row whose first time is spoilt must not pass for a title.
_SPOILT = re.compile(r'"?[-+.]?\d|[^\s,;]*+[\s,;]++\d++\.\d++[\s,;]++\S++$')


class MlfEntry(NamedTuple):
    """The ``labels`` of one utterance, and their ``intervals`` if the file gives times."""

    labels: tuple[str, ...]
    intervals: Tier | None


def is_esps(lines: list[str]) -> bool:
    """A lone # ends an ESPS header, but it may also be part of a comment above other rows."""
    if "#" not in lines:
        return False
    rows = [line.split() for line in lines[lines.index("#") + 1 :] if line[:1].isdigit()]
    second = [row[1] for row in rows if len(row) > 1]
    colours = all(re.fullmatch(r"-?\d{1,3}", value) for value in second)
    return colours and not (len(rows) > 1 and [row[0] for row in rows[1:]] == second[:-1])


def parse_esps(path: Path, lines: list[str]) -> Tier:
    """Return rows of end time, colour and label as intervals."""
    intervals, start = [], 0.0
    first = lines.index("#") + 1
    for number, line in enumerate(lines[first:], first + 1):
        if not line or line.startswith("#"):
            continue
        if not (row := _ESPS_ROW.fullmatch(line)):
            raise _bad_line(path, number, "end time, colour and label", line)
        end = _number(row[1])
        intervals.append(Interval(start, end, (row[2] or "").split(";")[0].strip()))
        start = end
    return tuple(intervals)


def parse_rows(path: Path, lines: list[str]) -> Tier:
    """Return rows of start, end and label, or of label, start and end, in the file's own unit."""
    label_first = not any(map(_times_first, lines)) and any(map(_label_first, lines))
    parse = _label_first if label_first else _times_first
    intervals: list[Interval] = []
    for number, line in enumerate(lines, 1):
        if interval := parse(line):
            intervals.append(interval)
        elif re.match(_SPOILT if not intervals else r'[\s,;"]*+[^\s,;"#.]', line):
            raise _bad_line(path, number, "start, end and label", line)
    return tuple(intervals)


def find_header(lines: list[str]) -> tuple[int, str, dict[str, int]] | None:
    """Return the line, separator and columns of a header that names start, end and label."""
    for number, line in enumerate(lines[:20]):
        if separator := next((mark for mark in "\t;|," if mark in line), None):
            names = [split_unit(cell.strip(' "#').casefold())[0] for cell in line.split(separator)]
            found = {
                key: index
                for key, pattern in _HEADINGS.items()
                for index, name in reversed(list(enumerate(names)))
                if re.fullmatch(pattern, name)
            }
            if found.keys() >= {"start", "end", "label"}:
                return number, separator, found
    return None


def parse_table(path: Path, lines: list[str]) -> dict[str, Tier]:
    """Return the tiers of a table whose header `find_header` knows, its columns in any order.

    Times are in the file's own unit, unless the header says "ms".
    """
    first, separator, columns = find_header(lines) or (0, ",", {})
    unit = split_unit(lines[first].split(separator)[columns["start"]].strip(' "'))[1]
    scale = 1000 if unit in ("ms", "msec") else 1
    reader = csv.reader(
        [f"{line}\n" for line in lines[first + 1 :]], delimiter=separator, skipinitialspace=True
    )
    tiers: dict[str, list[Interval]] = {}
    try:
        for cells in reader:
            if "".join(cells).strip() and not (cells[0].startswith("# ")):
                row = {
                    key: from_cell("".join(cells[i : i + 1]).strip()) for key, i in columns.items()
                }
                if reader.line_num == 1 and not re.search(r"\d", row["start"] + row["end"]):
                    continue  # A row of units.
                start, end = (_number(row[key]) / scale for key in ("start", "end"))
                tiers.setdefault(row.get("tier", ""), []).append(Interval(start, end, row["label"]))
    except (ValueError, csv.Error):
        number = first + reader.line_num
        raise _bad_line(path, number + 1, "start and end as numbers", lines[number]) from None
    return {name: tuple(rows) for name, rows in tiers.items()}


def read_mlf(path: PathLike) -> dict[str, MlfEntry]:
    """Read an HTK master label file.

    Returns
    -------
    dict
        Each entry under its pattern, without ``*/`` in front and without the extension. Of
        several alternatives, the first is taken.
    """
    path = Path(path)
    entries: dict[str, MlfEntry] = {}
    name, rows, wanted = None, list[str](), True
    for number, line in enumerate(map(str.strip, read_text(path, limit=2**30).split("\n")), 1):
        if not line or (name is None and line.startswith("#")):
            continue
        if name is None:
            if not (pattern := re.fullmatch(r'"(?:\*[/\\])?(.+?)(?:\.\w+)?"', line)):
                raise _bad_line(path, number, 'a name like "*/0001.lab"', line)
            name, rows, wanted = pattern[1].replace("\\", "/"), [], True
        elif line == ".":
            entries.setdefault(name, _mlf_entry(rows))
            name = None
        elif wanted := wanted and line != "///":
            rows.append(line)
    if name is not None or not entries:
        raise InputError(f"{path} is truncated: an entry must end with a line that holds a dot.")
    return entries


def _mlf_entry(lines: list[str]) -> MlfEntry:
    rows = [row for line in lines if (row := _times_first(line))]
    if not rows or len(rows) < len(lines):
        return MlfEntry(tuple(_label(line, " ") for line in lines), None)
    intervals = tuple(Interval(a / HTK_RATE, b / HTK_RATE, label) for a, b, label in rows)
    return MlfEntry(tuple(row.label for row in rows), intervals)


def _times_first(line: str) -> Interval | None:
    row = _TIMES_FIRST[0].fullmatch(line) or _TIMES_FIRST[1].fullmatch(line)
    return Interval(_number(row[1]), _number(row[3]), _label(row[4] or "", row[2])) if row else None


def _label_first(line: str) -> Interval | None:
    row = _LABEL_FIRST[0].fullmatch(line) or _LABEL_FIRST[1].fullmatch(line)
    return Interval(_number(row[2]), _number(row[3]), _label(row[1], " ")) if row else None


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _label(rest: str, gap: str) -> str:
    """Return the first field. HTK puts a score and further labels after it."""
    if quoted := re.match(r'"((?:[^"]|"")*+)"', rest):
        return quoted[1].replace('""', '"')
    separator = gap.strip() or ("\t" if gap == "\t" else None)
    return "".join(rest.split(separator, 1)[:1]).strip()


def _bad_line(path: Path, number: int, expected: str, line: str) -> InputError:
    return InputError(
        f"{path}, line {number}: expected {expected}; found {line[:60]!r}. Correct the line."
    )
