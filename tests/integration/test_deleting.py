"""What a deletion leaves in the database, where replies would not show it."""


def test_no_table_keeps_a_deleted_articles_key_and_an_alarm_goes_with_its_last_article(news):
    alarm = min(news.items("~/bursts"), key=lambda alarm: len(alarm["article_ids"]))
    keys = [key for (key,) in news.sql("SELECT key FROM articles WHERE id = ANY(:ids)", ids=alarm["article_ids"])]
    columns = dict.fromkeys(("topic_days", "alarms", "stories"), "article_keys") | {"article_words": "ARRAY[key]"}

    def holders():
        return {
            table
            for table, column in columns.items()
            if news.sql(f"SELECT 1 FROM {table} WHERE {column} && CAST(:keys AS bigint[])", keys=keys)
        }

    assert holders() == set(columns)
    for article_id in alarm["article_ids"]:
        news.call("DELETE", f"~/articles/{article_id}")
    assert holders() == set()
    assert news.request("GET", f"~/bursts/{alarm['id']}").status_code == 404


def test_an_id_is_suppressed_in_its_own_collection_only(service):
    article = service.articles[0]
    service.add([article])
    service.call("DELETE", f"~/articles/{article['id']}")
    assert service.add([article], "other")["created"] == 1
    assert service.add([article])["suppressed"] == 1
