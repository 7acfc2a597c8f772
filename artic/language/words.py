"""The words of a text."""

import hashlib
import unicodedata
from collections.abc import Container


def normalise(word: str) -> str:
    """Return a word as lexicons and transcripts are compared: composed, and in lower case."""
    return (
        unicodedata.normalize("NFC", word).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )


def split_words(text: str, known: Container[str] = ()) -> list[str]:
    """Return the words of a text, in lower case and without punctuation.

    A spelling that is ``known`` is kept whole, with its hyphens and stops.

    >>> split_words("'Don't,' said the well-known X-ray.", {"x-ray"})
    ["don't", 'said', 'the', 'well', 'known', 'x-ray']
    """
    words = []
    for token in normalise(text).split():
        spaced = "".join(" " if _is_punctuation(character) else character for character in token)
        start, stop = len(token) - len(spaced.lstrip(" '")), len(spaced.rstrip(" '"))
        if whole := [form for form in (token[start:stop], token) if form and form in known]:
            words.append(whole[0])
        else:
            words += [word for part in spaced.split() if (word := part.strip("'"))]
    return words


def fingerprint(text: str) -> str:
    """Return a short digest that is the same for texts with the same words."""
    words = " ".join(split_words(text)).encode(errors="surrogatepass")
    return hashlib.blake2b(words, digest_size=6).hexdigest()


def _is_punctuation(character: str) -> bool:
    return character not in "'_" and unicodedata.category(character)[0] == "P"
