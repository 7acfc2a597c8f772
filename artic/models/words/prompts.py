"""Bigrams and grammars from the transcripts of a corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike, read_text, write_text
from artic.core.skips import report_skips
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.arpa import format_arpa
from artic.language.bigram import Bigram, fit_bigram
from artic.language.grammar import Grammar, parse_grammar
from artic.language.lexicon import Lexicon, LexiconLike, read_lexicon
from artic.language.words import split_words
from artic.models.examples import check_some_left, for_each

GRAMMARS = ("prompts", "words", "nemours")


def train_lm(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    repeats: bool = False,
    jobs: int | None = None,
) -> Bigram:
    """Train a Witten-Bell bigram on transcripts.

    Parameters
    ----------
    corpus
        Or a text file with a sentence on each line.
    out
        The ARPA file to write. A file that exists is never replaced by another.
    only
        The utterances to count: their ids, or a file with one id a line. Leave out the test's.
    lexicon
        All its words become possible, even those that no transcript has.
    repeats
        Count a prompt each time that it was read. By default it counts once.
    """
    known = None if lexicon is None else read_lexicon(lexicon)
    prompts = _read_prompts(corpus, only, known, jobs)
    bigram = fit_bigram(prompts if repeats else set(prompts), known.pronunciations if known else ())
    _write_new(out, format_arpa(bigram))
    return bigram


def make_grammar(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    kind: str = "prompts",
    only: Selection = None,
    lexicon: LexiconLike = None,
    jobs: int | None = None,
) -> Grammar:
    """Make a JSGF grammar from transcripts.

    Parameters
    ----------
    kind
        An utterance is one of the "prompts", or one of their "words", or for "nemours" any
        sentence "the X is Y the Z" with their nouns and verbs.
    corpus, out, only
        As for `train_lm`.
    lexicon
        Tells which words keep their hyphens. By default CMUdict.
    """
    check_choice("kind", kind, GRAMMARS)
    prompts = _read_prompts(corpus, only, None if lexicon is None else read_lexicon(lexicon), jobs)
    words = {word for prompt in prompts for word in prompt}
    if kind == "nemours":
        rules = _nemours(prompts)
    else:
        rules = f"public <utterance> = {_choice(prompts if kind == 'prompts' else zip(words))}"
    text = f"#JSGF V1.0 UTF-8;\ngrammar {kind};\n\n{rules}"
    grammar = parse_grammar(text, str(out or "the grammar"), words)
    _write_new(out, text)
    return grammar


def _nemours(prompts: Sequence[tuple[str, ...]]) -> str:
    for words in prompts:
        if len(words) != 6 or words[::2] != ("the", "is", "the"):
            raise InputError(
                f"'{' '.join(words)}' does not have the form 'the X is Y the Z'. Choose the "
                "sentences that do with --list."
            )
    return (
        "public <sentence> = the <noun> is <verb> the <noun>;\n"
        f"<noun> = {_choice(words[i : i + 1] for words in prompts for i in (1, 5))}"
        f"<verb> = {_choice(words[3:4] for words in prompts)}"
    )


def _choice(phrases: Iterable[Sequence[str]]) -> str:
    def quoted(word: str) -> str:
        return word if word.replace("'", "").isalnum() else '"{}"'.format(word.replace('"', r"\""))

    return "\n  | ".join(sorted({" ".join(map(quoted, words)) for words in phrases})) + ";\n"


def _read_prompts(
    corpus: CorpusLike, only: Selection, lexicon: Lexicon | None, jobs: int | None
) -> list[tuple[str, ...]]:
    if not isinstance(corpus, Corpus) and Path(corpus).is_file():
        if only is not None:
            raise InputError(f"{corpus} is a text file, so a list of ids cannot choose from it.")
        name = corpus
        texts = [line for line in read_text(Path(corpus)).split("\n") if line.lstrip()[:1] != "#"]
    else:
        corpus = read_corpus(corpus, only=only)
        with start_workers(jobs) as workers:
            found, skipped = for_each(
                Utterance.read_text, corpus, workers, "Reading", "utterances without a transcript"
            )
        check_some_left(len(found), corpus, skipped)
        report_skips(skipped)
        name, texts = corpus.root, list(found.values())
    known = lexicon or (read_lexicon() if any("-" in text for text in texts) else ())
    if not (prompts := [words for text in texts if (words := tuple(split_words(text, known)))]):
        raise InputError(f"{name} holds no words. Name transcripts with a sentence each.")
    return prompts


def _write_new(path: PathLike | None, text: str) -> None:
    if path is None:
        return
    if (path := Path(path)).exists() and (path.is_dir() or path.read_bytes() != text.encode()):
        raise InputError(f"{path} exists, with other content. Remove it, or choose another name.")
    write_text(path, text)
