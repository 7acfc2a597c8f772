"""The generations of a search for topologies."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.analysis.fitness import Fitness, Judge
from artic.analysis.journal import read_journal, write_journal
from artic.core.errors import check_choice, check_range
from artic.core.workers import Workers, progress
from artic.models.topology import genetic, guided
from artic.models.topology.bank import Design

METHODS = ("guided", "paper")
# Accuracy on a small set is noisy, and held-out likelihood is not. This is their rate of exchange.
_POINTS_PER_NAT = 2.0


@dataclass(frozen=True)
class Plan:
    """How to search: see `search_topology`."""

    method: str = "guided"
    generations: int = 30
    crossover: str = "linear"
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_range("generations", self.generations, 0, 1000)
        check_choice("crossover", self.crossover, genetic.CROSSOVERS)
        check_range("seed", self.seed, 0, 2**32 - 1)


class Generation(NamedTuple):
    """The ``best`` design so far, its accuracy, the population's mean, and the cost so far."""

    best: Design
    accuracy: float
    mean_accuracy: float
    n_designs: int
    cpu_seconds: float


@dataclass(frozen=True, eq=False)
class Evolution:
    """The ``generations``, the three ``fixed`` designs' accuracy, and every design ``tried``."""

    generations: tuple[Generation, ...] = field(repr=False)
    fixed: dict[str, float]
    tried: tuple[Design, ...] = field(repr=False)


def evolve(judge: Judge, plan: Plan, workers: Workers, journal: Path | None = None) -> Evolution:
    """Run a search. The ``journal`` keeps its progress, and is read first if it exists.

    A resumed search makes the same random choices again and looks their fitness up, so it ends
    where an unbroken one would.
    """
    bank, rng, began = judge.bank, np.random.default_rng(plan.seed), time.process_time()
    digest = judge.digest() if journal else ""
    known = read_journal(journal, digest) if journal else {}
    tried: dict[Design, Fitness] = {}

    def merit(design: Design) -> tuple[float, ...]:
        own = tried[design]
        return own if plan.method == "paper" else (own.accuracy + _POINTS_PER_NAT * own.log_score,)

    def select(designs: Sequence[Design], description: str | None = None) -> list[Design]:
        """Return the best ten of some designs, the best first."""
        designs = list(dict.fromkeys(designs))
        if new := [design for design in designs if design not in known]:
            known.update(zip(new, judge.judge_all(new, workers, description), strict=True))
            if journal:
                write_journal(journal, digest, known)
        tried.update({design: known[design] for design in designs})
        return sorted(designs, key=merit, reverse=True)[: genetic.POPULATION]

    if plan.method == "paper":
        starts = genetic.first_population(len(bank.base.phones), rng)
        population = select(starts, "Training phones")
    else:
        size = bank.recipe.gaussians
        starts = guided.designs_by_duration(bank.durations(), bank.base.silence, size)
        population = select(starts, "Training phones")
        resized = [population[0]._replace(gaussians=n) for n in guided.other_sizes(size)]
        population = select(population + resized)
    fixed = {
        str(shape): tried[own].accuracy for shape, own in zip(genetic.FIXED, starts, strict=False)
    }

    def record() -> Generation:
        best = max((own for own in tried if tried[own].accuracy >= max(fixed.values())), key=merit)
        accuracies = [a for own in population if (a := tried[own].accuracy) > -np.inf]
        mean, seconds = float(np.mean(accuracies or [-np.inf])), time.process_time() - began
        return Generation(best, tried[best].accuracy, mean, len(tried), seconds)

    generations = [record()]
    for generation in progress(range(plan.generations), "Searching"):
        if plan.method == "paper":
            rate = genetic.mutation_rate(generation, plan.generations)
            accuracies = [tried[own].accuracy for own in population]
            children = genetic.breed_as_published(population, accuracies, rate, plan.crossover, rng)
        else:
            children = guided.breed_guided(population, starts, rng)
        population = select(population + children)
        generations.append(record())
    return Evolution(tuple(generations), fixed, tuple(tried))
