from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis import tokens as tokens_module
from app.analysis.corpus import Corpus, concatenate, count_day, totals
from app.analysis.packing import pack, unpack
from app.analysis.tokens import Text, Tokens, revise, tokenise
from app.analysis.totals import add
from app.analysis.words import Dictionary

PLAIN = Dictionary()
PIECES = ["港町", "花火大会", "温室", "の", "。", "\n", " ", "|", "3人", "新", "氏", "カイ", "AI", "\0", "\ud800"]
prose = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join)
articles = st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["", "甲", "乙"]), prose, prose), max_size=8).map(
    lambda rows: [Text(key, f"n{key}", *row) for key, row in enumerate(rows)]
)
quick = settings(derandomize=True, max_examples=40, deadline=None)


def counted(day, *pairs):
    return count_day(day, tokenise([Text(i, str(i), i, "", *pair) for i, pair in enumerate(pairs)], PLAIN), [])


def as_dicts(corpus, matrix):
    return [{corpus.words[i]: int(row[i]) for i in row.nonzero()[0]} for row in matrix.toarray()]


@quick
@given(articles, st.randoms(use_true_random=False))
def test_revising_equals_tokenising_at_once(texts, random):
    random.shuffle(texts)
    old, new = texts[::2], texts[1::2]
    kept = [text for text in old if random.random() < 0.6]
    stored = unpack(Tokens, pack(tokenise(old, PLAIN)))
    revised = revise(stored, {text.key for text in kept}, tokenise(new, PLAIN))
    assert pack(revised) == pack(tokenise(new + kept, PLAIN))


@quick
@given(articles)
def test_any_text_gives_a_corpus_whose_words_all_occur(texts):
    corpus = unpack(Corpus, pack(count_day(1, tokenise(texts, PLAIN), [])))
    assert len(corpus) == len(texts)
    assert (corpus.counts.sum(axis=0) > 0).all()
    assert (corpus.counts.toarray() >= corpus.title_counts.toarray()).all()


def test_the_batch_size_changes_nothing(monkeypatch):
    texts = [Text(i, str(i), -i, "甲", "港町の花火", "温室の新刊。" * i) for i in range(6)]
    whole = pack(tokenise(texts, PLAIN))
    monkeypatch.setattr(tokens_module, "_BATCH_CHARACTERS", 10)
    assert pack(tokenise(texts, PLAIN)) == whole


def test_days_concatenate_and_add_up():
    first, second = counted(5, ("花火", "花火と港町"), ("", "……")), counted(6, ("温室", "花火"))
    both = concatenate([first, second])
    assert both.days.tolist() == [5, 5, 6]
    assert as_dicts(both, both.counts) == [{"花火": 2, "港町": 1}, {}, {"温室": 1, "花火": 1}]
    assert as_dicts(both, both.title_counts) == [{"花火": 1}, {}, {"温室": 1}]
    assert pack(add([totals(second), totals(first)])) == pack(totals(both))
    many = add([totals(both)] * 70)
    assert (many.word_articles[both.words.index("花火")], many.occurrences[both.words.index("花火")]) == (140, 210)


def test_nothing_adds_up_to_nothing():
    assert len(concatenate([])) == add([]).articles == len(add([]).word_ids) == 0
