"""Bigrams and grammars, against their definitions."""

import re
from itertools import product
from math import exp, inf, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artic import InputError
from artic.language.arpa import format_arpa, read_arpa, write_arpa
from artic.language.bigram import Bigram, fit_bigram
from artic.language.grammar import parse_grammar
from artic.language.lexicon import format_lexicon, read_lexicon
from artic.language.word_graph import NO_WORD
from artic.models.words.prompts import make_grammar, train_lm

ARPA = """\\data\\
ngram 1=4
ngram 2=3

\\1-grams:
-0.5 </s>
-99 <s> -0.1
-0.4 yes -0.2
-0.6 no 0.1

\\2-grams:
-0.2 <s> yes
-3.0 yes no
-0.3 no </s>

\\end\\
"""


def best_path(graph, sentence):
    """The best log-probability of a sentence, by relaxing every arc until nothing changes."""
    arcs = list(
        zip(graph.sources, graph.targets, graph.words, graph.log_probabilities, strict=True)
    )
    best, changed = {(0, 0): 0.0}, True
    while changed:
        changed = False
        for (source, target, word, log_p), n in product(arcs, range(len(sentence) + 1)):
            if word == NO_WORD or sentence[n : n + 1] == (graph.vocabulary[word],):
                key, score = (target, n + (word != NO_WORD)), best.get((source, n), -inf) + log_p
                if score > best.get(key, -inf):
                    best[key], changed = score, True
    return best.get((graph.targets.max(), len(sentence)), -inf)


def sentences(words, longest):
    return [each for n in range(longest + 1) for each in product(words, repeat=n)]


def saved(tmp_path, text, name="file.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_the_graph_backs_off_only_where_no_pair_is_listed(seed, n):
    rng = np.random.default_rng(seed)
    previous, following = np.nonzero(rng.random((n + 1, n + 1)) < 0.5)
    listed = np.where(rng.random(len(previous)) < 0.2, -inf, -6 * rng.random(len(previous)))
    words = tuple("abcde"[:n])
    bigram = Bigram(
        words, -3 * rng.random(n + 1), rng.normal(size=n + 1), previous, following, listed
    )
    graph = bigram.graph()
    assert (graph.sources < graph.targets)[graph.words == NO_WORD].all()
    for sentence in sentences(words, 2):
        assert best_path(graph, sentence) == pytest.approx(
            bigram.log_probability(sentence), abs=3e-3
        )


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), max_size=6))
def test_a_trained_bigram_sums_to_one_after_every_word(text):
    bigram = fit_bigram(text, "ad")
    table = bigram.log_backoffs[:, None] + bigram.log_unigrams
    table[bigram.previous, bigram.following] = bigram.log_pairs
    assert np.exp(table).sum(axis=1) == pytest.approx(1)


def test_arpa_is_read_with_true_back_off_and_written_again(tmp_path):
    bigram = read_arpa(saved(tmp_path, ARPA))
    write_arpa(tmp_path / "again.arpa", bigram)
    expected = {("yes", "no"): -0.2 - 3.0 - 0.3, ("no", "yes"): -0.7 - 0.3 - 0.7}
    for model, (sentence, log10) in product(
        (bigram, read_arpa(tmp_path / "again.arpa")), expected.items()
    ):
        assert best_path(model.graph(), sentence) == pytest.approx(log10 * log(10))


@pytest.mark.parametrize(
    "text",
    [
        "Made by another tool\n\n" + ARPA.upper(),
        ARPA.replace(" ", "\t").replace("\n", "\r\n"),
        ARPA.replace(".", ","),
        ARPA.replace("<s>", "!ENTER").replace("</s>", "!EXIT"),
    ],
)
def test_arpa_as_other_tools_write_it(tmp_path, text):
    assert format_arpa(read_arpa(saved(tmp_path, text))) == format_arpa(
        read_arpa(saved(tmp_path, ARPA))
    )


def test_longer_ngrams_are_counted_as_skipped(tmp_path):
    text = ARPA.replace("\\end", "\\3-grams:\n-0.1 <s> yes no\n\\end")
    assert [skip.count for skip in read_arpa(saved(tmp_path, text)).skipped] == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("yes\nno\n", "not an ARPA file"),
        (ARPA[: ARPA.index("-3.0")], "announces 3 2-grams and holds 1"),
        (ARPA.replace("-0.4", "0.4"), "line 8"),
        (ARPA.replace("-0.4", "nan"), "line 8"),
        (ARPA.replace("yes no", "yes maybe"), "yes maybe"),
        ("\\data\\\n\\1-grams:\n\\end\\\n", "no words"),
    ],
)
def test_a_broken_arpa_file_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_arpa(saved(tmp_path, text))


def _grow(parts):
    """Pairs of one expansion in JSGF and as a regular expression. None of them can be empty."""
    return st.builds(
        lambda forms, x, y: (forms[0].format(x[0], y[0]), forms[1].format(x[1], y[1])),
        st.sampled_from(
            [
                ("{} {}", "{}{}"),
                ("({} | {})", "({}|{})"),
                ("[{}] {}", "({})?{}"),
                ("({})+ {}", "({})+{}"),
                ("{} ({})*", "{}({})*"),
            ]
        ),
        parts,
        parts,
    )


@given(
    st.recursive(st.sampled_from([("a", "a"), ("b", "b"), ("<x>", "(ab|b)")]), _grow, max_leaves=4)
)
def test_jsgf_allows_what_a_regular_expression_does(forms):
    graph = parse_grammar(f"#JSGF V1.0; \ngrammar g; public <s> = {forms[0]}; <x> = [a] b;").graph()
    assert (graph.sources < graph.targets)[graph.words == NO_WORD].all()
    for sentence in sentences("ab", 3):
        assert (best_path(graph, sentence) > -inf) == bool(
            re.fullmatch(forms[1], "".join(sentence))
        )


def test_jsgf_weights_quotes_tags_and_comments():
    graph = parse_grammar(
        '/* a\ncomment */ public <s> = /3/ "New York" {city} | /1/ <g.x> <NULL> | /0/ no; // end\n'
        "<x> = yes | <VOID>;"
    ).graph()
    found = [exp(best_path(graph, s)) for s in (("new", "york"), ("yes",), ("no",))]
    assert found == pytest.approx([0.75, 0.125, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <s> = a <t>; <t> = b | <s>;", "is recursive: <.> uses <.> uses <.>"),
        ("public <s> = a | a <s>;", "recursive"),
        ("public <s> = <T>; <t> = a;", "<T>, which is not defined"),
        ("<s> = a;", "no public rule"),
        ("public <s> = a\n<t> = b;", "line 2: expected ';'"),
        ("public <s> = /2/ a | b;", "a weight"),
        ("public <s> = [a]*;", "may be empty"),
        ("import <x.*>; public <s> = a;", "imports"),
        ("public <s> = <NULL>;", "allows no words"),
        ("public <s> = " + "(" * 5000 + "a" + ")" * 5000 + ";", "brackets at most"),
        (
            "public <r0> = a a;"
            + "".join(f"public <r{n + 1}> = <r{n}> <r{n}>;" for n in range(60)),
            "unfolds",
        ),
        ("# nothing\n", "holds no words"),
        (ARPA, "--lm"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_grammar_gets_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_grammar(text)


def test_a_list_allows_one_line_at_a_time():
    graph = parse_grammar("Yes\n\n# a comment\nX-ray,\nturn left\nyes\n", known={"x-ray"}).graph()
    allowed = [s for s in sentences(graph.vocabulary, 2) if best_path(graph, s) > -inf]
    assert allowed == [("x-ray",), ("yes",), ("turn", "left")]
    assert best_path(graph, ("yes",)) == pytest.approx(-log(3))


def test_the_nemours_template_mixes_its_nouns_and_verbs(tmp_path):
    text = saved(tmp_path, "The bin is sleeping the tin.\nThe fin is mowing the bin.\n")
    graph = make_grammar(text, tmp_path / "n.jsgf", kind="nemours").graph()
    assert best_path(graph, ("the", "tin", "is", "mowing", "the", "fin")) == pytest.approx(-log(18))
    assert best_path(graph, ("the", "tin", "is", "bin", "the", "fin")) == -inf
    with pytest.raises(InputError, match="does not have the form"):
        make_grammar(saved(tmp_path, "the bin\n"), kind="nemours")


def test_training_a_bigram_counts_a_prompt_once_and_replaces_nothing(tmp_path):
    text = saved(tmp_path, "Yes.\nyes\nyes\nno\n")
    once, often = train_lm(text, tmp_path / "lm.arpa"), train_lm(text, repeats=True)
    assert once.log_probability(["yes"]) == once.log_probability(["no"])
    assert often.log_probability(["yes"]) > often.log_probability(["no"])
    with pytest.raises(InputError, match="exists"):
        train_lm(text, text)
    assert text.read_text().startswith("Yes.")


def test_a_lexicon_keeps_its_weights(tmp_path):
    lexicon = read_lexicon(saved(tmp_path, "A 1 AH0\nA(2) 0.25 0.1 1.2 0.9 EY1\nbe 1.0 B IY1\n"))
    again = read_lexicon(saved(tmp_path, format_lexicon(lexicon)))
    assert again.weighted("a") == {("ah",): 1, ("ey",): 0.25}
    with pytest.raises(InputError, match="line 1: the weight"):
        read_lexicon(saved(tmp_path, "a 1.5 ah\n"))


def test_cmudict_derives_possessives():
    lexicon = read_lexicon()
    endings = [lexicon[f"{word}'s"][0][-2:] for word in ("pearce", "steward", "carrot")]
    assert endings == [("ih", "z"), ("d", "z"), ("t", "s")]
    assert "qqq's" not in lexicon


@pytest.mark.parametrize(
    "text",
    [
        "Words of study 2\n\nyes Y EH1 S\nno N OW1\n",
        "word phones\nyes y eh s\nno n ow\n",
        "Export\nPhones;Checked;Word\ny eh s;x;yes\n;;\nn ow;;no\n",
        "yes,y,eh,s\nno,n,ow,\n",
        'yes\t"y eh s"\r\nno\tn ow\r\n',
    ],
)
def test_a_lexicon_as_people_save_it(tmp_path, text):
    assert format_lexicon(read_lexicon(saved(tmp_path, text))) == "no n ow\nyes y eh s\n"


@pytest.mark.parametrize("text", ["y eh s,yes\nn ow,no\n", "yes,y eh s,done\nno,n ow,done\n"])
def test_a_table_with_unclear_columns_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="headings word and phones"):
        read_lexicon(saved(tmp_path, text))


def test_whole_words_as_phones_are_no_title(tmp_path):
    assert len(read_lexicon(saved(tmp_path, "seven seven\none one\ntwo two\n"))) == 3
