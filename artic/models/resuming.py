"""The words heard so far, kept on disk so that a stopped decoding resumes."""

import json
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from artic.core.arrays import Array
from artic.core.files import PathLike, claim_folder, write_text
from artic.core.labels import Interval
from artic.core.scratch import digest_of, scratch_in
from artic.models.hypotheses import Hypothesis
from artic.models.model import AcousticModel
from artic.models.words.decoder import WordDecoder

_SUFFIX = ".heard"


def scratch_for(out: PathLike | None) -> AbstractContextManager[Path | None]:
    """Return the place for what is heard on the way to the folder ``out``."""
    if out is not None:
        claim_folder(Path(out))
    return scratch_in(None if out is None else Path(out) / ".artic-heard", _SUFFIX)


@dataclass(frozen=True, eq=False)
class Remembering:
    """A `Decoder` that searches only if the folder lacks the answer for these very frames."""

    decoder: WordDecoder
    folder: Path

    @cached_property
    def _task(self) -> str:
        words, spelling = self.decoder, self.decoder.spelling
        graph = vars(spelling.weighted(words.search.weight, words.search.penalty)).values()
        names = tuple(words.language.words), words.model.phones
        return digest_of(*graph, spelling.words, *names, words.search)

    def __call__(
        self, frames: Array, duration: float, own: AcousticModel | None = None
    ) -> Hypothesis | None:
        """As for `WordDecoder`."""
        own = own or self.decoder.model
        name = digest_of(self._task, own.hmms.digest, own.front_end.step, duration, frames)
        path = self.folder / f"{name}{_SUFFIX}"
        with suppress(OSError, ValueError):
            tokens, rows = json.loads(path.read_bytes())
            tiers = {tier: tuple(map(Interval._make, rows[tier])) for tier in rows}
            return Hypothesis(tuple(tokens), tiers, duration)
        if heard := self.decoder(frames, duration, own):
            write_text(path, json.dumps([heard.tokens, heard.tiers]))
        return heard
