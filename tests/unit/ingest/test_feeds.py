import pytest

from tests.unit.ingest.files import Result, as_rss, refusal

DATE = "<pubDate>Thu, 02 May 2024 22:30:00 GMT</pubDate>"
ITEM = f"<title>髙波町で朝市</title><link>https://example.org/1</link>{DATE}"
TIME = "2024-05-03 07:30"


def test_rss_in_cp932_that_declares_shift_jis():
    item = ITEM + "<category>地域</category><description><![CDATA[<p>港で①</p>]]></description>"
    result = Result(as_rss([item], '<?xml version="1.0" encoding="Shift_JIS"?><!-- <b> -->').encode("cp932"))
    assert result.rows == [(TIME, "髙波町で朝市", "港で①")]
    assert result.articles[0][5:] == ("青潮新報", "https://example.org/1", "地域")


def test_rdf():
    result = Result(
        '<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
        ' xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>青潮新報</title></channel>'
        '<item rdf:about="https://example.org/1"><title>朝市</title><description/>'
        "<dc:date>2024-05-03T07:30+09:00</dc:date><dc:subject>地域</dc:subject></item></rdf:RDF>"
    )
    assert (result.rows, result.articles[0].category) == ([(TIME, "朝市", None)], "地域")


def test_atom_prefers_published_content_and_the_alternate_link():
    result = Result(
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>朝市</title><id>tag:example.org,2024:1</id>'
        '<link rel="enclosure" href="https://example.org/1.jpg"/><link href="https://example.org/1"/>'
        "<updated>2024-06-01T00:00:00Z</updated><published>2024-05-02T22:30:00Z</published>"
        '<summary>要約</summary><content type="html">&lt;p&gt;全文&lt;/p&gt;</content></entry></feed>'
    )
    assert (result.rows, result.articles[0].url) == ([(TIME, "朝市", "全文")], "https://example.org/1")


def test_wordpress_gives_only_public_posts():
    kinds = [("post", "publish", ""), ("news", "publish", ""), ("page", "publish", ""), ("post", "draft", "")]
    kinds += [("attachment", "inherit", ""), ("post", "publish", "secret")]
    items = [
        f"<title>{kind}</title>{DATE}<wp:post_type>{kind}</wp:post_type><wp:status>{status}</wp:status>"
        f"<wp:post_password>{password}</wp:post_password>"
        for kind, status, password in kinds
    ]
    result = Result(as_rss(items, namespaces=' xmlns:wp="http://wordpress.org/export/1.2/"'))
    assert result.titles == ["post", "news"]
    assert "left out: 4" in result.notices


def test_a_plain_guid_is_unique_only_on_its_site():
    pages = ["a.example/1", "a.example/moved", "b.example/1"]
    guid = '<guid isPermaLink="false">1</guid>'
    ids = Result(as_rss(f"<title>朝市</title>{guid}<link>https://{page}</link>{DATE}" for page in pages)).ids
    assert ids[0] == ids[1] != ids[2]


def test_ill_formed_feeds_are_read():
    item = f"<title>Q&A&nbsp;朝市&#55357;&#56832;</title><link>https://example.org/?a=1&b=2</link>{DATE}"
    (article,) = Result(as_rss([item + "<description><![CDATA[R&D]]></description>"])).articles
    assert (article.title, article.url, article.body) == ("Q&A\xa0朝市", "https://example.org/?a=1&b=2", "R&D")


def test_a_feed_cut_short_keeps_its_whole_items():
    result = Result(as_rss([ITEM, ITEM + "<description>港で開かれた</description>"]).partition("開かれた")[0])
    assert (len(result.articles), result.rejected_lines) == (1, [2])


def test_items_swallowed_by_bad_markup_are_reported():
    assert Result(as_rss([ITEM, "<description><![CDATA[港</description>", ITEM, ITEM])).rejections


def test_a_feed_with_no_items_is_no_error():
    assert Result(as_rss([])).rows == []


@pytest.mark.parametrize("entity", ['<!ENTITY a "x"><!ENTITY b "&a;&a;">', '<!ENTITY b SYSTEM "secret.txt">'])
def test_entities_are_never_expanded(entity):
    assert refusal(as_rss(["<title>&b;</title>"], f"<!DOCTYPE rss [{entity}]>")).code == "xml_entities"


def test_an_outside_dtd_is_never_read(tmp_path):
    dtd = tmp_path / "feed.dtd"
    dtd.write_text('<!ENTITY b "secret">')
    (title,) = Result(as_rss([f"<title>朝市&b;</title>{DATE}"], f'<!DOCTYPE rss SYSTEM "{dtd.as_uri()}">')).titles
    assert "secret" not in title


def test_the_name_of_a_feed_is_not_opened(tmp_path):
    feed = tmp_path / "feed.xml"
    feed.write_text(as_rss([ITEM]), encoding="utf-8")
    assert refusal(str(feed)).code == refusal(feed.as_uri()).code == "no_columns"


@pytest.mark.parametrize(
    "text", ["<!DOCTYPE html><html><p>朝市", "<?xml ?>" + "<!--" * 100_000], ids=["page", "comments"]
)
def test_other_markup_is_refused(text):
    assert refusal(text).code == "not_a_feed"
