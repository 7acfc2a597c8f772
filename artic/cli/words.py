"""Commands for lexicons and language models."""

from pathlib import Path
from typing import Annotated

import typer

from artic.cli.options import (
    CorpusPath,
    Jobs,
    LexiconFile,
    ListFile,
    ModelPath,
    OutFolder,
    Seed,
    TestedSpeakers,
    split_names,
)
from artic.cli.printing import print_outcome, print_table
from artic.cli.recognition import BigramFile, GrammarFile

app = typer.Typer()
experiments = typer.Typer()

Prompts = Annotated[
    Path, typer.Argument(metavar="CORPUS", help="Or a text file with a sentence on each line.")
]
OutFile = Annotated[Path, typer.Option("--out", metavar="FILE", help="The file to write.")]
RulesFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="By default those that print-rules shows.")
]


@app.command()
def train_lm(
    corpus: Prompts,
    out: OutFile,
    only: ListFile = None,
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make all its words possible too.")
    ] = None,
    repeats: Annotated[
        bool, typer.Option("--repeats", help="Count a prompt each time that it was read.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Train a bigram of words on transcripts, and write it in the ARPA format."""
    from artic.models.words import prompts

    bigram = prompts.train_lm(corpus, out, only=only, lexicon=lexicon, repeats=repeats, jobs=jobs)
    print(f"Wrote {out}: {len(bigram.words)} words and {len(bigram.log_pairs)} pairs.")


@app.command()
def make_grammar(
    corpus: Prompts,
    out: OutFile,
    kind: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="prompts, words (one at a time) or nemours (the X is Y the Z)."
        ),
    ] = "prompts",
    only: ListFile = None,
    lexicon: LexiconFile = None,
    jobs: Jobs = None,
) -> None:
    """Write a JSGF grammar from transcripts."""
    from artic.models.words import prompts

    grammar = prompts.make_grammar(corpus, out, kind=kind, only=only, lexicon=lexicon, jobs=jobs)
    print(f"Wrote {out}: {len(grammar.words)} words.")


@app.command()
def tune(
    model: ModelPath,
    corpus: CorpusPath,
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="A copy that uses the best pair.")
    ] = None,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    lm: BigramFile = None,
    grammar: GrammarFile = None,
    weights: Annotated[str | None, typer.Option(metavar="X,Y", help="Those to try.")] = None,
    penalties: Annotated[str | None, typer.Option(metavar="X,Y", help="Those to try.")] = None,
    jobs: Jobs = None,
) -> None:
    """Choose the language weight and the word penalty on held-out utterances."""
    from artic.analysis import tuning

    found = tuning.tune(
        model,
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        lm=lm,
        grammar=grammar,
        weights=_numbers("--weights", weights) or tuning.WEIGHTS,
        penalties=_numbers("--penalties", penalties) or tuning.PENALTIES,
        jobs=jobs,
    )
    print_table(found.rows())
    print(f"Best on {found.n_words} words: --weight {found.weight:g} --penalty {found.penalty:g}")
    if out is not None:
        print(f"Wrote {out}, which decodes with these by default.")


@app.command()
def print_rules() -> None:
    """Print the published rules of dysarthric pronunciation, to copy and edit."""
    from artic.language.rules import PUBLISHED

    print(PUBLISHED.read_text(encoding="utf-8"), end="")


@app.command()
def adapt_lexicon(
    out: OutFolder,
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="To learn the rules from audio.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Argument(metavar="[CORPUS]", help="One speaker's recordings.")
    ] = None,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    rules: RulesFile = None,
    preset: Annotated[
        str | None, typer.Option(metavar="A,B", help="Presets, such as M04, or single rules.")
    ] = None,
    weight: Annotated[
        float | None, typer.Option(metavar="X", help="Of a variant; 1 is as likely as the usual.")
    ] = None,
    lm: BigramFile = None,
    grammar: GrammarFile = None,
    jobs: Jobs = None,
) -> None:
    """Add a speaker's pronunciations to a lexicon, by chosen rules or by those heard in audio.

    With --lm or --grammar, only their words are kept.
    """
    from artic.models.words import own_lexicon

    own = own_lexicon.adapt_lexicon(
        model,
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        rules=rules,
        preset=preset,
        weight=weight,
        lm=lm,
        grammar=grammar,
        jobs=jobs,
    )
    if own.evidence:
        print_table(own.rows())
    print(f"Wrote {out / 'lexicon.txt'}: {len(own.lexicon)} words, {own.n_variants} new variants.")
    print(f"Pronunciations that now join words: {len(own.homophones)}, listed in homophones.csv.")


@experiments.command()
def cascade(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    speakers: TestedSpeakers = None,
    model: Annotated[str, typer.Option(metavar="KIND", help="hmm, triphone or sat.")] = "hmm",
    rules: RulesFile = None,
    folds: Annotated[
        int, typer.Option(metavar="N", help="For speaker-dependent models; 0 leaves them out.")
    ] = 5,
    weight: Annotated[float | None, typer.Option(metavar="X", help="Of the bigram's logs.")] = None,
    new_prompts: Annotated[
        bool, typer.Option("--new-prompts", help="Share no prompt between training and test.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """MLLR, then MAP, then a speaker's own lexicon (Mengistu and Rudzicz, 2011)."""
    from artic.experiments.cascade import run_cascade
    from artic.experiments.word_results import summary_rows

    outcome = run_cascade(
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        speakers=split_names(speakers),
        model=model,
        rules=rules,
        folds=folds,
        weight=weight,
        new_prompts=new_prompts,
        seed=seed,
        jobs=jobs,
    )
    for part in ("adapted", "dependent"):
        if part in outcome.results:
            print_table(summary_rows(outcome.results[part]))
    print_outcome(out)


def _numbers(option: str, text: str | None) -> list[float]:
    try:
        return [float(number) for number in (text or "").replace(",", " ").split()]
    except ValueError:
        raise typer.BadParameter("give numbers, like 10,20,40.", param_hint=option) from None
