"""Phone recognition on ARCTIC beside Kaldi: whole commands, one thread each, in one run.

Run ``python benchmarks/phones.py [LIST]``, where LIST is ``dev`` or ``test`` (the default).
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from kaldi import Kaldi, decode_phones, train_phones
from timing import Cost, data_folder, time_artic, time_call

import artic
from artic.analysis.scores import percent
from artic.cli.printing import print_table
from artic.models.hypotheses import Decoding, Hypothesis


def main(part: str = "test") -> None:
    """Print each job's time, its ratio to Kaldi's, and the phone errors."""
    folder = data_folder("arctic")
    train_list, test_list = folder / "lists/train", folder / "lists" / part
    training, testing = (artic.read_corpus(folder, only=ids) for ids in (train_list, test_list))
    artic.decode(artic.train(training, only=list(training.by_id)[:9]), testing)  # Compiles.
    rows = []

    def report(job: str, cost: Cost, stage: str, decoded: object = None) -> None:
        totals = artic.score(testing, decoded).totals() if decoded else None
        rows.append(
            {
                "job": job,
                "clock (s)": f"{cost.wall:.2f}",
                "CPU (s)": f"{cost.cpu:.2f}",
                "Kaldi / this, clock": f"{kaldi.wall[stage] / cost.wall:.1f}",
                "CPU": f"{kaldi.cpu[stage] / cost.cpu:.1f}",
                "phone errors": percent(totals, "error_rate") if totals else "",
                "frames right": percent(totals, "frame_accuracy") if totals else "",
            }
        )

    with TemporaryDirectory() as name:
        work = Path(name)
        kaldi = Kaldi(work / "kaldi")
        heard = decode_phones(kaldi, testing, train_phones(kaldi, training))
        theirs = Decoding({k: Hypothesis(tuple(phones)) for k, phones in heard.items()}, "phones")
        for stage, decoded in (("train", None), ("decode", theirs)):
            report(f"Kaldi {stage}", Cost(kaldi.wall[stage], kaldi.cpu[stage]), stage, decoded)

        model, out = work / "model.h5", work / "decoded"
        train = ["train", folder, "--list", train_list, "--out", model, "--jobs", 1]
        decode = ["decode", model, folder, "--list", test_list, "--out", out, "--jobs", 1]
        report("artic train, from transcripts", time_artic(*train, "--ignore-labels"), "train")
        report("artic train", time_artic(*train, repeats=2), "train")
        report("artic.train()", time_call(lambda: artic.train(training, jobs=1)), "train")
        report("artic decode", time_artic(*decode, repeats=3), "decode", out)
        report("artic.decode()", time_call(lambda: artic.decode(model, testing, jobs=1)), "decode")
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
