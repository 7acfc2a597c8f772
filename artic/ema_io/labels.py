"""Reading labels of any format: every tier, or the phones alone."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import MAX_TEXT_BYTES, PathLike, decode, read_bytes
from artic.core.labels import Interval, Labels, Point, Tier, as_phones
from artic.ema_io import label_rows, matlab, mview, textgrid
from artic.ema_io.audio import AudioHeader, read_audio_header

SUFFIXES = (".textgrid", ".phn", ".lab", ".seg", ".phones", ".trans", ".wrd")
"""Of the label files in a corpus, in the order in which they are asked for phones."""
TABLE_SUFFIXES = (".csv", ".tsv")
"""Of the files that hold labels only if their header says so."""
OVERRUN = 0.25
"""Seconds by which labels may outlast their audio."""

_OVERLAP = 0.0011
_RATES = {".phn": 16_000, ".wrd": 16_000, ".seg": 1_000_000}
_PHONE_TIERS = re.compile(r"(.* - )?(phon(e|eme|etic)?s?|segments?|mau)", re.IGNORECASE)
_IN_CONTEXT = re.compile(r"(?:[^-+^]+\^)?[^-+^]+-([^-+^]+)\+.+")


def read_labels(
    path: PathLike, *, audio: PathLike | None = None, sample_rates: tuple[int, ...] = ()
) -> Labels:
    """Read every tier of a label file, with the labels as they are written.

    Parameters
    ----------
    path
        A TextGrid, an MVIEW ``.mat`` file, an ESPS, HTK, TIMIT, MOCHA or Nemours file, or any
        rows of start, end and label. Rows give the tier "phones", or in a ``.wrd`` file "words",
        unless a column is headed "tier".
    audio
        The sound that the labels belong to. Its length shows whether whole numbers count samples
        or 100 ns. Without it, ``.phn`` and ``.wrd`` count samples at 16 kHz, ``.seg``
        microseconds and others 100 ns.
    sample_rates
        The rates that sample numbers may have, if not the audio's own.
    """
    return _read(Path(path), _header_of(audio), sample_rates)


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
    path, audio, sample_rates
        As for `read_labels`. Labels that outlast the audio are refused.
    tier
        Of a file with several. By default the one named like "phones", or the only one.

    Returns
    -------
    tuple of Interval
        In seconds. An empty label reads as "sil", a silence said twice as one, and an HTK phone
        in context, like ``a-b+c``, as the phone itself.
    """
    return read_first_phones(Path(path), (), audio, tier, sample_rates)


def read_first_phones(
    path: Path,
    others: Sequence[Path],
    audio: PathLike | None,
    tier: str | None,
    sample_rates: tuple[int, ...],
) -> Tier:
    """Read the phones from the first of an utterance's label files that has them."""
    header, names = _header_of(audio), list[str]()
    for file in (path, *others):
        tiers = _read(file, header, sample_rates).tiers
        names += tiers
        # The choice of a tier is about files that have several.
        found = _phone_tiers(list(tiers), None if list(tiers) == ["phones"] else tier)
        if len(found) == 1:
            return check_phones(file, tiers[found[0]], header)
        if found:
            break
    raise InputError(
        f"{path} must have exactly one interval tier named {tier or 'phones'}; it has "
        f"{', '.join(names) or 'none'}. Name the tier of phones in "
        'session.toml: [labels] tier = "..."'
    )


def read_all_labels(
    path: Path, others: Sequence[Path], audio: PathLike | None, sample_rates: tuple[int, ...]
) -> Labels:
    """Read an utterance's label files as one. Of two tiers with one name, the first is kept."""
    header = _header_of(audio)
    labels = _read(path, header, sample_rates)
    for more in (_read(file, header, sample_rates) for file in others):
        has_phones = _phone_tiers(list(labels.tiers), None)
        taken = {*labels.names, *(["phones"] if has_phones else [])}
        labels = Labels(
            {**labels.tiers, **{name: t for name, t in more.tiers.items() if name not in taken}},
            {**labels.points, **{name: t for name, t in more.points.items() if name not in taken}},
            min(labels.start, more.start),
            max(labels.end, more.end),
            labels.names,
        )
    return labels


def check_phones(path: Path, intervals: Tier, audio: AudioHeader | None) -> Tier:
    """Return intervals as phones, if they are in order and no longer than their audio."""
    _check(path, intervals, _OVERLAP)
    if audio and intervals[-1].end > audio.duration + OVERRUN:
        raise InputError(
            f"{path} runs to {intervals[-1].end:.2f} s, but its audio lasts {audio.duration:.2f} "
            "s. Check that the two belong together and that the times are seconds."
        )
    return as_phones(
        row._replace(label=match[1]) if (match := _IN_CONTEXT.fullmatch(row.label)) else row
        for row in intervals
    )


def _header_of(audio: PathLike | None) -> AudioHeader | None:
    return None if audio is None else read_audio_header(Path(audio))


def _read(path: Path, audio: AudioHeader | None, sample_rates: tuple[int, ...]) -> Labels:
    suffix = path.suffix.casefold()
    if suffix not in SUFFIXES and read_bytes(path, 8).startswith(matlab.MAGIC):
        return mview.read_labels(path)
    data = read_bytes(path, limit=MAX_TEXT_BYTES)
    if data.startswith(textgrid.BINARY_MAGIC):
        return textgrid.parse_labels(path, data)
    text = unicodedata.normalize("NFC", decode(path, data))
    if textgrid.is_textgrid(text):
        return textgrid.parse_labels(path, text)
    lines = [line.strip() for line in text.split("\n")]
    if label_rows.find_header(lines):
        return _from_table(
            path, label_rows.parse_table(path, text.split("\n")), audio, sample_rates
        )
    if label_rows.MLF_MAGIC in lines[:5]:
        rows = _only_entry(path)
    elif label_rows.is_esps(lines):
        rows = label_rows.parse_esps(path, lines)
    else:
        rows = _in_seconds(path, label_rows.parse_rows(path, lines), audio, sample_rates)
        rows = rows if any(row.label for row in rows) else ()
    if suffix == ".trans" and rows and rows[0].end < rows[0].start:  # A slip of USC-TIMIT.
        rows = rows[1:]
    tiers = _nemours_tiers(rows) if suffix == ".seg" else None
    tiers = tiers or {"words" if suffix == ".wrd" else "phones": rows}
    for name, tier in tiers.items():
        _check(path, tier, math.inf if name == "words" else _OVERLAP)  # Words may share a sound.
    return replace(Labels.spanning(tiers), order=tuple(tiers))


def _from_table(
    path: Path, found: dict[str, Tier], audio: AudioHeader | None, sample_rates: tuple[int, ...]
) -> Labels:
    """A tier whose rows all take no time is one of points."""
    tiers, points = {}, {}
    for name, rows in (found or {"": ()}).items():
        rows = _in_seconds(path, tuple(sorted(rows, key=lambda row: row[:2])), audio, sample_rates)
        _check(path, rows, math.inf)
        if name and all(start == end for start, end, _ in rows):
            points[name] = tuple(Point(start, label) for start, _, label in rows)
        else:
            tiers[name or "phones"] = rows
    return replace(Labels.spanning(tiers), points=points)


def _only_entry(path: Path) -> Tier:
    entries = list(label_rows.read_mlf(path).values())
    if len(entries) > 1 or not entries[0].intervals:
        raise InputError(
            f"{path} holds the labels of several utterances, or labels without times. Put it in "
            "the corpus folder, or read it with artic.read_mlf."
        )
    return entries[0].intervals


def _nemours_tiers(rows: Tier) -> dict[str, Tier]:
    """Words are in capitals, and phones in small letters with a digit that counts them."""
    words = sorted(row for row in rows if row.label.isupper())
    phones = sorted(row for row in rows if not row.label.isupper())
    return {
        name: tuple(row._replace(label=row.label.rstrip("0123456789") or row.label) for row in tier)
        for name, tier in (("words", words), ("phones", phones))
        if tier and phones
    }


def _phone_tiers(names: list[str], wanted: str | None) -> list[str]:
    if wanted:
        return [name for name in names if name.strip().casefold() == wanted.casefold()]
    bare = [re.sub(r" \(\d+\)$", "", name.strip()) for name in names]
    found = [name for name, key in zip(names, bare, strict=True) if _PHONE_TIERS.fullmatch(key)]
    return found or [name for name in names if len(names) == 1 and "word" not in name.casefold()]


def _in_seconds(
    path: Path, rows: Tier, audio: AudioHeader | None, sample_rates: tuple[int, ...]
) -> Tier:
    """Find the unit of whole-number times."""
    end = max((row.end for row in rows), default=0.0)
    if end < 100 or not all(row.start.is_integer() and row.end.is_integer() for row in rows):
        return rows
    rate = _RATES.get(path.suffix.casefold(), label_rows.HTK_RATE)
    if audio is not None:
        usual = [rate] if path.suffix.casefold() == ".seg" else []
        rates = [*usual, *sorted({*(sample_rates or [audio.rate]), 1, label_rows.HTK_RATE})]
        fitting = [r for r in rates if audio.duration / 8 < end / r <= audio.duration + OVERRUN]
        if not fitting:
            raise InputError(
                f"{path} ends at {end:.0f}, which fits its {audio.duration:.2f} s of audio neither "
                "as samples nor as 100 ns. Check that the two belong together, or write seconds."
            )
        rate = fitting[0]
    elif end / rate < 0.005 * len(rows):
        raise InputError(
            f"{path} has whole numbers up to {end:.0f} as times, whose unit is unclear. "
            "Put its audio beside it under the same name, or write seconds."
        )
    return tuple(Interval(start / rate, end / rate, label) for start, end, label in rows)


def _check(path: Path, intervals: Tier, overlap: float) -> None:
    if not intervals:
        raise InputError(f"{path} holds no timed labels. Each row needs start, end and label.")
    time = -math.inf
    for start, end, label in intervals:
        if not (time - overlap <= start <= end < 1e7 and start > -1e7):
            raise InputError(
                f"{path}: {label!r} from {start:g} to {end:g} s overlaps the label before it "
                "or ends before it starts. Correct its times."
            )
        time = end
