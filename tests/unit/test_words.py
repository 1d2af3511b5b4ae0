import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.analysis.tokens import Text, tokenise
from app.analysis.words import Dictionary, canonical_word, query_words, word_id

PLAIN = Dictionary()


def occurrences(body, dictionary=PLAIN):
    tokens = tokenise([Text(1, "a", 0, "", "", body)], dictionary)
    return [tokens.words[column] for column in tokens.columns]


def words(body, dictionary=PLAIN):
    return set(occurrences(body, dictionary))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("能登半島地震の被害", {"能登半島地震", "能登", "地震", "被害"}),
        ("東日本大震災から", {"東日本大震災", "震災"}),
        ("衆院政倫審に出た", {"政倫審", "衆院"}),
        ("山田容疑者を逮捕", {"容疑者", "山田", "逮捕"}),
        ("同性婚の可能性", {"同性婚", "可能性"}),
        ("マイナス金利解除後に", {"マイナス金利", "金利"}),
        ("トランプ氏と大谷さん", {"トランプ氏", "トランプ", "大谷"}),
        ("ＮＡＴＯとｶﾞｿﾘﾝとG7", {"nato", "ガソリン", "g7"}),
        ("年収１０３万円の壁、4歳、17年ぶり、死者120人", {"103万円", "4歳", "17年", "120人"}),
        ("葛\U000e0100飾の商\u200b店", {"葛飾", "商店"}),
    ],
)
def test_compounds_are_kept_with_their_parts(text, wanted):
    assert wanted <= words(text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("2024年3月5日の午後に3人が走った", set()),
        ("そのことのために", set()),
        ("The price of THE rice", {"price", "rice"}),
        ("地図 https://example.com/news/a?b=c を見る", {"地図"}),
        ("地震　津波・火災", {"地震", "津波", "火災"}),
        ("カイロスが飛ぶ", {"カイロス"}),
    ],
)
def test_dates_stop_words_urls_and_scraps_are_no_words(text, wanted):
    assert words(text) == wanted


@pytest.mark.parametrize(
    "trouble", ["\0", "\ud800", " " * 70_000, "a1" * 100_000, "ア" * 30_000, "\r\n\t\x1b"], ids=len
)
def test_the_text_around_trouble_is_counted(trouble):
    assert {"港町", "花火"} <= words(f"港町。{trouble}。花火")
    assert "花火" in words(f"{trouble} 花火")


def test_a_huge_text_is_counted_in_full():
    assert occurrences("港町で花火が上がった。" * 140_000).count("花火") == 140_000


def test_threads_get_their_own_words():
    texts = ["港町で花火大会があった。" * 40, "図書館の新刊を借りた。" * 40] * 50
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(occurrences, texts)) == [occurrences(text) for text in texts]


def test_a_kept_word_stays_whole():
    dictionary = Dictionary(keep=("風の谷まつり", "Blue Note"))
    assert words("風の谷まつりでBLUE NOTEが演奏", dictionary) == {"風の谷まつり", "blue note", "演奏"}


def test_an_entry_does_not_match_inside_another_word():
    assert words("東京都の cabinet", Dictionary(keep=("京都", "a"))) == words("東京都の cabinet")


def test_synonyms_count_as_one_word_through_chains_and_loops():
    dictionary = Dictionary(synonyms=(("日本銀行", "日銀"), ("ＢＯＪ", "日本銀行"), ("猫", "ネコ"), ("ネコ", "猫")))
    assert occurrences("日本銀行と日銀とBOJ", dictionary) == ["日銀"] * 3
    assert canonical_word(" BoJ ", dictionary) == "日銀"
    assert len(words("猫とネコ", dictionary)) == 1


def test_stop_words_are_left_out_and_a_kept_word_is_never_one():
    assert words("写真と株式会社と花火", Dictionary(stop=("写真", "株式会社"))) == {"花火"}
    assert words("IT の話題", Dictionary(keep=("IT",))) == {"it", "話題"}


@pytest.mark.parametrize("query", ["能登半島地震", "半島", "政倫審", "ＮＡＴＯ 首脳", "容疑者"])
def test_a_query_asks_only_for_words_that_the_article_has(query):
    asked = query_words(query, PLAIN)
    assert asked
    assert set(asked) <= words("令和の能登半島地震被災者と衆院政倫審、NATO首脳会議、山田容疑者")


def test_word_ids_are_those_of_the_stored_words():
    tokens = tokenise([Text(1, "a", 0, "", "港町の花火大会", "")], PLAIN)
    assert tokens.word_ids.tolist() == [word_id(word) for word in tokens.words] == sorted(tokens.word_ids)


def test_words_import_neither_scipy_nor_numba():
    code = "import sys, app.analysis.words, app.analysis.totals; assert not {'scipy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
