import pytest

from app.analysis.corpus import count_day, totals
from app.analysis.tokens import Text, passages, tokenise
from app.analysis.words import Dictionary

SUBJECTS = ["花火", "温室", "温泉", "灯台", "牧場", "劇場", "運河", "砂丘", "鉄橋", "商店", "空港", "神社"]
NOTICE = "この環境では映像を再生できません。"
WIRE = "港町の市場で火災があった。消防が原因を調べている。商品は焼けた。"


def tokens(pages):
    return tokenise([Text(i, str(i), i, *page) for i, page in enumerate(pages)], Dictionary())


def articles_with(pages, earlier=()):
    corpus = count_day(9, tokens(pages), [passages(tokens(day)) for day in earlier])
    return dict(zip(corpus.words, totals(corpus).word_articles.tolist(), strict=True))


def page(subject, extra="", source="甲"):
    return source, f"{subject}が人気", f"{subject}に客が集まった。{extra}"


@pytest.mark.parametrize("sources", [["甲"] * 4, [""] * 4, list("甲乙丙丁")])
def test_a_notice_on_unrelated_pages_is_left_out(sources):
    found = articles_with([page(subject, NOTICE, source) for subject, source in zip(SUBJECTS, sources, strict=False)])
    assert "映像" not in found
    assert found["花火"] == 1


def test_a_word_of_the_notice_still_counts_in_real_text():
    assert articles_with([page(subject, NOTICE) for subject in ["映像", *SUBJECTS]])["映像"] == 1


def test_a_footer_is_known_whatever_its_date():
    assert "更新" not in articles_with([page(name, f"\n最終更新 3月{9 + i}日") for i, name in enumerate(SUBJECTS[:3])])


def test_a_label_before_text_that_varies_is_left_out():
    found = articles_with([page(subject, f"提供：{subject}協会") for subject in SUBJECTS])
    assert "提供" not in found
    assert found["協会"] == len(SUBJECTS)


def test_earlier_days_expose_a_notice_on_one_page():
    today, earlier = [page("花火", NOTICE)], [[page("温泉", NOTICE)], [page("灯台", NOTICE)]]
    assert "映像" in articles_with(today)
    assert "映像" not in articles_with(today, earlier)


def test_a_body_that_is_only_a_notice_is_left_out():
    assert set(articles_with([("甲", subject, NOTICE) for subject in SUBJECTS])) == set(SUBJECTS)


@pytest.mark.parametrize("named", [True, False])
def test_wire_copies_stay_and_lose_only_the_footer(named):
    titles = ["市場で火災", "港町で火事", "火災、市場の商品焼く"] * 4
    copies = [(f"紙{i}" * named, title, WIRE + NOTICE) for i, title in enumerate(titles)]
    found = articles_with(copies + [page(subject + kind, NOTICE) for subject in SUBJECTS for kind in ("", "前", "跡")])
    assert found["消防"] == 12
    assert "映像" not in found


@pytest.mark.parametrize("named", [True, False])
def test_reprinted_headlines_stay(named):
    assert articles_with([(f"紙{i}" * named, "市場で火災", "") for i in range(30)])["火災"] == 30


def test_empty_pages_with_one_title_have_no_words():
    empty = [("甲", "Portal Top", f"記事本文\nhttps://example.com/{i}") for i in range(20)]
    assert set(articles_with([*empty, ("乙", "花火", "")])) == {"花火"}


def test_a_site_name_after_the_headline_is_left_out():
    assert set(articles_with([("甲", f"{subject} | 海風新聞", "") for subject in SUBJECTS])) == set(SUBJECTS)


def test_a_daily_report_keeps_the_title_that_its_body_tells():
    days = [[("甲", "市場の相場", f"市場の相場は{subject}で動いた。")] for subject in SUBJECTS[:7]]
    corpus = count_day(9, tokens(days[0]), [passages(tokens(day)) for day in days[1:]])
    assert corpus.title_counts.sum() == 2
