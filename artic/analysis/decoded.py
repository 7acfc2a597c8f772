"""Reading what a recogniser heard: our own folder, or another recogniser's transcripts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import read_text
from artic.core.outputs import check_finished
from artic.core.skips import Skip, name_some
from artic.ema_io.textgrid import parse_labels
from artic.language.sheets import SEPARATORS, named_columns, split_cells
from artic.models.hypotheses import FACTS_FILE, TOKENS_FILE, Decoding, Hypothesis

_HEADING = re.compile(r"(utt(erance)?[ _-]?)?(id|file(name)?|name|utterance)\b.*", re.IGNORECASE)
_ID = r"(utt(erance)?|file)?(id|name)|utterance|file|audio|path"
_HEARD = r"hyp(othesis)?|prediction|output"
_TEXT = r"text|words|phones|transcript\w*"
_TRN = re.compile(r"(.*)\(([^()]+)\)")
_BREAK = re.compile(r"[\s,;|]")


def read_decoding(path: Path, corpus: Corpus) -> Decoding:
    """Read a folder that `artic.decode` wrote, or a file with a line for each utterance.

    A line is the id and then the tokens, or NIST's ``tokens (id)``. A table may name its columns.
    """
    check_finished(path)
    file = path / TOKENS_FILE if path.is_dir() else path
    if not file.exists():
        raise InputError(f"{file} does not exist. Name the folder that `artic decode` wrote.")
    hypotheses = {}
    for name, tokens in _lines(file, corpus):
        if name in hypotheses:
            raise InputError(f"{file} has two lines for {name}. Keep one.")
        grid = path / f"{name}.TextGrid"
        if path.is_dir() and grid.exists():
            labels = parse_labels(grid, read_text(grid))
            hypotheses[name] = Hypothesis(tokens, labels.tiers, labels.end)
        else:
            hypotheses[name] = Hypothesis(tokens)
    if not (path.is_dir() and (facts_file := path / FACTS_FILE).exists()):
        return Decoding(hypotheses)
    try:
        facts = json.loads(read_text(facts_file))
        names = ("failed", "trained_on", "training_prompts", "phones")
        lists: dict[str, Any] = {name: tuple(facts[name]) for name in names}
        skipped = tuple(Skip(**skip) for skip in facts["skipped"])
        return Decoding(hypotheses, facts["unit"], float(facts["step"]), skipped=skipped, **lists)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{facts_file} is damaged. Decode again.") from None


def _lines(file: Path, corpus: Corpus) -> Iterator[tuple[str, tuple[str, ...]]]:
    ids = {name.casefold(): name for name in corpus.by_id} | {name: name for name in corpus.by_id}

    def known(text: str) -> str | None:
        name = text.strip("\"' ").replace("\\", "/")
        return (
            ids.get(name)
            or ids.get(name.casefold())
            or ids.get(name.casefold().removesuffix(".wav"))
        )

    unknown, n_found, lines = [], 0, read_text(file).split("\n")
    # Beside a column of hypotheses, one called "text" is the reference.
    columns = named_columns(str(file), lines, _ID, _HEARD) or named_columns(
        str(file), lines, _ID, _TEXT
    )
    rows: dict[int, list[str]] = {}
    for number, line in (
        ((n, " ".join(row)) for n, row in columns) if columns else enumerate(lines, 1)
    ):
        line = line.lstrip().rstrip(" ")
        # An id may hold spaces, so the longest beginning that is one is taken.
        cuts = [len(line), *reversed([gap.start() for gap in _BREAK.finditer(line[:1000])])]
        name, rest = next(((n, line[cut:]) for cut in cuts if (n := known(line[:cut]))), (None, ""))
        if rest and not columns:
            rows[number] = _cells(file, rest)
        line, rest = line.strip(), rest[1:]
        if name is None and (trn := _TRN.fullmatch(line)):
            name, rest = known(trn[2]), trn[1]
        if name is not None:
            n_found += 1
            yield name, tuple(rest.strip().strip(",;").strip().strip('"').split())
        elif (
            line.strip(",;")
            and line[0] != "#"
            and (n_found or not _HEADING.fullmatch(line.strip('"')))
        ):
            unknown.append(f"{line.split()[0][:80]!r} (line {number})")
    if unknown or not n_found:
        found = f"ids that {corpus.root} lacks: {name_some(unknown, 5)}" if unknown else "no ids"
        raise InputError(
            f"{file} holds {found}. Each line starts with an id like {corpus.utterances[0].id}; "
            "start any other line with #."
        )
    _check_one_column(file, rows)


def _cells(file: Path, rest: str) -> list[str]:
    """Split what follows an id. A comma and a space, where the id has none, are punctuation."""
    separator = rest[0] if rest[0] in SEPARATORS else "\t"
    if separator in ",;" and rest[1:2] != " ":
        rest = rest.replace(f"{separator} ", " ")
    return split_cells(str(file), rest[1:], separator)


def _check_one_column(file: Path, rows: dict[int, list[str]]) -> None:
    """Refuse further columns, such as a confidence. Ragged rows of single tokens are none."""
    is_even = len({len(cells) for cells in rows.values()}) == 1
    for number, cells in rows.items():
        if sum(map(bool, cells)) > 1 and (is_even or any(" " in cell for cell in cells)):
            raise InputError(
                f"{file}, line {number}: several columns follow the id, and no heading says which "
                "holds the words. Add a first row with the headings id and text above those two."
            )
