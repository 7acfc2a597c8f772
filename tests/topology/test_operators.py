import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artic.core.errors import InputError
from artic.models.topology import genetic
from artic.models.topology.shapes import TYPES, Shape, choose_topologies, format_shapes, read_shapes

TABLE = {"aa": Shape("ergodic", 5), "t": Shape("bakis-2", 4), "*": Shape("bakis-1", 11)}


@given(st.sampled_from(TYPES), st.integers(1, 11))
def test_each_type_has_its_arcs(name, states):
    probabilities = Shape(name, states).build().probabilities
    reach = {"bakis-1": (0, 1), "bakis-2": (0, 1, 2), "ergodic": range(-11, 11)}[name]
    inner = {(i, j) for i in range(states) for j in range(states) if j - i in reach}
    assert set(zip(*probabilities.nonzero(), strict=True)) == inner | {
        (states, 0),
        (states - 1, states),
    }
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "text",
    [
        format_shapes(TABLE),
        "# mine\naa ergodic 5 # slow\n\nphone type states\nt bakis-2 4\n* bakis-1 11",
        'Mine\r\nPhone;Type;States\r\n"aa";"Ergodic";5\r\nt;Bakis 2;4.0;\r\n;;\r\n*;BAKIS1;11\r\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_reads_however_it_was_saved(tmp_path, text, encoding):
    (path := tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert read_shapes(path) == TABLE
    assert [t.n_states for t in choose_topologies(["AA", "s", "t"], 3, path)] == [5, 11, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("aa ergodic 12", "line 1"),
        ("aa ergodic 3\nt circular 3", "line 2"),
        ("aa ergodic 3\naa ergodic 4", "two topologies"),
        ("zz ergodic 3", "training data lacks"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    (path := tmp_path / "table.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        choose_topologies(["aa", "t"], 3, path)


def test_the_first_population_is_the_published_one():
    population = genetic.first_population(40, np.random.default_rng(0))
    assert [(str(*set(d.shapes)), d.gaussians) for d in population[:3]] == [
        ("bakis-1 3", 6), ("bakis-2 4", 6), ("ergodic 3", 6),
    ]  # fmt: skip
    genes = np.array(list(map(genetic.encode, population)))
    assert genes.shape == (10, 81)
    assert (set(genes[3:, :40].flat), set(genes[3:, 40:80].flat)) == ({0, 1, 2}, set(range(3, 12)))
    assert list(map(genetic.decode, genes)) == population


@given(st.floats(0, 1))
def test_linear_crossover_is_right_on_average(weight):
    first, second = np.full(20_000, 11), np.full(20_000, 3)
    children = genetic.cross(first, second, weight, np.random.default_rng(0))
    assert (children.sum(axis=0) == 14).all()
    assert np.ptp(children[0]) <= 1
    assert children[0].mean() == pytest.approx(3 + 8 * weight, abs=0.02)


@pytest.mark.parametrize("crossover", genetic.CROSSOVERS)
@pytest.mark.parametrize("rate", [0, 0.1, 0.3, 0.5])
def test_the_rate_sets_how_many_individuals_and_genes_mutate(rate, crossover):
    rng = np.random.default_rng(1)
    parent = genetic.first_population(40, rng)[5]
    children = genetic.breed_as_published([parent] * 10, [50] * 10, rate, crossover, rng)
    changes = [(genetic.encode(child) != genetic.encode(parent)).sum() for child in children]
    assert (len(children), np.count_nonzero(changes)) == (10, round(10 * rate))
    assert 0.6 * 81 * rate <= max(changes) <= round(81 * rate)


def test_an_individual_without_fitness_has_no_offspring():
    rng = np.random.default_rng(2)
    population = genetic.first_population(5, rng)
    children = genetic.breed_as_published(population, [0] * 9 + [40], 0, "uniform", rng)
    assert set(children) == {population[-1]}
