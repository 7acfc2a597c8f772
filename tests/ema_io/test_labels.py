import pytest
from ema_io.sample_files import put, put_sound
from hypothesis import given
from hypothesis import strategies as st

from artic.analysis.convert import convert
from artic.core.errors import InputError
from artic.core.labels import Interval, Labels, Point
from artic.ema_io.label_rows import read_mlf
from artic.ema_io.labels import read_labels, read_phones
from artic.ema_io.textgrid import format_textgrid, parse_labels, write_textgrid
from artic.ema_io.transcripts import read_transcript

PHONES = ((0, 0.25, "sil"), (0.25, 0.5, "é"), (0.5, 1, "b"))
GRID = Labels(
    {
        "words": (Interval(0, 1, 'say "ʃa"\nagain 𝄞'),),
        "phones": tuple(Interval(*p) for p in PHONES),
    },
    {"tones": (Point(0.3, "H*"),)},
    end=1.0,
)
ROWS = {
    "mocha.lab": "0 0.25 sil\n0.25 0.5 é\n0.5 1.0 b\n",
    "esps.lab": "nfields 1\n#\n 0.1 26 sil\n 0.25 26\n 0.5 26 é ;-3\n 0.5 26 sp\n 1.0 26 b\n",
    "htk.lab": "0 2500000 sil -3.1 WORD\n2500000 5000000 sil-é+b\n5000000 10000000 x^é-b+x=x@1;2\n",
    "timit.PHN": "0 4000 sil\n4000 8000 é\n8000 16000 b\n",
    "nemours.SEG": "EB 250000 1000000\nsil1 0 250000\né1 250000 500000\nb12 500000 1000000\n",
    "usc.trans": "0.1,0.0,sil,,,\n0,0.25,sil,,,\n0.25,0.5,é,eb,Eb, eb.,1\n0.5,1.0,b,eb,Eb, eb.,1\n",
    "one.mlf": '#!MLF!#\n"*/a.rec"\n0 2500000 sil\n2500000 5000000 é\n5000000 10000000 b\n.\n',
    "spreadsheet.lab": "Take 3\nstart;end;label\n0;0,25;sil\n\n0,25;0,5;é\n0,5;1;b\n;;\n",
    "quoted.lab": '"0","0.25","sil"\n"0.25","0.5","é"\n"0.5","1","b"',
    "reordered.csv": "Label,note,End (ms),Start (ms)\nb,,1000,500\nsil,ok,250,0\né,,500,250\n",
    "label first.lab": "sil,0,0.25\né,0.25,0.5\nb,0.5,1\n",
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_every_layout_gives_the_same_phones(name, encoding, end, tmp_path):
    path = put(tmp_path / name, ROWS[name].replace("\n", end).encode(encoding))
    assert read_phones(path) == PHONES
    assert read_phones(path, audio=put_sound(tmp_path / "a.wav", 1.0)) == PHONES


def test_nemours_has_words_too(tmp_path):
    tiers = read_labels(put(tmp_path / "BB1.SEG", ROWS["nemours.SEG"])).tiers
    assert tiers["words"] == ((0.25, 1.0, "EB"),)


def test_sample_numbers_follow_the_audio(tmp_path):
    path = put(tmp_path / "a.phn", "0 11025 a\n11025 44100 b\n")
    assert read_phones(path, audio=put_sound(tmp_path / "a.wav", 1.0, 44100))[0].end == 0.25
    with pytest.raises(InputError, match="neither as samples"):
        read_phones(path, audio=put_sound(tmp_path / "a.wav", 1.0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0.5 a\n0.3 0.9 b\n", "overlaps"),
        ("0 0.5 a\n0.5 b\n", "line 2"),
        ("0 250 a\n250 900 b\n", "unit is unclear"),
        ("n/a 0.5 a\n0.5 0.9 b\n", "line 1"),
        ("start,end,label\n,0.5,a\n0.5,0.9,b\n", "line 2"),
        ("just words\n", "no timed labels"),
    ],
)
def test_faulty_labels_say_why(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_phones(put(tmp_path / "a.lab", text))


def test_the_tier_of_phones_is_never_guessed_among_several(tmp_path):
    write_textgrid(path := tmp_path / "a.TextGrid", {"first": PHONES, "second": PHONES[:1]})
    with pytest.raises(InputError, match="it has first, second"):
        read_phones(path)
    assert read_phones(path, tier="First") == PHONES
    put(path, format_textgrid({"phones": PHONES, "phonez": PHONES}).replace("phonez", "phones"))
    with pytest.raises(InputError, match="exactly one"):
        read_phones(path)


def test_master_labels(tmp_path):
    text = (
        '#!MLF!#\n"*/a.lab"\nONE\nTWO\n.\n#!MLF!#\n"*/s1/b.rec"\n0 100000 x\n///\n0 100000 y\n.\n'
    )
    assert read_mlf(put(tmp_path / "all.mlf", text)) == {
        "a": (("ONE", "TWO"), None),
        "s1/b": (("x",), ((0, 0.01, "x"),)),
    }
    with pytest.raises(InputError, match="truncated"):
        read_mlf(put(tmp_path / "all.mlf", text[:-2]))


def test_a_transcript_loses_hints_and_sample_numbers(tmp_path):
    path = put(tmp_path / "a.txt", "0 46797 Lead [as in\nI will lead]\n on.\n")
    assert read_transcript(path) == "Lead on."


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "try ISO Latin-1, then UTF-16"])
def test_praat_reads_our_textgrid_and_we_read_each_of_its_forms(form, encoding, tmp_path):
    praat = pytest.importorskip("parselmouth")
    write_textgrid(tmp_path / "ours.TextGrid", GRID)
    grid = praat.read(str(tmp_path / "ours.TextGrid"))
    assert praat.praat.call(grid, "Get label of interval", 1, 1) == GRID.tiers["words"][0].label
    praat.praat.call("Text writing preferences", encoding)
    praat.praat.call(grid, f"Save as {form} file", str(tmp_path / "theirs.TextGrid"))
    assert read_labels(tmp_path / "theirs.TextGrid") == GRID


@given(
    st.lists(
        st.tuples(st.integers(1, 5000), st.text(min_size=1, max_size=8)), min_size=1, max_size=6
    ),
    st.integers(-2000, 0),
)
def test_any_text_survives_a_textgrid(pieces, time):
    tier = []
    for length, label in pieces:
        tier.append(Interval(time / 1000, (time := time + length) / 1000, label))
    found = parse_labels(None, format_textgrid({"any": tuple(tier)})).tiers["any"]
    assert [row for row in found if row.label] == tier


def test_labels_survive_a_table(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", GRID)
    assert read_labels(convert(tmp_path / "a.TextGrid", tmp_path / "a.csv").path) == GRID
