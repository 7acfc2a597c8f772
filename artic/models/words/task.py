"""What may be said: a lexicon with a bigram or a grammar, from files or from objects."""

from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.language.arpa import read_arpa
from artic.language.bigram import Bigram, fit_bigram
from artic.language.grammar import Grammar, read_grammar
from artic.language.lexicon import LexiconLike, read_lexicon
from artic.models.model import AcousticModel
from artic.models.words.decoder import WordDecoder, WordSearch

BigramLike = Bigram | PathLike | None
GrammarLike = Grammar | PathLike | None

MONOPHONE_WEIGHT = 27.0
"""Their scores lie closer together than those of triphones, so the language counts for less."""


def word_decoder(
    model: AcousticModel,
    lexicon: LexiconLike = None,
    lm: BigramLike = None,
    grammar: GrammarLike = None,
    search: WordSearch | None = None,
) -> WordDecoder:
    """Return the decoder for a bigram or a grammar. With neither, any words may follow each other.

    The lexicon defaults to the one that the model was trained with, or else CMUdict.
    """
    if lm is not None and grammar is not None:
        raise InputError("A bigram and a grammar were both given. Choose --lm or --grammar.")
    words = read_lexicon(model.lexicon if lexicon is None else lexicon)
    language: Bigram | Grammar
    if grammar is not None:
        language = read_grammar(grammar, words)
    else:
        language = fit_bigram([], words.pronunciations) if lm is None else read_arpa(lm)
    return WordDecoder(model, words, language, search or choose_word_search(model))


def choose_word_search(model: AcousticModel, **changes: float | None) -> WordSearch:
    """Return the search that suits a model, with the changes that are not None."""
    own = {"weight": model.search.word_weight, "penalty": model.search.word_penalty}
    usual = {"weight": MONOPHONE_WEIGHT if model.hmms.tying is None else None}
    options = [*usual.items(), *own.items(), *changes.items()]
    return WordSearch(**{name: value for name, value in options if value is not None})  # type: ignore[arg-type]
