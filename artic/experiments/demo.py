"""The whole main job, on a simulated session."""

import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from artic.analysis.scores import Score, percent
from artic.analysis.scoring import score
from artic.analysis.splits import split
from artic.core.corpus import Corpus
from artic.core.files import PathLike
from artic.core.outputs import check_results, write_results
from artic.core.summaries import Summarised, Summary
from artic.models.decoding import decode
from artic.models.training import train
from artic.simulate.session import write_session
from artic.viz import NoGraphicsError
from artic.viz.plotting import plot

_N_UTTERANCES = 80
_LOG = logging.getLogger("artic")


@dataclass(frozen=True)
class Demo(Summarised):
    """The ``folder`` that the demo wrote, and each model's score on simulated speech."""

    folder: Path
    scores: dict[str, Score]

    def rows(self) -> list[dict[str, str]]:
        """Return the comparison as a table."""
        return [
            {
                "model": name,
                "frames right": percent(totals, "frame_accuracy"),
                "phone errors": percent(totals, "error_rate"),
            }
            for name, totals in ((name, result.totals()) for name, result in self.scores.items())
        ]

    def _summary(self) -> Summary:
        return Summary("Demo on simulated data", {"folder": self.folder}, self.rows())


def demo(folder: PathLike = "artic-demo", *, seed: int = 0, jobs: int | None = None) -> Demo:
    """Simulate a session, train an HMM and DBN-A, decode from audio alone, and draw the tongue.

    The session is written as AG500 and as MOCHA files, and everything works from those files.
    The folder receives both corpora, the lists, the models, their output and the pictures.
    """
    folder = Path(folder)
    check_results(folder, ["hmm.h5", "dbn-a.h5", "tongue.png", "tongue.html"])
    with TemporaryDirectory() as name:
        work = Path(name)
        _LOG.info("Simulating a speaker, and writing the session as AG500 and MOCHA files.")
        ag500, mocha = (
            write_session(work / layout, layout=layout, n_utterances=_N_UTTERANCES, seed=seed)
            for layout in ("ag500", "mocha")
        )
        lists = split(ag500, work / "lists", by="prompt", test_share=0.25)
        mocha_lists = split(mocha, by="prompt", test_share=0.25)
        scores = {}
        for label, kind, corpus, ids, stem in (
            ("HMM", "hmm", ag500, lists, "hmm"),
            ("DBN-A, AG500 files", "dbn-a", ag500, lists, "dbn-a"),
            ("DBN-A, MOCHA files", "dbn-a", mocha, mocha_lists, "dbn-a-mocha"),
        ):
            _LOG.info("Training and decoding: %s.", label)
            model = train(corpus, kind, work / f"{stem}.h5", only=ids.train, jobs=jobs)
            decoding = decode(model, corpus, work / f"decoded-{stem}", only=ids.test, jobs=jobs)
            scores[label] = score(corpus, decoding, jobs=jobs)
        _draw(ag500, work)
        files = sorted(path for path in work.rglob("*") if path.is_file())
        write_results(
            folder, {path.relative_to(work).as_posix(): path.read_bytes() for path in files}
        )
    return Demo(folder, scores)


def _draw(corpus: Corpus, folder: Path) -> None:
    utterance = corpus.utterances[0]
    plot(utterance, folder / "tongue.html")
    try:
        plot(utterance, folder / "tongue.png")
    except NoGraphicsError as error:
        _LOG.warning("%s\ntongue.png is a flat side view instead.", error)
        plot(utterance, folder / "tongue.png", kind="midsagittal")
