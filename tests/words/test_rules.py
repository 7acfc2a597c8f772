"""Pronunciation rules: the paper's examples, and rules planted in simulated speech."""

import pytest

import artic
from artic import InputError
from artic.language.lexicon import Lexicon, read_lexicon
from artic.language.rules import parse_rules, read_rules
from artic.language.variants import MAX_VARIANTS, apply_rules, new_homophones
from artic.models.words.own_lexicon import adapt_lexicon


def variants(phones, rules):
    lexicon = apply_rules(Lexicon({"word": (tuple(phones.split()),)}), rules)
    return [" ".join(way) for way in lexicon["word"]]


@pytest.mark.parametrize(
    ("rule", "usual", "said"),
    [
        ("final-deletion", "k l ih ng z", "k l ih ng"),
        ("cluster-reduction", "b r ay t", "b ay t"),
        ("cluster-reduction", "ih k s p l ao r", "ih p l ao r"),
        ("s-deletion", "s n ow", "n ow"),
        ("h-deletion", "hh ey t", "ey t"),
        ("devoicing", "l iy g", "l iy k"),
        ("voicing", "k ih t ah n", "g ih d ah n"),
        ("fronting", "sh uw t", "s uw t"),
        ("backing", "s ih p", "sh ih p"),
        ("vocalisation", "t ey b ah l", "t ey b ow"),
        ("stopping", "dh ow", "d ow"),
        ("vowel-insertion", "f l ao r", "f ih l ao r"),
    ],
)
def test_the_published_examples(rule, usual, said):
    found = variants(usual, read_rules().select([rule]))
    assert found[0] == usual
    assert said in found


def test_there_are_eleven_patterns_and_six_speakers():
    rules = read_rules()
    assert len(rules.names) == 11
    assert sorted(rules.presets) == ["F01", "F03", "M01", "M02", "M04", "M05"]
    assert parse_rules(str(rules), rules.name) == rules


def test_rules_neither_chain_nor_empty_a_word_and_are_capped():
    assert variants("a", parse_rules("x: a > b\ny: b > c\nz: a > 0")) == ["a", "b"]
    assert max(way.count("b") for way in variants("a a a", parse_rules("x: a > b"))) == 2
    assert len(variants("s t r ae t ah s f ih r z", read_rules())) == 1 + MAX_VARIANTS


def test_weights_multiply():
    lexicon = apply_rules(
        Lexicon({"w": (("a", "c"),)}), parse_rules("x (0.5): a→b\ny: c -> ∅ / _#"), 0.2
    )
    assert lexicon.weighted("w") == {("a", "c"): 1, ("b", "c"): 0.5, ("a",): 0.2, ("b",): 0.1}


def test_tiny_weights_can_be_read_back(tmp_path):
    rules = parse_rules("a (0.00002): p > sh\nb (0.001): sh > p")
    made = adapt_lexicon(out=tmp_path, lexicon=Lexicon({"ship": (("sh", "ih", "p"),)}), rules=rules)
    found = read_lexicon(tmp_path / "lexicon.txt").weighted("ship")
    assert found == pytest.approx(made.lexicon.weighted("ship"), rel=1e-3)
    assert read_rules(tmp_path / "rules.txt").rules == rules.rules


def test_only_new_homophones_are_reported():
    usual = read_lexicon().select(["hate", "ate", "two", "too", "hat"])
    own = apply_rules(usual, read_rules().select(["h-deletion", "voicing"]))
    assert new_homophones(usual, own) == {("ey", "t"): ("ate", "hate")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# only a comment", "no rules"),
        ("x: a b", "line 1"),
        ("x: {a b} > {c d e}", "same size"),
        ("x: {a b > c", "brace"),
        ("x: 0 > a", "insertion"),
        ("x: a > b / c # _", "edge"),
        ("x (2): a > b", "weight"),
        ("x: a > b\npreset P: y", "no preset or rule y"),
    ],
)
def test_a_bad_rule_gets_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_rules(text)


def test_rules_in_other_phones_are_refused():
    with pytest.raises(InputError, match="does not use the phones"):
        adapt_lexicon(lexicon=Lexicon({"ja": (("J", "a:"),)}), preset="M04")


def test_a_planted_rule_is_learned_and_mends_recognition(model, corpus, lexicon, tmp_path):
    """By a lexicon that puts /n/ after the vowel of every word in sh, the speaker deletes it."""
    planted = {
        w: ((*p[:2], "n", *p[2:]) if p[0] == "sh" else p,)
        for w, (p,) in lexicon.pronunciations.items()
    }
    planted |= {"sheet": (("sh", "iy", "t"),), "shot": (("sh", "aa", "t"),)}
    rules = parse_rules("drop-n: n > 0 / {iy ih aa} _\nbacking: s > sh\nvoicing: k > g")
    own = [u.id for u in corpus if u.speaker == corpus.utterances[0].speaker]
    found = adapt_lexicon(model, corpus, tmp_path, only=own, lexicon=Lexicon(planted), rules=rules)
    assert found.rules.names == ("drop-n",)
    assert found.evidence["drop-n"].heard > 0.7 * found.evidence["drop-n"].chances
    assert read_rules(tmp_path / "rules.txt").rules == found.rules.rules
    before, after = (
        artic.score(
            corpus, artic.decode(model, corpus, only=corpus.by_id.keys() - own, lexicon=each)
        )
        for each in (Lexicon(planted), tmp_path / "lexicon.txt")
    )
    assert after.error_rate < before.error_rate
    with pytest.raises(InputError, match="one speaker"):
        adapt_lexicon(model, corpus, lexicon=lexicon)
    with pytest.raises(InputError, match="is an input"):
        adapt_lexicon(out=tmp_path, lexicon=tmp_path / "lexicon.txt", preset="M04")
