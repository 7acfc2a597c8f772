"""The topology search on arctic: its cost beside uncached trainings, and its errors on test.

python benchmarks/topologies.py [guided] [paper]
"""

import sys
import time

import numpy as np
from timing import data_folder, time_call

import artic
from artic.analysis.evolution import Plan, evolve
from artic.analysis.fitness import Judge
from artic.core.workers import start_workers
from artic.experiments.word_results import contrast
from artic.models.recipe import make_recipe
from artic.models.topology.bank import Bank, Design
from artic.models.training import fit_model, prepare


def uncached(judge: Judge, design: Design) -> float:
    """Return the seconds to train and judge a design afresh, from features that are in memory."""
    judge.bank._trained.clear()
    judge.bank._halfway.clear()
    judge.scores.cache_clear()
    return time_call(lambda: judge(design)).cpu


def main(methods: tuple[str, ...] = ("guided", "paper")) -> None:
    """Search with each method on one thread, and test what it had found at each one's cost."""
    folder, recipe = data_folder("arctic"), make_recipe("hmm")
    train, dev, test = (
        artic.read_corpus(folder, only=folder / "lists" / name) for name in ("train", "dev", "test")
    )

    def score(model: artic.AcousticModel, corpus: artic.Corpus = test) -> artic.Score:
        return artic.score(corpus, artic.decode(model, corpus, jobs=1), jobs=1)

    with start_workers(1) as workers:
        began = time.process_time()
        data = prepare(train, recipe, None, workers)
        reading = time.process_time() - began
        usual = score(fit_model(data, recipe, workers))
        print(f"fixed 3 states: {usual.error_rate:.2%} errors on test", flush=True)
        budget = np.inf

        for method in methods:
            began = time.process_time()
            bank = Bank(data, recipe, workers)
            judge = Judge(bank, dev, None, workers)
            evolution = evolve(judge, Plan(method), workers)
            seconds, last = time.process_time() - began + reading, evolution.generations[-1]
            n_parts = len(bank)
            each = np.mean([uncached(judge, design) for design in evolution.tried[30::60]])
            whole = each * last.n_designs
            print(
                f"{method}: {last.n_designs} designs, {n_parts} phone models, {seconds:.0f} s; "
                f"uncached {each:.1f} s each, {whole:.0f} s, {whole / seconds:.1f} times as long"
            )
            stages = {"first population": evolution.generations[0], "end": last}
            if budget < last.cpu_seconds:
                affordable = [own for own in evolution.generations if own.cpu_seconds <= budget]
                stages["equal cost"] = (affordable or evolution.generations[:1])[-1]
            for name, stage in stages.items():
                found = score(bank.assemble(stage.best))
                gain = contrast(usual, found)
                low, high = 100 * np.array(gain["reduction_interval"])
                print(
                    f"  {name} ({stage.cpu_seconds:.0f} s, {stage.best.gaussians} Gaussians): "
                    f"{100 - stage.accuracy:.2f}% on dev, {found.error_rate:.2%} on test, "
                    f"{100 * gain['reduction']:.2f} points better ({low:.2f} to {high:.2f})",
                    flush=True,
                )
            budget = last.cpu_seconds


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or ("guided", "paper"))
