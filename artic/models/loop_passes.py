"""EM on the joined ergodic model (Rudzicz et al. 2012, Experiment 3)."""

from collections.abc import Sequence
from dataclasses import replace

from artic.core.arrays import Array
from artic.models.engine.em import Trainer
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Topology
from artic.models.engine.inference import Batch
from artic.models.examples import Example
from artic.models.model import AcousticModel, Search


def learn_exits(
    model: AcousticModel, examples: Sequence[Example], n_passes: int, trainer: Trainer
) -> AcousticModel:
    """Learn, through the phone loop, how long each phone's last state stays. All else is fixed."""
    hmms = model.hmms
    graph = compile_graph(model.phone_loop(Search(model.search.loop, 1.0, 0.0)), hmms)
    batches = [Batch(graph, model.front_end.transform(example.static)) for example in examples]
    for _ in range(n_passes):
        counts = hmms.by_phone(trainer.expect(hmms, batches).transition_counts)
        hmms = replace(hmms, topologies=tuple(map(_with_exit, hmms.topologies, counts)))
    return replace(model, hmms=hmms)


def _with_exit(topology: Topology, counts: Array) -> Topology:
    """The states that can leave share one probability of leaving, with one frame's prior."""
    probabilities = topology.probabilities.copy()
    last = probabilities[:, -1] > 0
    leave = (counts[last, -1].sum() + probabilities[last, -1].mean()) / (counts[last].sum() + 1)
    probabilities[last, :-1] *= (1 - leave) / probabilities[last, :-1].sum(axis=1, keepdims=True)
    probabilities[last, -1] = leave
    return Topology(probabilities)
