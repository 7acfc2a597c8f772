"""Kaldi's usual way to words: monophones, triphones, LDA + MLLT, then speaker-adaptive training.

The schedules, beams and scales are the defaults of its recipe scripts. Features are kept on disk
between passes and phones have no word positions, both of which save Kaldi time.
"""

from collections import Counter
from collections.abc import Callable
from math import log
from pathlib import Path

from kaldi import Kaldi

from artic import Corpus, Lexicon

_ALIGN = (
    "gmm-align-compiled --transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1 "
    "--beam=10 --retry-beam=40 final.mdl ark:fsts ark:{}.ark ark:ali"
)
_PASSES, _GROWING_PASSES = 35, 25
_REALIGNED, _TRANSFORMED = (10, 20, 30), (2, 4, 6, 12)
_SCALE = "--acoustic-scale=0.083333"
_POSTERIORS = "ali-to-post ark:ali ark:- | weight-silence-post 0.0 1 final.mdl ark:- ark:-"


class KaldiWords:
    """Trains and decodes in the folder of a `Kaldi`. Phone 1 is silence."""

    def __init__(self, kaldi: Kaldi, lexicon: Lexicon, leaves: int, gaussians: int) -> None:
        self.kaldi, self.leaves, self.gaussians = kaldi, leaves, gaussians
        self.words = ["<eps>", *sorted(lexicon.pronunciations), "#0", "<s>", "</s>"]
        self.n_phones = len(lexicon.phones) + 1
        self._write_lexicon(lexicon)

    def train(self, corpus: Corpus) -> None:
        """Write ``final.mdl``, and ``first.mdl`` for a speaker whose transform is not known."""
        kaldi, number = self.kaldi, {word: index for index, word in enumerate(self.words)}
        kaldi.write("text", ([u.id, *map(number.get, u.read_text().split())] for u in corpus))
        self._features("train", corpus, "train")
        self._train("add-deltas ark:train-static.ark ark:train.ark")
        kaldi.train_monophones("train", self.n_phones, 1000)
        self._train(_ALIGN.format("train"))
        self._triphones("train", lambda: None)

        def project() -> None:
            self._train("transform-feats final.mat ark:spliced.ark ark:train.ark")

        def rotate() -> None:
            self._train(
                f"{_POSTERIORS} | gmm-acc-mllt --rand-prune=4 final.mdl ark:train.ark ark:- acc",
                "est-mllt step.mat acc",
                "gmm-transform-means step.mat final.mdl final.mdl",
                "compose-transforms step.mat final.mat final.mat",
            )
            project()

        self._train(
            "splice-feats --left-context=3 --right-context=3 ark:train-static.ark ark:spliced.ark",
            f"{_POSTERIORS} | acc-lda --rand-prune=4 final.mdl ark:spliced.ark ark:- acc",
            "est-lda --dim=40 final.mat acc",
        )
        project()
        self._triphones("train", rotate)

        def adapt() -> None:
            self._train(
                f"{_POSTERIORS} | gmm-est-fmllr --spk2utt=ark:train.speakers final.mdl "
                "ark:adapted.ark ark:- ark:step",
                "transform-feats --utt2spk=ark:train.utterances ark:step ark:adapted.ark ark:next",
                "mv next adapted.ark",
            )

        self._train("cp train.ark adapted.ark")
        adapt()
        self._triphones("adapted", adapt, realign=False)
        self._train(
            "ali-to-post ark:ali ark:- | gmm-acc-stats-twofeats final.mdl ark:adapted.ark "
            "ark:train.ark ark:- acc",
            "gmm-est --remove-low-count-gaussians=false final.mdl acc first.mdl",
        )

    def prepare_test(self, corpus: Corpus, arpa: Path) -> None:
        """Compute the test's features, and build the graph of a bigram."""
        self._features("features", corpus, "test")
        self.kaldi.run(
            "features",
            "splice-feats --left-context=3 --right-context=3 ark:test-static.ark ark:- "
            "| transform-feats final.mat ark:- ark:test.ark",
        )
        (self.kaldi.work / "lm.arpa").write_bytes(arpa.read_bytes())
        self.kaldi.run(
            "graph",
            "arpa2fst --disambig-symbol=#0 --read-symbol-table=words lm.arpa G.fst",
            "fsttablecompose marked.fst G.fst | fstdeterminizestar --use-log=true "
            "| fstminimizeencoded | fstpushspecial | fstarcsort --sort_type=ilabel "
            "| fstcomposecontext --read-disambig-syms=marks ilabels "
            "| fstarcsort --sort_type=ilabel > CLG.fst",
            "make-h-transducer --disambig-syms-out=tids --transition-scale=1.0 ilabels tree "
            "final.mdl Ha.fst",
            "fsttablecompose Ha.fst CLG.fst | fstdeterminizestar --use-log=true "
            "| fstrmsymbols tids | fstrmepslocal | fstminimizeencoded "
            "| add-self-loops --self-loop-scale=0.1 --reorder=true final.mdl "
            "| fstconvert --fst_type=const > HCLG.fst",
        )

    def decode_once(self) -> dict[str, list[str]]:
        """Return the words from one pass without lattices or adaptation."""
        self.kaldi.run(
            "one pass",
            f"gmm-decode-faster {_SCALE} --beam=13 --max-active=7000 first.mdl HCLG.fst "
            "ark:test.ark ark,t:heard",
        )
        return self._heard()

    def decode_twice(self) -> dict[str, list[str]]:
        """Return the words from two passes with lattices, and each speaker's fMLLR."""
        search = f"gmm-latgen-faster {_SCALE} --lattice-beam=6 --allow-partial=true"
        weigh = f"lattice-to-post {_SCALE} ark:- ark:- | weight-silence-post 0.01 1 final.mdl ark:-"
        move = "transform-feats --utt2spk=ark:test.utterances ark:step"
        self.kaldi.run(
            "two passes",
            f"{search} --beam=10 --max-active=2000 first.mdl HCLG.fst ark:test.ark ark:lattices",
            f"cat lattices | {weigh} ark:- | gmm-post-to-gpost first.mdl ark:test.ark ark,s,cs:- "
            "ark:- | gmm-est-fmllr-gpost --spk2utt=ark:test.speakers final.mdl ark:test.ark "
            "ark,s,cs:- ark:step",
            f"{move} ark:test.ark ark:moved.ark",
            f"{search} --beam=13 --max-active=7000 --determinize-lattice=false final.mdl HCLG.fst "
            "ark:moved.ark ark:lattices",
            f"lattice-determinize-pruned {_SCALE} --beam=4 ark:lattices ark:- | {weigh} ark:- "
            "| gmm-est-fmllr --spk2utt=ark:test.speakers final.mdl ark:moved.ark ark,s,cs:- "
            "ark:step",
            f"{move} ark:moved.ark ark:test.ark",
            "gmm-rescore-lattice final.mdl ark:lattices ark:test.ark ark:- "
            f"| lattice-determinize-pruned {_SCALE} --beam=6 ark:- ark:final.lattices",
        )
        self.kaldi.run("scoring", "lattice-best-path --lm-scale=17 ark:final.lattices ark,t:heard")
        return self._heard()

    def _heard(self) -> dict[str, list[str]]:
        heard = self.kaldi.read("heard")
        return {name: [self.words[int(word)] for word in row] for name, row in heard.items()}

    def _train(self, *pipelines: str) -> None:
        self.kaldi.run("train", *pipelines)

    def _features(self, stage: str, corpus: Corpus, name: str) -> None:
        """Write MFCCs without each speaker's mean."""
        kaldi = self.kaldi
        kaldi.write(f"{name}.scp", ((u.id, u.audio.path) for u in corpus))
        kaldi.write(f"{name}.utterances", ((u.id, u.speaker) for u in corpus))
        own = ([s, *(u.id for u in corpus if u.speaker == s)] for s in corpus.speakers)
        kaldi.write(f"{name}.speakers", own)
        kaldi.run(
            stage,
            f"compute-mfcc-feats --use-energy=false scp:{name}.scp ark:raw.ark",
            f"compute-cmvn-stats --spk2utt=ark:{name}.speakers ark:raw.ark ark:means",
            f"apply-cmvn --utt2spk=ark:{name}.utterances ark:means ark:raw.ark "
            f"ark:{name}-static.ark",
        )

    def _triphones(self, frames: str, transform: Callable[[], None], realign: bool = True) -> None:
        """Grow a new tree and its mixtures from the present alignment."""
        graphs = "compile-train-graphs tree final.mdl L.fst ark:text ark:fsts"
        self._train(
            f"acc-tree-stats --ci-phones=1 final.mdl ark:{frames}.ark ark:ali tree.acc",
            "cluster-phones tree.acc sets questions",
            "compile-questions topo questions questions.qst",
            f"build-tree --max-leaves={self.leaves} tree.acc roots questions.qst topo tree",
            "gmm-init-model tree tree.acc topo new.mdl",
            "convert-ali final.mdl new.mdl tree ark:ali ark:next",
            "mv next ali && mv new.mdl final.mdl",
            graphs,
        )
        for index in range(1, _PASSES):
            if index in _REALIGNED:
                self._train(_ALIGN.format(frames))
            if index in _TRANSFORMED:
                transform()
            grown = min(index - 1, _GROWING_PASSES) / _GROWING_PASSES
            size = self.leaves + round(grown * (self.gaussians - self.leaves))
            self._train(
                f"gmm-acc-stats-ali final.mdl ark:{frames}.ark ark:ali acc",
                f"gmm-est --power=0.25 --mix-up={size} final.mdl acc final.mdl",
            )
        if realign:
            self._train(_ALIGN.format(frames))

    def _write_lexicon(self, lexicon: Lexicon) -> None:
        """Write ``L.fst``, and ``marked.fst`` in which a mark ends each pronunciation."""
        kaldi, half = self.kaldi, log(2)
        number = {phone: index for index, phone in enumerate(lexicon.phones, 2)}
        backoff, taken = self.n_phones + 1, Counter()
        for name in ("L", "marked"):
            arcs, free = [(0, 1, 0, 0, half), (0, 2, 0, 0, half), (2, 1, 1, 0)], 3
            for index, word in enumerate(self.words[1:-3], 1):
                for way in lexicon[word]:
                    labels, state, output = [number[phone] for phone in way], 1, index
                    if name == "marked":
                        taken[way] += 1
                        labels.append(backoff + taken[way])
                    for label in labels[:-1]:
                        arcs.append((state, free, label, output))
                        state, free, output = free, free + 1, 0
                    arcs += [(state, target, labels[-1], output, half) for target in (1, 2)]
            arcs += [(1, 1, backoff, len(self.words) - 3)] if name == "marked" else []
            kaldi.write(f"{name}.txt", [*arcs, (1,)])
            kaldi.run(
                "lexicon", f"fstcompile {name}.txt | fstarcsort --sort_type=olabel >{name}.fst"
            )
        phones = range(1, self.n_phones + 1)
        kaldi.write("words", ((word, index) for index, word in enumerate(self.words)))
        kaldi.write("marks", ([backoff + mark] for mark in range(max(taken.values()) + 1)))
        kaldi.write("sets", ([phone] for phone in phones))
        kaldi.write("roots", (["shared", "split", phone] for phone in phones))
