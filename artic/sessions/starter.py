"""A commented ``session.toml`` to start from."""

import json
from collections.abc import Iterator
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import PathLike, write_text
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.session import FILE_NAME, find_sections
from artic.ema_io.session_files import format_sections
from artic.kinematics.indices import range_of_movement
from artic.kinematics.robust import median
from artic.sessions.cleaning import SPEECH_CUTOFF
from artic.sessions.correction import Setup
from artic.sessions.survey import survey_sittings

_HEAD = """\
# What the files in this folder do not say. Remove the # from each line that applies.
# A folder further down can have a session.toml of its own.
"""
_SENSORS = """
[sensors]
# Channels count from 1. Known names: tongue_tip, tongue_blade, tongue_middle, tongue_back,
# tongue_root, upper_lip, lower_lip, left_lip, right_lip, jaw, velum, nose, left_ear, right_ear.
"""
_REFERENCES = """
[head]
# Three or more sensors, two with orientations, or one six-degree sensor.
"""
_REST = f"""\
# corrected = true             # if other software has removed the head's movement

[bite_plate]
# sweep = "bite_plate"         # a still sweep with the plate between the teeth
# front = 13                   # two sensors on the plate's midline ...
# back = 14
# above = "nose"               # ... and a midline sensor above it; or give left and right
# offset = [0, 0, 0]           # where the front sensor ends up: front, left, up in mm

[palate]
# file = "palate_trace"        # a sweep that traces the midline, or an outline
# sensor = 15                  # the probe
# start = 1.0                  # the part of the sweep to use, in seconds
# end = 6.0

[filters]
# speech = {SPEECH_CUTOFF:g}                  # low-pass cutoffs in Hz; 0 for none
# reference = 10
# tongue_tip = 40

[ema]
# rate = 250                   # only for formats that do not state these
# unit = "mm"
# axes = ["front", "left", "up"]

[audio]
# channel = 1

[labels]
# tier = "phones"

[groups]
"""


def starter_text(corpus: CorpusLike, *, only: Selection = None, jobs: int | None = None) -> str:
    """Return a ``session.toml`` with every guess about a corpus, each still a comment.

    What holds for the folder already is repeated, as a nearer file would hide it.
    """
    corpus = read_corpus(corpus)
    chosen = read_corpus(corpus, only=only)
    with start_workers(jobs) as workers:
        survey = next((s for s in survey_sittings(corpus, chosen, workers) if s.main), None)
    setup = survey.main if survey else None
    sensors = ['# 1 = "tongue_tip"']
    references = '# reference = ["nose", "left_ear", "right_ear"]'
    if survey and setup:
        sensors = [f"# Judged from the sweeps of {_quoted(survey.sitting.name)}:", *_sensors(setup)]
        if numbers := [setup.sample.sensors.index(name) + 1 for name in setup.references]:
            references = f"{f'# reference = {numbers}':30} # known from {setup.evidence}"
    lines = "".join(f"{line}\n" for line in sensors)
    text = f"{_HEAD}{_SENSORS}{lines}{_REFERENCES}{references}\n{_REST}{_speakers(chosen)}"
    for name, table in find_sections(corpus.root)[1].items():
        if known := format_sections({name: table}):
            before, _, after = text.partition(f"\n[{name}]\n")
            text = f"{before}\n{known}{after}"
    return text


def write_starter(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    jobs: int | None = None,
) -> Path:
    """Write `starter_text` to a new file, by default the corpus's own ``session.toml``."""
    corpus = read_corpus(corpus)
    path = corpus.root / FILE_NAME if out is None else Path(out)
    if path.exists():
        raise InputError(f"{path} exists. Edit it, or name another file with --out.")
    write_text(path, starter_text(corpus, only=only, jobs=jobs))
    return path


def _sensors(setup: Setup) -> Iterator[str]:
    sample, guesses = setup.sample, {sensor: role for role, sensor in setup.roles.items()}
    centres, ranges = median(sample.positions), range_of_movement(sample.positions)
    for index, name in enumerate(sample.sensors):
        line = f"# {index + 1} = {_quoted(guesses.get(name, name))}"
        place = ", ".join(f"{value:.0f}" for value in centres[index])
        facts = f"at ({place}) mm, moves {ranges[index].max():.1f} mm"
        facts += ", a guess" * (name in guesses) + ", on the head" * (name in setup.references)
        yield f"{line:30} # {'no data' if 'nan' in place else facts}"


def _speakers(corpus: Corpus) -> str:
    names = [_quoted(name) for name in corpus.speakers]
    groups = "".join(f'# {name} = "control"\n' for name in names)
    return groups + "\n[severity]\n" + "".join(f'# {name} = "mild"\n' for name in names)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
