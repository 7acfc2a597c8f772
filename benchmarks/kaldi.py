"""Driving Kaldi's programs, as the peer that artic is timed against.

``$KALDI_BIN`` names the folder of its programs. To get them:
``micromamba create -y -p .kaldi -c conda-forge 'kaldi=5.5.1172=cpu*'``, then ``.kaldi/bin``.
"""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from timing import time_command

from artic.core.corpus import Corpus
from artic.language.phone_loop import count_pairs, loop_probabilities

# The schedule and scales of Kaldi's standard monophone recipe.
_PASSES, _GROWING_PASSES = 40, 30
_REALIGNED = (*range(1, 11), *range(12, 21, 2), *range(23, 39, 3))
SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"


class Kaldi:
    """Runs pipelines in a folder, and adds up the ``wall`` and ``cpu`` time of each stage."""

    def __init__(self, work: Path) -> None:
        programs = Path(os.environ.get("KALDI_BIN", ".kaldi/bin")).resolve()
        if not (programs / "gmm-est").exists():
            sys.exit(f"Kaldi is not in {programs}.\n{__doc__}")
        work.mkdir(parents=True, exist_ok=True)
        self.work = work
        self.wall: dict[str, float] = Counter()
        self.cpu: dict[str, float] = Counter()
        self._env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "LC_ALL": "C"}

    def run(self, stage: str, *pipelines: str) -> None:
        """Run shell pipelines one after another, and charge their time to a stage."""
        script = " && ".join(pipelines)
        cost = time_command(["bash", "-o", "pipefail", "-c", script], self.work, self._env)
        self.wall[stage] += cost.wall
        self.cpu[stage] += cost.cpu

    def write(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        """Write a table with spaces between its fields."""
        (self.work / name).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    def read(self, name: str) -> dict[str, list[str]]:
        """Read a table by its first field."""
        return {k: rest for k, *rest in map(str.split, (self.work / name).read_text().splitlines())}

    def features(self, stage: str, corpus: Corpus, name: str) -> None:
        """Write ``<name>.ark``: 39 MFCCs with each utterance's mean removed."""
        self.write(f"{name}.scp", ((u.id, u.audio.path) for u in corpus))
        self.run(
            stage,
            f"compute-mfcc-feats --use-energy=false scp:{shlex.quote(name)}.scp ark:static.ark",
            "compute-cmvn-stats ark:static.ark ark:means.ark",
            f"apply-cmvn ark:means.ark ark:static.ark ark:- | add-deltas ark:- ark:{name}.ark",
        )

    def train_monophones(self, stage: str, n_phones: int, n_gaussians: int) -> None:
        """Train ``final.mdl`` and ``tree`` from ``train.ark``, ``L.fst`` and ``text``."""
        chain = [
            f"<State> {i} <PdfClass> {i} <Transition> {i} 0.75 <Transition> {i + 1} 0.25 </State>"
            for i in range(3)
        ]
        members = ["<ForPhones>", *range(1, n_phones + 1), "</ForPhones>"]
        entry = ["<TopologyEntry>", *members, *chain, "<State> 3 </State> </TopologyEntry>"]
        self.write("topo", [["<Topology>", *entry, "</Topology>"]])
        self.run(
            stage,
            "gmm-init-mono '--train-feats=ark:subset-feats --n=10 ark:train.ark ark:- |' "
            "topo 39 final.mdl tree",
            "compile-train-graphs tree final.mdl L.fst ark:text ark:fsts",
            "align-equal-compiled ark:fsts ark:train.ark ark:ali",
        )
        sizes = np.linspace(3 * n_phones, n_gaussians, _GROWING_PASSES + 1).astype(int)
        for index in range(_PASSES):
            beams = f"--beam={6 if index == 1 else 10} --retry-beam=40"
            align = f"gmm-align-compiled {SCALES} {beams} final.mdl ark:fsts ark:train.ark ark:ali"
            self.run(
                stage,
                *([align] if index in _REALIGNED else []),
                "gmm-acc-stats-ali final.mdl ark:train.ark ark:ali acc",
                f"gmm-est --power=0.25 --mix-up={sizes[min(index, _GROWING_PASSES)]} "
                "final.mdl acc final.mdl",
            )


def train_phones(kaldi: Kaldi, corpus: Corpus) -> list[str]:
    """Train monophones on the phone sequences of a corpus, and build a bigram graph."""
    said = {u.id: [token.label for token in u.read_phones()] for u in corpus}
    phones = sorted({phone for sequence in said.values() for phone in sequence})
    numbered = {
        name: [phones.index(phone) for phone in sequence] for name, sequence in said.items()
    }
    kaldi.features("train", corpus, "train")
    kaldi.write("text", ([name, *(p + 1 for p in row)] for name, row in numbered.items()))
    kaldi.write("L.txt", [*((0, 0, p + 1, p + 1) for p in range(len(phones))), (0,)])
    kaldi.run("train", "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst")
    kaldi.train_monophones("train", len(phones), 2000)

    # State 0 is the start, and state p follows phone p.
    pairs = loop_probabilities(count_pairs(numbered.values(), len(phones)), "bigram")
    costs = -np.log(np.maximum(np.roll(pairs, 1, axis=(0, 1)), 1e-30))
    arcs = [(a, b, b, b, costs[a, b]) for a in range(len(costs)) for b in range(1, len(costs))]
    kaldi.write("G.txt", [*arcs, *((a, costs[a, 0]) for a in range(1, len(costs)))])
    kaldi.run(
        "graph",
        "fstcompile G.txt | fstcomposecontext --context-size=1 --central-position=0 ilabels "
        "| fstarcsort > CLG.fst",
        "make-h-transducer --transition-scale=1.0 ilabels tree final.mdl Ha.fst",
        "fsttablecompose Ha.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmepslocal "
        "| fstminimizeencoded | add-self-loops --self-loop-scale=0.1 final.mdl - HCLG.fst",
    )
    return phones


def decode_phones(kaldi: Kaldi, corpus: Corpus, phones: Sequence[str]) -> Mapping[str, list[str]]:
    """Return the phones that Kaldi hears in each utterance."""
    kaldi.features("decode", corpus, "test")
    kaldi.run(
        "decode",
        "gmm-decode-faster --acoustic-scale=0.25 --beam=16 final.mdl HCLG.fst ark:test.ark "
        "ark,t:heard",
    )
    return {name: [phones[int(p) - 1] for p in row] for name, row in kaldi.read("heard").items()}
