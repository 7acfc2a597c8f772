"""HTK master label files in a corpus, which label or transcribe many utterances at once."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.labels import Labels, Tier
from artic.core.skips import Skip
from artic.ema_io.audio import read_audio_header
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.label_rows import MlfEntry, read_mlf
from artic.ema_io.labels import check_phones


def add_master_labels(corpus: Corpus, folders: list[Folder]) -> Corpus:
    """Give utterances the labels or the transcript that they lack, from any ``.mlf`` files.

    An entry with times gives phones, or words if the file's name says "word". One without times
    gives the transcript. An entry's name must fit one utterance under the file's folder, or else
    one in the corpus.
    """
    files = [(f, path) for f in folders for stem in f.files if (path := f.find(stem, [".mlf"]))]
    if not files:
        return corpus
    utterances, skipped = dict(corpus.by_id), list(corpus.skipped)
    by_stem: dict[str, list[str]] = {}
    for id in utterances:
        by_stem.setdefault(id.rpartition("/")[2], []).append(id)
    for folder, path in sorted(files, key=lambda file: "word" not in file[1].stem.casefold()):
        try:
            entries = read_mlf(path)
        except InputError as error:
            skipped.append(Skip("master label files that cannot be read", str(error)))
            continue
        under = "".join(f"{part}/" for part in folder.parts)
        for name, entry in entries.items():
            ids = by_stem.get(name.rpartition("/")[2], [])
            ids = [
                id for id in ids if f"/{id}".endswith(f"/{name}") or name.endswith(f"/{id}")
            ] or ids[: 2 * ("/" in name)]
            if len(ids := [id for id in ids if id.startswith(under)] or ids) == 1:
                utterances[ids[0]] = _with_entry(utterances[ids[0]], path, entry)
            elif ids:
                skipped.append(Skip("entries that fit several utterances", f"{name} in {path}"))
    return replace(corpus, utterances=tuple(utterances.values()), skipped=tuple(skipped))


def _with_entry(utterance: Utterance, path: Path, entry: MlfEntry) -> Utterance:
    holds_words = "word" in path.stem.casefold()
    if (holds_words or not entry.intervals) and not utterance.transcript:
        utterance = replace(utterance, transcript=Source(path, lambda _: " ".join(entry.labels)))
    if not entry.intervals or (utterance.labels and not holds_words):
        return utterance
    tiers = {"words" if holds_words else "phones": entry.intervals}
    before = utterance.annotation
    annotation = Source(
        before.path if before else path,
        partial(_read_tiers, before=before, tiers=tiers),
        before.others if before else (),
    )
    audio = utterance.audio.path if utterance.audio else None
    phones = Source(path, partial(_read_phones, intervals=entry.intervals, audio=audio))
    return replace(
        utterance, annotation=annotation, labels=utterance.labels if holds_words else phones
    )


def _read_tiers(_: Path, before: Source[Labels] | None, tiers: dict[str, Tier]) -> Labels:
    labels = before.read() if before else Labels({})
    return replace(Labels.spanning({**tiers, **labels.tiers}), points=labels.points)


def _read_phones(path: Path, intervals: Tier, audio: Path | None) -> Tier:
    return check_phones(path, intervals, read_audio_header(audio) if audio else None)
