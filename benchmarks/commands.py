"""Every command beside its Python call, on five minutes and on an hour of simulated speech.

Run ``python benchmarks/commands.py [NAME...]``. Both use all cores; times are by the clock.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from scale import repeat_session
from timing import time_artic, time_call

import artic
from artic.cli.printing import print_table
from artic.simulate.session import write_session

_TIMES = 12
_FLAGS = {"signals": "--signal", "only": "--list"}


def _jobs(corpus: Path, made: Path) -> dict[str, tuple[Callable[..., object], list[object], dict]]:
    """Return each command's call, its arguments and its options, but for the output."""
    model, words = made / "model.h5", {"lm": made / "words.arpa"}
    lexicon, signals = {"lexicon": made / "session/lexicon.txt"}, {"signals": "lip_aperture"}
    return {
        "info": (artic.info, [corpus], {}),
        "init": (artic.write_starter, [corpus], {}),
        "convert": (artic.convert, [corpus], {}),
        "check": (artic.check_corpus, [corpus], {}),
        "clean": (artic.clean_corpus, [corpus], {}),
        "measure": (artic.measure_corpus, [corpus], signals | {"labels": "b,p,m"}),
        "derive": (artic.derive_corpus, [corpus], signals),
        "summarise": (artic.summarise_corpus, [corpus], {}),
        "split": (artic.split, [corpus], {}),
        "train": (artic.train, [corpus], {}),
        "train sat": (artic.train, [corpus], {"model": "sat"}),
        "train dbn-a": (artic.train, [corpus], {"model": "dbn-a"}),
        "train inversion": (artic.train, [corpus], {"model": "inversion"}),
        "train-lm": (artic.train_lm, [corpus], lexicon),
        "make-grammar": (artic.make_grammar, [corpus], lexicon),
        "adapt": (artic.adapt, [model, corpus], {}),
        "adapt-lexicon": (artic.adapt_lexicon, [model, corpus], {"only": Path(f"{corpus}.one")}),
        "tune": (artic.tune, [model, corpus], words),
        "align": (artic.align, [model, corpus], {}),
        "decode": (artic.decode, [model, corpus], {}),
        "decode words": (artic.decode, [model, corpus], words),
        "score": (artic.score, [corpus, Path(f"{corpus}.decoded")], {}),
        "invert": (artic.invert, [made / "inversion.h5", corpus], {}),
    }


def main(*names: str) -> None:
    """Print a row for each command."""
    logging.getLogger("artic").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        work, serial = Path(folder), count()
        session = write_session(work / "session", n_utterances=100)
        lexicon, half = session.root / "lexicon.txt", list(session.by_id)[::2]
        model = artic.train(session, out=work / "model.h5", only=half, lexicon=lexicon)
        artic.train(session, "inversion", work / "inversion.h5", only=half)
        artic.train_lm(session, work / "words.arpa", lexicon=lexicon)
        sizes = {"5 min": session.root, "1 h": repeat_session(session, work / "hour", _TIMES)}
        for corpus in sizes.values():
            artic.decode(model, corpus, f"{corpus}.decoded")
            own = artic.read_corpus(corpus).utterances[:100]  # A lexicon is for one speaker.
            Path(f"{corpus}.one").write_text("\n".join(utterance.id for utterance in own))

        def run(name: str, corpus: Path, *, as_command: bool) -> float:
            call, arguments, options = _jobs(corpus, work)[name]
            out = work / f"out{next(serial)}{'.csv' if name == 'measure' else ''}"
            if name == "convert":
                arguments = [*arguments, out]
            elif name not in ("info", "score"):
                options = options | {"out": out}
            if not as_command:
                return time_call(partial(call, *arguments, **options)).wall
            flags = (
                x for key, value in options.items() for x in (_FLAGS.get(key, f"--{key}"), value)
            )
            return time_artic(name.split()[0], *arguments, *flags).wall

        rows = []
        for name in names or _jobs(work, work):
            run(name, session.root, as_command=False)  # Imports and compiles.
            rows.append({"job": name})
            for size, corpus in sizes.items():
                for door in ("command", "call"):
                    seconds = run(name, corpus, as_command=door == "command")
                    rows[-1][f"{size}, {door}"] = f"{seconds:.2f}"
            print(*rows[-1].values(), file=sys.stderr)
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
