"""Errors and speed with ``--features ssl``. It downloads the encoder, and fills its cache.

python benchmarks/features.py [arctic] [torgo-a] [torgo-b] [dbn] [speed] [--encoder NAME]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import data_folder, time_command

import artic
from artic.analysis.scores import Score, percent
from artic.analysis.significance import matched_pairs
from artic.cli.printing import print_table
from artic.core.workers import start_workers
from artic.experiments.frame_trials import VARIANTS, StudyOptions, read_study, recipe_for


def row(name: str, score: Score) -> dict[str, object]:
    """Return a score's errors with their interval."""
    totals = score.totals()
    sizes = {"utterances": totals["n_utterances"], score.unit: totals["n"]}
    return {"": name, **sizes, "errors": percent(totals, "error_rate")}


def arctic(encoder: str | None, work: Path) -> None:
    """Print the phone errors of triphones."""
    root = data_folder("arctic")
    train, test = root / "lists" / "train", root / "lists" / "test"
    model = artic.train(root, "triphone", only=train, features="ssl", encoder=encoder)
    score = artic.score(root, artic.decode(model, root, only=test), only=test)
    print_table([row("triphone", score) | {"frames right": f"{score.frame_accuracy:.1%}"}])


def adapted_model(fold: str, encoder: str | None, work: Path) -> Path:
    """Return the file of a fold's adapted model, training it if that has not been done."""
    root, path = data_folder("torgo"), work / f"{fold}.h5"
    if not path.exists():
        lists = root / "lists"
        options = {"features": "ssl", "encoder": encoder, "lexicon": lists / "lexicon.txt"}
        model = artic.train(root, "sat", only=lists / f"{fold}.train", **options)
        artic.adapt(model, root, path, only=lists / f"{fold}.adapt")
    return path


def torgo(fold: str, encoder: str | None, work: Path) -> None:
    """Print the word errors by speaker, by kind of prompt, and by whether it was seen."""
    root, model = data_folder("torgo"), adapted_model(fold, encoder, work)
    test, arpa = root / "lists" / f"{fold}.test", root / "lists" / f"{fold}.arpa"
    score = artic.score(root, artic.decode(model, root, only=test, lm=arpa), only=test)
    groups = score.by("speaker") | score.by("kind")
    for speaker, own in score.by("speaker").items():
        groups |= {f"{speaker}, {kind}": part for kind, part in sorted(own.by("kind").items())}
    groups |= {f"prompt seen: {seen}": part for seen, part in score.by("prompt_seen").items()}
    print_table([row(name, part) for name, part in (groups | {"all": score}).items()])


def dbn(encoder: str | None, work: Path) -> None:
    """Print frames right and phone errors of the DBNs and their controls."""
    root, rows = data_folder("mandarin_ema"), []
    corpus, lists = artic.read_corpus(root), root / "lists"
    recipes = {
        v: recipe_for(v, "best", "bigram", features="ssl", encoder=encoder) for v in VARIANTS
    }
    for speaker in corpus.speakers:
        train, test = (lists / f"{speaker}.takes.{part}" for part in ("train", "test"))
        with start_workers(1) as workers:
            study = read_study(corpus, recipes["DBN-A"], StudyOptions(train, test), workers)
            (subject,) = study.subjects
            scores = {name: subject.train_and_try(recipe) for name, recipe in recipes.items()}
        wrong = {
            k: [u.n_frames - u.n_frames_right for u in s.utterances] for k, s in scores.items()
        }
        rows += [
            {"speaker": speaker, "model": name, "frames right": f"{score.frame_accuracy:.1%}"}
            | {"p against HMM": f"{matched_pairs(wrong['HMM'], wrong[name]):.3f}"}
            | {"phone errors": f"{score.error_rate:.1%}"}
            for name, score in scores.items()
        ]
    print_table(rows)


def speed(encoder: str | None, work: Path) -> None:
    """Print how much faster than real time the whole command turns audio into words."""
    root, model = data_folder("torgo"), adapted_model("a", encoder, work)
    corpus, ids = artic.read_corpus(root), (root / "lists" / "a.adapt").read_text().split()
    command = [sys.executable, "-m", "artic", "decode", model, root, "--list", work / "list"]
    command += ["--lm", root / "lists" / "a.arpa", "--out", work / "heard"]
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for name, chosen, gigabytes, jobs in (
            ("one utterance, no cache", ids[:1], "0", 1),
            ("no cache, two threads", ids[::4], "0", 2),
            ("empty cache", ids[::4], "10", 1),
            ("full cache", ids[::4], "10", 1),
        ):
            (work / "list").write_text("\n".join(chosen))
            settings = {"ARTIC_CACHE": cache, "ARTIC_CACHE_GB": gigabytes}
            cost = time_command([*command, "--jobs", jobs], env=settings, watch=True)
            seconds = sum(corpus[name].read_audio().duration for name in chosen)
            rows.append(
                {"job": name, "audio, s": f"{seconds:.0f}", "processor, s": f"{cost.cpu:.1f}"}
                | {"audio / processor": f"{seconds / cost.cpu:.1f}", "MB": f"{cost.peak:.0f}"}
                | {"audio / clock": f"{seconds / cost.wall:.1f}"}
            )
    print_table(rows)


PARTS = {
    "arctic": arctic,
    "torgo-a": lambda encoder, work: torgo("a", encoder, work),
    "torgo-b": lambda encoder, work: torgo("b", encoder, work),
    "dbn": dbn,
    "speed": speed,
}


def main() -> None:
    """Run the parts that were named, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--encoder")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the TORGO models")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts or PARTS:
            print(f"\n{name}", flush=True)
            PARTS[name](options.encoder, options.keep or Path(folder))


if __name__ == "__main__":
    main()
