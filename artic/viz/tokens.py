"""Reading many utterances for one figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike as OsPath
from typing import TypedDict, TypeVar

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.core.skips import Skip, describe_skips, name_some, report_skips
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.viz.clips import Clip, marked
from artic.viz.reading import ClipSource, PalateLike, read_clip

T = TypeVar("T")
Many = CorpusLike | Sequence[ClipSource]


class ManyOptions(TypedDict, total=False):
    """Which utterances of a corpus to use, threads to read them, another palate or title."""

    only: Selection
    jobs: int | None
    palate: PalateLike | None
    title: str | None


def by_speaker(source: Many, only: Selection) -> dict[str, Sequence[ClipSource]]:
    """Return a corpus's utterances under their speakers. A list counts as one speaker."""
    if not isinstance(source, Corpus | str | OsPath):
        return {"": source}
    speakers: dict[str, list[Utterance]] = {}
    takes = {
        u.take: u for u in reversed(read_corpus(source, only=only).utterances) if u.articulation
    }
    for utterance in reversed(takes.values()):  # Two microphones make no second repetition.
        speakers.setdefault(utterance.speaker, []).append(utterance)
    if not speakers:
        raise InputError(f"{getattr(source, 'root', source)} has no articulation files to draw.")
    return dict(speakers)


def one_speaker(
    source: Many, speaker: str | None, only: Selection
) -> tuple[str, Sequence[ClipSource]]:
    """Return one speaker's name and utterances. Heads differ, so speakers are never pooled."""
    speakers = by_speaker(source, only)
    if speaker is None and len(speakers) > 1:
        raise InputError(f"Choose one of the speakers {name_some(speakers)} with --speaker.")
    if "" in speakers:
        return speaker or "", speakers[""]
    speaker = speaker or next(iter(speakers))
    check_choice("speaker", speaker, speakers)
    return speaker, speakers[speaker]


def map_clips(
    sources: Sequence[ClipSource],
    measure: Callable[[Clip], T],
    sensors: Sequence[str] | None,
    options: ManyOptions,
) -> tuple[Clip, list[T]]:
    """Return the first clip, and something about each. Report the utterances that fail."""

    def read(source: ClipSource, palate: PalateLike | None = False) -> Clip:
        silent = replace(source, audio=None) if isinstance(source, Utterance) else source
        return read_clip(silent, sensors=sensors, palate=palate)

    def attempt(source: ClipSource) -> T | Skip:
        try:
            return measure(read(source))
        except InputError as error:
            return Skip("utterances that cannot be drawn", str(error))

    with start_workers(options.get("jobs")) as workers:
        results = list(workers.map(attempt, sources, "Reading"))
    skips = [result for result in results if isinstance(result, Skip)]
    if len(skips) == len(results):
        raise InputError(f"There is nothing to draw. {describe_skips(skips)}")
    report_skips(skips)
    first = next(s for s, r in zip(sources, results, strict=True) if not isinstance(r, Skip))
    measures = [result for result in results if not isinstance(result, Skip)]
    return read(first, options.get("palate")), measures


def group_title(speaker: str, clip: Clip, detail: str, options: ManyOptions) -> str:
    """Return the title of a figure of many utterances, of which the clip is one."""
    title = options.get("title")
    title = ": ".join(filter(None, [speaker, detail])) if title is None else title
    return marked(title, "simulated" in clip.recording.history)
