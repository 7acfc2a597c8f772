"""Substitutions and deletions by manner and place in the word: Table 1 of Rudzicz et al. (2012)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from artic.analysis.mispronunciation import POSITIONS, Fate, comparable, compare_phones
from artic.analysis.phonetics import MANNERS, Sound, classify
from artic.analysis.splits import one_microphone
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import is_silence
from artic.core.skips import Skip, name_some
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report
from artic.language.lexicon import LexiconLike, read_lexicon
from artic.models.examples import check_some_left, for_each
from artic.models.transcripts import look_up
from artic.viz.report import Cell, Report

_KINDS = {"substituted": "SUB", "deleted": "DEL"}
_N_COMMONEST = 12
_Compared = tuple[list[Fate], int]


def mispronunciation_experiment(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    phone_set: str | None = None,
    jobs: int | None = None,
) -> Outcome:
    """Compare the labelled phones with the lexicon's, for each speaker and each severity.

    The labels must record what was said. A forced alignment only repeats its lexicon.

    Parameters
    ----------
    lexicon
        The canonical pronunciations. By default CMUdict.
    out, phone_set
        As for `entropy_experiment`.
    """
    check_out(out)
    corpus, known = read_corpus(corpus, only=only), read_lexicon(lexicon)
    with start_workers(jobs) as workers:
        read, skipped = for_each(
            lambda u: (u.read_phones(), u.read_text()), corpus, workers, "Reading"
        )
        check_some_left(len(read), corpus, skipped)
        takes = one_microphone(corpus.select(read))
        skipped += [Skip("second microphones of a take", n) for n in read if n not in takes.by_id]
        words, unknown_words = look_up({name: read[name][1] for name in takes.by_id}, known)
        canonical = known.select(word for each in words.values() for word in each).phones
        labels = {token.label for name in words for token in read[name][0]}
        chosen = classify([*labels, *canonical], phone_set)[0]
        said, listed = (
            {comparable([p], chosen)[0] for p in own if not is_silence(p)}
            for own in (labels, canonical)
        )
        if len(said & listed) < 0.6 * len(said):
            raise InputError(
                f"{known.name} lacks the labels' phones {name_some(sorted(said - listed))}. "
                "Name a lexicon in the labels' own phones with --lexicon."
            )
        _, sounds, unknown = classify(said | listed, chosen)

        def compare(utterance: Utterance) -> _Compared:
            ways = [(w, [comparable(way, chosen) for way in known[w]]) for w in words[utterance.id]]
            phones = comparable([token.label for token in read[utterance.id][0]], chosen)
            return compare_phones(ways, phones, sounds)

        compared, failed = for_each(compare, corpus.select(words), workers, "Comparing")
    check_some_left(len(compared), corpus, failed)

    results: dict[str, Any] = {"phone_set": chosen, "all": _count(list(compared.values()), sounds)}
    for key, name in (("severities", "severity"), ("speakers", "speaker")):
        groups: dict[str, list[_Compared]] = {}
        for utterance_id, own in compared.items():
            if group := getattr(corpus[utterance_id], name):
                groups.setdefault(group, []).append(own)
        results[key] = {group: _count(own, sounds) for group, own in groups.items()}

    report = start_report("Mispronounced phones", corpus).paragraph(
        f"The labels are compared with the nearest pronunciations in {known.name}. Each figure is "
        "the percentage of canonical phones that were substituted (SUB) or deleted (DEL), in "
        "initial, medial and final position in the word. Point at one for its counts."
    )
    if not results["all"]["commonest"]:
        report.note(
            "Every label is the lexicon's own. That is what a forced alignment gives, whatever "
            "was said: this table needs labels from someone who listened."
        )
    _add_table(report, "All speakers", results["all"])
    for name, table in (*results["severities"].items(), *results["speakers"].items()):
        _add_table(report, name, table)
    skipped += [*unknown_words, *unknown, *failed]
    return conclude(out, results, report, skipped)


def _count(compared: Sequence[_Compared], sounds: Mapping[str, Sound]) -> dict[str, Any]:
    fates = [fate for own, _ in compared for fate in own]
    manners = {m: {p: dict.fromkeys(("n", *_KINDS), 0) for p in POSITIONS} for m in MANNERS}
    for _, position, phone, said in fates:
        if phone in sounds:
            cell = manners[sounds[phone].manner][position]
            cell["n"] += 1
            cell["deleted" if said is None else "substituted"] += said != phone
    wrong = Counter((fate.phone, fate.said) for fate in fates if fate.said != fate.phone)
    return {
        "n": len(fates),
        "substituted": sum(n for (_, said), n in wrong.items() if said),
        "deleted": sum(n for (_, said), n in wrong.items() if not said),
        "inserted": sum(n for _, n in compared),
        "manners": manners,
        "commonest": [
            {"canonical": phone, "said": said, "count": n}
            for (phone, said), n in wrong.most_common(_N_COMMONEST)
        ],
    }


def _add_table(report: Report, title: str, table: Mapping[str, Any]) -> None:
    def cell(counts: Mapping[str, int], kind: str) -> Cell:
        if not counts["n"]:
            return Cell(None)
        share = counts[kind] / counts["n"]
        return Cell(100 * share, "#fde0c5" * (share >= 0.1), f"{counts[kind]} of {counts['n']}")

    report.heading(title).table(
        (
            {"manner": manner}
            | {f"{k} {p}": cell(row[p], kind) for kind, k in _KINDS.items() for p in POSITIONS}
            | {"phones": sum(counts["n"] for counts in row.values())}
            for manner, row in table["manners"].items()
        ),
        f"{table['n']} canonical phones; {table['inserted']} others were added.",
        decimals=1,
    )
    if errors := [
        f"{e['canonical']} → {e['said'] or 'nothing'} ({e['count']})" for e in table["commonest"]
    ]:
        report.paragraph(f"Commonest: {', '.join(errors)}.")
