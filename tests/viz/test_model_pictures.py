from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.patches import FancyArrowPatch

import artic
from artic import InputError, viz
from artic.analysis.scores import Score, UtteranceScore
from artic.core.labels import Interval
from artic.models.decoding import decode
from artic.models.hypotheses import Decoding, Hypothesis
from artic.models.storage import read_model
from artic.models.training import train
from artic.viz.results import confusion_table, disagreements


@pytest.fixture(scope="module")
def trained(session, tmp_path_factory):
    """A folder with one speaker's DBN and what it decoded."""
    folder = tmp_path_factory.mktemp("models")
    ids = [u.id for u in artic.read_corpus(session) if u.speaker == "fsim0"]
    model = train(session, "dbn-a", folder / "dbn.h5", only=ids, jobs=1)
    decode(model, session, folder / "decoded", only=ids, jobs=1)
    return folder


def arrows(ax):
    return Counter(p.get_label() for p in ax.patches if isinstance(p, FancyArrowPatch))


def test_the_graph_has_each_arc_of_the_model(trained):
    model = read_model(trained / "dbn.h5")
    shared = Counter(["phone state", "state O"] * 2 + ["phone phone", "state phone", "state state"])
    assert arrows(viz.plot_network(replace(model, articulation=None))) == shared
    shared += Counter(["state A", "A O"] * 2)
    assert arrows(viz.plot_network(model)) == shared
    edited = replace(model.articulation, parents=((0,), (0, 1), (0, 1)), has_arc=True)
    more = Counter(["state Av", "state Aa", "A Av", "A Aa", "Av O", "Aa O"] * 2 + ["A A"])
    assert arrows(viz.plot_network(replace(model, articulation=edited))) == shared + more


def test_codebook_shapes_are_in_mm_and_close_the_lips_for_m(trained, session):
    model = read_model(trained / "dbn.h5")
    sensors = model.articulation.codebook.sensors
    panels = viz.plot_codebook(model, phones=["m", "uw"], palate=session / "fsim0/palate.csv")
    closed, open_ = (
        np.mean([line.get_xydata() for line in ax.lines if line.get_label() == "code"], axis=0)
        for ax in panels
    )
    lip = sensors.index("lower_lip")
    assert closed[lip, 1] > open_[lip, 1] + 1
    sweep = artic.read_recording(session / "fsim0/0001.pos").select(sensors).midsagittal()
    assert ((closed > sweep.min(axis=0) - 2) & (closed < sweep.max(axis=0) + 2)).all()
    with pytest.raises(InputError, match="no codebook"):
        viz.plot_codebook(replace(model, articulation=None))


def test_training_curves(trained):
    model = read_model(trained / "dbn.h5")
    other = replace(model, record=replace(model.record, log_likelihoods=(-3.0, -2.0)))
    ax = viz.plot_training({"first": trained / "dbn.h5", "second": other})
    assert ax.lines[1].get_xydata().tolist() == [[1, -3], [2, -2]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["first", "second"]


def test_confusions_are_shares_of_each_row():
    pairs = (("a", "a"), ("a", "a"), ("a", "$b"), ("a", None), ("$b", "$b"), (None, "a"))
    ax = viz.plot_confusions(Score("phones", (UtteranceScore("one", "s", pairs),)))
    ax.figure.canvas.draw()
    assert ax.images[0].get_array().tolist() == [[100, 0, 0], [25, 50, 25], [0, 100, 0]]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["$b (1)", "a (4)", "inserted (1)"]


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "c", None])] * 2)))
def test_pooling_tokens_loses_no_count(pairs):
    pairs = Counter([("a", "a"), *filter(any, pairs)])
    _, counts = confusion_table(pairs, ["a"])
    assert counts.sum() == pairs.total()
    assert (counts[0, 0], counts[0, -1]) == (pairs["a", "a"], pairs["a", None])


@given(*[st.lists(st.sampled_from("ab"), min_size=1, max_size=9)] * 2)
def test_shading_covers_exactly_the_frames_that_differ(said, heard):
    tiers = [[Interval(n, n + 1, label) for n, label in enumerate(s)] for s in (said, heard)]
    shaded = [frame for start, end in disagreements(*tiers) for frame in range(start, end)]
    assert shaded == [n for n, (a, b) in enumerate(zip(said, heard, strict=False)) if a != b]


def test_the_decoded_picture_shows_the_reference(trained, session):
    panels = viz.plot_decoded(session, decoded=trained / "decoded", id="fsim0/0002")
    phones = artic.read_corpus(session)["fsim0/0002"].read_phones()
    rows = [text.get_text() for text in panels[-1].get_yticklabels()]
    drawn = [(a, b, rows[int(y)]) for (a, y), (b, _) in panels[-1].collections[0].get_segments()]
    assert drawn == list(phones)
    with pytest.raises(InputError, match="no decoded phone times"):
        viz.plot_decoded(session, decoded=trained / "decoded", id="msim1/0001")


def test_another_spelling_of_a_phone_is_not_shaded_as_an_error(session):
    said = artic.read_corpus(session)["fsim0/0002"].read_phones()
    tier = tuple(t if t.label == "sil" else t._replace(label=t.label.upper()) for t in said)
    heard = Hypothesis(tuple(t.label for t in tier), {"phones": tier}, tier[-1].end)
    panels = viz.plot_decoded(session, decoded=Decoding({"fsim0/0002": heard}, "phones"))
    assert not panels[-1].collections[-1].get_paths()


def test_the_command_knows_a_model_and_a_decoding(run_artic, trained, session, tmp_path):
    run_artic("plot", trained / "dbn.h5", "--out", tmp_path / "a.svg")
    assert "seen in training only" in (tmp_path / "a.svg").read_text("utf-8")
    options = "--decoded", trained / "decoded", "--kind", "confusions"
    run_artic("plot", session, *options, "--out", tmp_path / "a.svg")
    assert "phone errors (simulated)" in (tmp_path / "a.svg").read_text("utf-8")


def test_notebook_summaries_hold_the_facts_as_text(trained, session, circles):
    corpus, model = artic.read_corpus(session), read_model(trained / "dbn.h5")
    named = replace(circles, sensors=("<b>", "b", "c"))
    score = Score("phones", (UtteranceScore("one", "s", (("a", "a"), ("a", "b"))),))
    decoding = decode(model, corpus, only=["fsim0/0001"], jobs=1)
    for thing, facts in [
        (named, ["&lt;b&gt;", "200 Hz"]),
        (corpus, ["fsim0", "msim1"]),
        (model, ["dbn-a", "tongue_tip"]),
        (decoding, ["fsim0/0001"]),
        (score, ["50.0%"]),
    ]:
        assert all(fact in thing._repr_html_() for fact in facts)
