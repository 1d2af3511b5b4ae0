import pytest

from app.ingest.markup import to_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>朝市が<b>開かれ</b>た。</p>\n\n<P>港で<br>二日間</P>", "朝市が開かれた。\n港で\n二日間"),
        ("<ruby>灯台<rp>（</rp><rt>とうだい</rt><rp>）</rp></ruby>の公開", "灯台の公開"),
        ("<ruby>灯<rt>とう</rt>台<rt>だい</ruby>の公開", "灯台の公開"),
        ("<style>p{}</style><!-- 広告 --><script>if(a<b){'</p>'}</script>朝市&nbsp;", "朝市"),
        ('<a href="/?a>b" title=\'x\'>朝市</a><img src=x.png alt="港"><svg/>へ', "朝市へ"),
        ("<p>Q&amp;A &#9312; &lt;b&gt; 朝<120% <速報></p>", "Q&A ① <b> 朝<120% <速報>"),
        ("<table><tr><td>青潮</td><td>風見</td></tr></table>", "青潮\n風見"),
        ("## 本文\n<div>朝市</div>\n[出典](https://example.org/1)![](a.png)", "本文\n朝市\n出典"),
        ('<p>朝市</p><a href="https://exa', "朝市"),
        ("<p>朝&#0;市&#xD800;</p>", "朝\ufffd市\ufffd"),
        ("青潮&amp;風見", "青潮&風見"),
    ],
)
def test_html_becomes_text(markup, text):
    assert to_text(markup) == text


@pytest.mark.parametrize(
    "text",
    [
        "朝<120%; 夕<100%",
        "a<b and c>d",
        "<速報> R&D; Q&A",
        "?a=1&copy=2&reg",
        "<Kazami>の新作  \n\n#1",
        "<desk@example.org>",
    ],
)
def test_plain_text_stays(text):
    assert to_text(text) == text


@pytest.mark.parametrize("piece", ["<div>", "<a ", '<a b="', "<script ", "<rt>", "<!--", "[a](", " "])
def test_endless_markup_is_read_in_one_pass(piece):
    assert to_text("<p>朝市</p>" + piece * 100_000).startswith("朝市")
