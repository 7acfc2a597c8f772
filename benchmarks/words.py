"""Word recognition on TORGO beside Kaldi, one thread each. In full it takes about half an hour.

python benchmarks/words.py [--every N] [--fold a|b]
"""

import argparse
import tempfile
from pathlib import Path

from kaldi import Kaldi
from kaldi_words import KaldiWords
from timing import data_folder, time_artic

import artic
from artic.cli.printing import print_table


def main() -> None:
    """Print each job's processor seconds, Kaldi's over ours, and the word errors of both."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use every Nth utterance")
    parser.add_argument("--fold", default="a", choices=("a", "b"))
    options = parser.parse_args()
    root = data_folder("torgo")
    corpus, lists = artic.read_corpus(root), root / "lists"
    lexicon, arpa = lists / "lexicon.txt", lists / f"{options.fold}.arpa"
    with tempfile.TemporaryDirectory() as folder:
        work, parts = Path(folder), {}
        for part in ("train", "adapt", "test"):
            ids = (lists / f"{options.fold}.{part}").read_text().split()[:: options.every]
            (work / part).write_text("\n".join(ids))
            parts[part] = corpus.select(ids)

        def errors(heard: dict[str, list[str]] | Path) -> str:
            if isinstance(heard, dict):
                kaldi.write("transcripts", ([name, *words] for name, words in heard.items()))
                heard = kaldi.work / "transcripts"
            return f"{artic.score(corpus, heard, only=work / 'test', unit='words').error_rate:.1%}"

        kaldi = Kaldi(work / "kaldi")
        shrink = options.every**0.5
        peer = KaldiWords(
            kaldi, artic.read_lexicon(lexicon), int(1800 / shrink), int(9000 / shrink)
        )
        peer.train(parts["train"])
        peer.prepare_test(parts["test"], arpa)
        once, twice = errors(peer.decode_once()), errors(peer.decode_twice())
        stages = ", ".join(f"{stage} {cpu:.1f}" for stage, cpu in kaldi.cpu.items())
        print(f"Kaldi's seconds: {stages}. Its errors: {once} and {twice}.", flush=True)

        def ours(*arguments: object, part: str, out: str) -> float:
            shared = "--list", work / part, "--lexicon", lexicon, "--out", work / out, "--jobs", 1
            return time_artic(*arguments, *shared, repeats=2).cpu  # The first may compile.

        training = ours("train", root, "--model", "sat", part="train", out="sat.h5")
        adapting = ours("adapt", work / "sat.h5", root, part="adapt", out="own.h5")
        unadapted = ours("decode", work / "sat.h5", root, "--lm", arpa, part="test", out="sat")
        adapted = ours("decode", work / "own.h5", root, "--lm", arpa, part="test", out="own")
        jobs = (
            ("train", kaldi.cpu["train"], training, "", ""),
            (
                "decode, two passes",
                kaldi.cpu["features"] + kaldi.cpu["two passes"],
                unadapted,
                twice,
                errors(work / "sat"),
            ),
            (
                "decode, one pass",
                kaldi.cpu["features"] + kaldi.cpu["one pass"],
                adapted,
                once,
                errors(work / "own"),
            ),
        )
    print_table(
        [
            {"job": job, "Kaldi, s": f"{theirs:.0f}", "artic, s": f"{own:.1f}"}
            | {"ratio": f"{theirs / own:.1f}", "Kaldi's errors": wrong, "artic's": our_wrong}
            for job, theirs, own, wrong, our_wrong in jobs
        ]
    )
    print(f"artic's one pass uses the adapted model; adapting took {adapting:.1f} s.")
    print("artic's times include building its graph; Kaldi's do not.")


if __name__ == "__main__":
    main()
