"""The command that adapts a model, and the experiments on adaptation."""

from typing import Annotated

import typer

from artic.cli.options import (
    CorpusPath,
    Jobs,
    LexiconFile,
    ListFile,
    ModelPath,
    OutFolder,
    OutModel,
    Seed,
    TestedSpeakers,
    split_names,
)
from artic.cli.printing import print_outcome, print_table
from artic.cli.recognition import BigramFile, GrammarFile
from artic.core.errors import InputError

app = typer.Typer()
experiments = typer.Typer()
Kind = Annotated[str, typer.Option(metavar="KIND", help="hmm, triphone or sat.")]
NewPrompts = Annotated[
    bool, typer.Option("--new-prompts", help="Keep the test prompts out of all training.")
]
Weight = Annotated[float | None, typer.Option(metavar="X", help="Of the bigram's logs.")]


@app.command()
def adapt(
    model: ModelPath,
    corpus: CorpusPath,
    out: OutModel,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="STEPS",
            help="Steps in turn, such as mllr,map: pace, cmllr, mllr, mllr-global, mllr-means, "
            "map, retrain. By default pace,cmllr,mllr,map.",
        ),
    ] = None,
    by: Annotated[
        str, typer.Option(metavar="GROUP", help="A version for each speaker, severity, or all.")
    ] = "speaker",
    step: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A frame step, such as 0.015.")
    ] = None,
    first_pass: Annotated[
        bool, typer.Option("--first-pass", help="Learn from what is recognised, not transcripts.")
    ] = False,
    lm: BigramFile = None,
    grammar: GrammarFile = None,
    jobs: Jobs = None,
) -> None:
    """Fit a recogniser to the speakers of some utterances."""
    from artic.models.adapt.adapting import adapt

    adapted = adapt(
        model,
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        method=method,
        by=by,
        step=step,
        first_pass=first_pass,
        lm=lm,
        grammar=grammar,
        jobs=jobs,
    )
    versions = f", with versions for {', '.join(adapted.voices)}" if adapted.voices else ""
    print(f"Wrote {out}{versions}.")


@experiments.command()
def dependence(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    speakers: TestedSpeakers = None,
    model: Kind = "hmm",
    method: Annotated[str | None, typer.Option(metavar="STEPS", help="As for adapt.")] = None,
    gaussians: Annotated[
        str, typer.Option(metavar="K,K", help="The sizes to try, as Gaussians in a state.")
    ] = "1,4,16",
    amounts: Annotated[
        str, typer.Option(metavar="N,N", help="Numbers of a speaker's utterances, besides all.")
    ] = "20,60",
    weight: Weight = None,
    new_prompts: NewPrompts = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Speaker-independent, dependent and adapted models, by their size and amount of data."""
    from artic.experiments.dependence import compare_dependence
    from artic.experiments.word_results import summary_rows

    outcome = compare_dependence(
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        speakers=split_names(speakers),
        model=model,
        method=method,
        gaussians=_numbers("--gaussians", gaussians),
        amounts=_numbers("--amounts", amounts),
        weight=weight,
        new_prompts=new_prompts,
        seed=seed,
        jobs=jobs,
    )
    print_table(summary_rows(outcome.results))
    print_outcome(out)


@experiments.command()
def severity(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    speakers: TestedSpeakers = None,
    model: Kind = "triphone",
    others_only: Annotated[
        bool, typer.Option("--others-only", help="Adapt only to the rest of a speaker's group.")
    ] = False,
    test_bigram: Annotated[
        bool, typer.Option("--test-bigram", help="A bigram of the test prompts, as in the paper.")
    ] = False,
    weight: Weight = None,
    new_prompts: NewPrompts = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """MLLR against CMLLR for severity groups, from control and from dysarthric speech."""
    from artic.experiments.severity import compare_severity_adaptation
    from artic.experiments.word_results import summary_rows

    outcome = compare_severity_adaptation(
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        speakers=split_names(speakers),
        model=model,
        others_only=others_only,
        test_bigram=test_bigram,
        weight=weight,
        new_prompts=new_prompts,
        seed=seed,
        jobs=jobs,
    )
    print_table(summary_rows(outcome.results))
    print_outcome(out)


def _numbers(option: str, text: str) -> list[int]:
    try:
        return [int(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} takes whole numbers, like 4,16; got {text!r}.") from None
