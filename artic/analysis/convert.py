"""Writing a file or a corpus in another format."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from artic.analysis.convert_corpus import convert_corpus
from artic.analysis.convert_file import convert_file
from artic.analysis.convert_formats import FORMATS, OTHER_FORMATS
from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.skips import Skip, report_skips
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus

_SUFFIXES = (
    {"htk": OTHER_FORMATS["htk"]} | {n: f.suffixes for n, f in FORMATS.items()} | OTHER_FORMATS
)


class Conversion(NamedTuple):
    """Where the results are, their ``format``, how many utterances they hold, and the rest."""

    path: Path
    format: str
    n_converted: int
    skipped: tuple[Skip, ...] = ()


def convert(
    source: CorpusLike,
    destination: PathLike,
    *,
    to: str | None = None,
    sensors: Sequence[str] | None = None,
    only: Selection = None,
    overwrite: bool = False,
    jobs: int | None = None,
) -> Conversion:
    """Write a file, or every utterance of a corpus, in another format.

    Parameters
    ----------
    source
        A sweep, sound, label, track, outline or feature file, or a corpus.
    destination
        A file, whose extension gives the format. For a corpus it is a folder, except that a name
        ending in ``.csv`` gives one tidy table and ``.ark`` one Kaldi archive.
    to
        The format, where the extension does not say it: "h5" (the default for a corpus), "csv",
        "tidy", "wav", "textgrid", "mat", "ssff", "est", "fif", "htk", "htk-ema", "npy", "ark" or
        "kaldi".
    sensors
        Those to write, in this order, by name or channel number. By default all.
    only, jobs
        For a corpus: the utterances to write (ids, or a file of them), and the threads.
    overwrite
        Replace a file that artic did not write. An input is never replaced.
    """
    destination = Path(destination)
    suffix = destination.suffix.casefold()
    by_suffix = next(
        (n for n, known in _SUFFIXES.items() if suffix in map(str.casefold, known)), None
    )
    if to is not None:
        check_choice("to", to := to.casefold().lstrip("."), _SUFFIXES)
    if isinstance(source, Corpus) or Path(source).is_dir():
        corpus = read_corpus(source, only=only)
        one_table = by_suffix == "csv" and to in (None, "tidy") and not destination.is_dir()
        to = "table" if one_table else to or by_suffix or "h5"
        n_converted, skipped = convert_corpus(corpus, destination, to, sensors, overwrite, jobs)
        report_skips(skipped)
        return Conversion(destination, "tidy" if one_table else to, n_converted, tuple(skipped))
    if only is not None:
        raise InputError(f"{source} is one file, and a list chooses among a corpus. Drop the list.")
    if not (to := to or by_suffix):
        known = ", ".join(dict.fromkeys(known[0] for known in _SUFFIXES.values() if known))
        raise InputError(f"{destination} must end in one of {known}, or name a format with --to.")
    if destination.is_dir() and _SUFFIXES[to]:
        destination /= Path(source).stem + _SUFFIXES[to][0]
    return Conversion(
        destination, convert_file(Path(source), destination, to, sensors, overwrite), 1
    )
