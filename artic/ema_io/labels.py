"""Phone label files: MOCHA, ESPS, TIMIT and HTK rows, and a tier of a TextGrid."""

import math
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text
from artic.core.labels import Interval, Tier, as_phones
from artic.ema_io.audio import AudioHeader, read_audio_header
from artic.ema_io.textgrid import is_textgrid, parse_textgrid

SUFFIXES = (".textgrid", ".phn", ".lab")
OVERRUN = 0.25
"""Seconds by which labels may outlast their audio."""

_OVERLAP = 0.0011
_TIMIT_RATE = 16_000
_HTK_RATE = 10_000_000
_PHONE_TIERS = re.compile(r"(.* - )?(phon(e|eme|etic)?s?|segments?|mau)", re.IGNORECASE)
_NUMBER = r"[-+]?(?:\d+{0}?\d*|{0}\d+)(?:[eE][-+]?\d+)?"
# A comma is a decimal mark where something else parts the columns, and else it parts them.
_ROWS = [
    re.compile(rf'"?({number})"?{gap}"?({number})"?(?:{gap}(.*))?')
    for number, gap in [
        (_NUMBER.format("[.,]"), r"(?:\s*[;|]\s*|\s+)"),
        (_NUMBER.format(r"\."), r"\s*,\s*"),
    ]
]
_ESPS_ROW = re.compile(rf"({_NUMBER.format('[.,]')})(?:\s+-?\d+(?:\s+(.*))?)?")


def read_phones(
    path: PathLike,
    *,
    audio: PathLike | None = None,
    tier: str | None = None,
    sample_rates: tuple[int, ...] = (),
) -> Tier:
    """Read phone labels in any layout that artic knows.

    Parameters
    ----------
    path
        A TextGrid, an ESPS file, or rows of start, end and label.
    audio
        The sound that the labels belong to. Its length shows whether whole numbers count
        samples or 100 ns, and labels that outlast it are refused. Without it, a ``.phn`` file
        counts samples at 16 kHz.
    tier
        Of a TextGrid. By default the one named like "phones", or the only one.
    sample_rates
        The rates that sample numbers may have, if not the audio's own.

    Returns
    -------
    tuple of Interval
        In seconds. An empty label reads as "sil", and a silence said twice as one.
    """
    path = Path(path)
    text = unicodedata.normalize("NFC", read_text(path))
    header = None if audio is None else read_audio_header(Path(audio))
    if is_textgrid(text):
        intervals = _phone_tier(path, parse_textgrid(path, text), tier)
    else:
        lines = [line.strip() for line in text.split("\n")]
        if _is_esps(lines):
            intervals = _esps(path, lines)
        else:
            intervals = _in_seconds(path, _rows(path, lines), header, sample_rates)
    _check(path, intervals, header)
    return as_phones(intervals)


def _phone_tier(path: Path, tiers: list[tuple[str, Tier]], wanted: str | None) -> Tier:
    matches: Callable[[str], object] = _PHONE_TIERS.fullmatch
    if wanted:
        matches = wanted.casefold().__eq__
    found = [tier for name, tier in tiers if matches(name.strip().casefold())]
    if not found and not wanted and len(tiers) == 1 and "word" not in tiers[0][0].casefold():
        found = [tiers[0][1]]
    if len(found) != 1:
        raise InputError(
            f"{path} must have exactly one interval tier named {wanted or 'phones'}; it has "
            f"{', '.join(name for name, _ in tiers) or 'none'}. Name the tier of phones in "
            'session.toml: [labels] tier = "..."'
        )
    return found[0]


def _is_esps(lines: list[str]) -> bool:
    """A lone # ends an ESPS header, but it may also be part of a comment above other rows."""
    if "#" not in lines:
        return False
    rows = [line.split() for line in lines[lines.index("#") + 1 :] if line[:1].isdigit()]
    second = [row[1] for row in rows if len(row) > 1]
    colours = all(re.fullmatch(r"-?\d{1,3}", value) for value in second)
    return colours and not (len(rows) > 1 and [row[0] for row in rows[1:]] == second[:-1])


def _esps(path: Path, lines: list[str]) -> Tier:
    intervals, start = [], 0.0
    first = lines.index("#") + 1
    for number, line in enumerate(lines[first:], first + 1):
        if not line or line.startswith("#"):
            continue
        if not (row := _ESPS_ROW.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}: expected end time, colour and label; found "
                f"{line[:60]!r}. Correct the line."
            )
        end = float(row[1].replace(",", "."))
        intervals.append(Interval(start, end, (row[2] or "").split(";")[0].strip()))
        start = end
    return tuple(intervals)


def _rows(path: Path, lines: list[str]) -> Tier:
    intervals: list[Interval] = []
    for number, line in enumerate(lines, 1):
        if row := _ROWS[0].fullmatch(line) or _ROWS[1].fullmatch(line):
            start, end = (float(value.replace(",", ".")) for value in row.group(1, 2))
            intervals.append(Interval(start, end, _label(row[3] or "")))
        elif re.match(r'"?[-+.]?\d' if not intervals else r'[\s,;"]*[^\s,;"#.]', line):
            raise InputError(
                f"{path}, line {number}: expected start, end and label; found {line[:60]!r}. "
                "Correct the line."
            )
    return tuple(intervals)


def _label(rest: str) -> str:
    """Return the first field. HTK puts a score and further labels after it."""
    if quoted := re.match(r'"([^"]*)"', rest):
        return quoted[1]
    return re.split(r"[\s,;]", rest, maxsplit=1)[0]


def _in_seconds(
    path: Path, rows: Tier, audio: AudioHeader | None, sample_rates: tuple[int, ...]
) -> Tier:
    """Find the unit of whole-number times."""
    end = max((row.end for row in rows), default=0.0)
    if end < 100 or not all(row.start.is_integer() and row.end.is_integer() for row in rows):
        return rows
    if audio is None:
        rate = _TIMIT_RATE if path.suffix.casefold() in (".phn", ".wrd") else _HTK_RATE
    else:
        rates = sorted({*(sample_rates or [audio.rate]), 1, _HTK_RATE})
        fitting = [r for r in rates if audio.duration / 8 < end / r <= audio.duration + OVERRUN]
        if not fitting:
            raise InputError(
                f"{path} ends at {end:.0f}, which fits its {audio.duration:.2f} s of audio neither "
                "as samples nor as 100 ns. Check that the two belong together, or write seconds."
            )
        rate = fitting[0]
    return tuple(Interval(start / rate, end / rate, label) for start, end, label in rows)


def _check(path: Path, intervals: Tier, audio: AudioHeader | None) -> None:
    if not intervals:
        raise InputError(f"{path} holds no timed labels. Each row needs start, end and label.")
    time = -math.inf
    for start, end, label in intervals:
        if not (time - _OVERLAP <= start <= end < 1e7 and start > -1e7):
            raise InputError(
                f"{path}: {label!r} from {start:g} to {end:g} s overlaps the label before it "
                "or ends before it starts. Correct its times."
            )
        time = end
    if audio and time > audio.duration + OVERRUN:
        raise InputError(
            f"{path} runs to {time:.2f} s, but its audio lasts {audio.duration:.2f} s. "
            "Check that the two belong together and that the times are seconds."
        )
