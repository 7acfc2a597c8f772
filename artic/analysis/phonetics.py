"""What phone labels mean: their manner of articulation, and the gestures that come nearest."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from artic.core.errors import InputError, check_choice
from artic.core.labels import is_silence
from artic.core.skips import Skip, name_some

MANNERS = ("plosives", "affricates", "fricatives", "nasals", "glides", "vowels")
"""As in Rudzicz et al. (2012). The glides include the liquids."""


class Sound(NamedTuple):
    """A ``manner``, and the phones of the simulator whose ``gestures`` in turn come nearest."""

    manner: str
    gestures: tuple[str, ...]


def _table(*manners: str) -> dict[str, Sound]:
    """Read entries like ``ay=aa+ih``. A label alone stands for its own gestures."""
    entries = [
        (m, *e.partition("=")) for m, row in zip(MANNERS, manners, strict=True) for e in row.split()
    ]
    return {label: Sound(m, tuple((like or label).split("+"))) for m, label, _, like in entries}


PHONE_SETS: Mapping[str, Mapping[str, Sound]] = {
    # ARPAbet, with the further labels of TIMIT and of MOCHA.
    "english": _table(
        "p b t d k g dx=d q=ah pcl=p bcl=b tcl=t dcl=d kcl=k gcl=g",
        "ch=t+sh jh=d+sh",
        "s sh z=s zh=sh f=p v=b th=s dh=s hh=ah hv=ah h=ah",
        "m n ng=g em=m en=n eng=g nx=n",
        "l el=l r=l w=uw y=iy",
        "iy ih eh ae aa ah uw ao=aa uh=uw ux=uw ax=ah ax-h=ah ix=ih er=ah axr=ah ey=eh+iy "
        "ay=aa+ih aw=aa+uw ow=ah+uw oy=aa+iy @=ah @@=ah a=ae e=eh i=ih ii=iy o=aa oo=aa u=uw uu=uw "
        "ai=aa+ih ei=eh+iy oi=aa+iy ou=ah+uw i@=ih+ah u@=uw+ah eir=eh+ah",
    ),
    # Initials and finals, with v for ü, and ii and iii for the vowels of si and shi.
    "pinyin": _table(
        "b p d t g k",
        "z=d+s c=t+s zh=d+sh ch=t+sh j=d+sh q=t+sh",
        "s sh f=p x=sh h=ah",
        "m n ng=g",
        "l r=l w=uw y=iy",
        "a=aa e=ah i=iy o=uw+ah u=uw v=iy ii=ih iii=ih er=ah+l ai=aa+ih ei=eh+iy ao=aa+uw ou=ah+uw "
        "an=ae+n en=ah+n in=iy+n vn=iy+n un=uw+ah+n ang=aa+g eng=ah+g ing=iy+g ong=uw+g ia=iy+aa "
        "ie=iy+eh ve=iy+eh iao=iy+aa+uw iou=iy+ah+uw iu=iy+ah+uw ian=iy+eh+n van=iy+eh+n "
        "iang=iy+aa+g iong=iy+uw+g ua=uw+aa uo=uw+ah uai=uw+aa+ih uei=uw+eh+iy ui=uw+eh+iy "
        "uan=uw+ae+n uen=uw+ah+n uang=uw+aa+g ueng=uw+ah+g",
    ),
    "ipa": _table(
        "p b t d k g \N{LATIN SMALL LETTER SCRIPT G}=g ɾ=d",
        "tʃ=t+sh dʒ=d+sh ts=t+s dz=d+s pf=p",
        "s z=s ʃ=sh ʒ=sh f=p v=b θ=s ð=s ç=iy x=k h=ah",
        "m n ŋ=g ɲ=n",
        "l ɫ=l r=l ɹ=l ʁ=g w=uw j=iy",
        "i=iy y=iy e=eh ø=eh ɛ=eh œ=eh æ=ae a=aa ɒ=aa ɔ=aa o=uw u=uw ʊ=uw ʌ=ah ə=ah ɐ=ah ɜ=ah "
        "ɚ=ah ɝ=ah aʊ=aa+uw oʊ=ah+uw əʊ=ah+uw ɑ=aa ɪ=ih aɪ=aa+ih eɪ=eh+iy ɔɪ=aa+iy",  # noqa: RUF001
    ),
}
_MARKS = str.maketrans("", "", "0123456789ːˈˌʰ\N{COMBINING DOUBLE INVERTED BREVE}")  # noqa: RUF001


def plain(label: str) -> str:
    """Return a label without its case and its marks of stress, tone, length and aspiration.

    >>> plain("AH0"), plain("tʰ")
    ('ah', 't')
    """
    return label.lower().translate(_MARKS) or label


def classify(
    labels: Iterable[str], phone_set: str | None = None
) -> tuple[str, dict[str, Sound], list[Skip]]:
    """Return the phone set, the sound of each label that it has, and an account of the others.

    By default the set is the one of `PHONE_SETS` that has most of the labels.
    """
    spoken = sorted({label for label in labels if not is_silence(label)})
    known = {
        name: {label: table[plain(label)] for label in spoken if plain(label) in table}
        for name, table in PHONE_SETS.items()
    }
    if phone_set is None:
        phone_set = max(known, key=lambda name: len(known[name]))
        if len(known[phone_set]) < 0.75 * len(spoken):
            raise InputError(
                f"The labels ({name_some(spoken)}) are not ARPAbet, TIMIT, MOCHA, pinyin or IPA. "
                f"Relabel them, or name the nearest of {', '.join(known)} with --phone-set."
            )
    check_choice("phone_set", phone_set, PHONE_SETS)
    reason = f"labels that the {phone_set} phone set lacks"
    sounds = known[phone_set]
    return phone_set, sounds, [Skip(reason, label) for label in spoken if label not in sounds]
