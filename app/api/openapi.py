"""What the OpenAPI document says beyond the routes' own types: errors and examples."""

from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from app.api.problems import MEDIA_TYPE

ERROR_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "wrong_scope wrong_collection",
    404: "not_found collection_not_found article_not_found import_not_found job_not_found model_not_found "
    "topic_not_found burst_not_found story_not_found revision_not_found entry_not_found key_not_found "
    "feed_not_found webhook_not_found token_not_found",
    409: "conflict job_finished story_superseded feed_exists paused",
    410: "cursor_expired",
    413: "too_large unpacked_too_large document_too_large archive_too_deep too_many_members too_many_columns "
    "too_many_rows json_too_complex line_too_long",
    422: "invalid invalid_cursor address_not_allowed empty_file unreadable_file damaged_file encrypted_file "
    "invalid_json xml_entities not_a_feed no_columns no_date_column no_text_column unknown_column unknown_field "
    "ambiguous_date no_usable_rows too_many_rejections",
    429: "too_many too_many_jobs",
    503: "database_unavailable disk_full not_migrated",
}

_HEADLINE = {
    "id": "a-1",
    "published_at": "2024-02-05T08:15:00+09:00",
    "day": "2024-02-05",
    "title": "霧ヶ瀬市で大規模停電　1200戸に影響",
    "source": "汐鳴タイムズ",
    "url": "https://news.example/a-1",
    "category": "社会",
}
# For each schema, examples of its fields.
EXAMPLES: dict[str, dict[str, Any]] = {
    "Headline": _HEADLINE,
    "Article": _HEADLINE | {"body": "雪の重みで電線が切れた。"},
    "ImportReport": {"import_id": 1, "created": 120, "rejected": [{"line": 4, "reason": "not valid JSON"}]},
    "JobRequest": {"kind": "analyze", "from": "2024-02-04", "to": "2024-02-10"},
    "Job": {"id": 7, "collection": "news", "kind": "analyze", "state": "running", "stage": "model", "progress": 0.6},
    "NewKey": {"name": "desk", "scope": "write", "collection": "news"},
    "NewEntry": {"kind": "synonym", "word": "霧市", "counts_as": "霧ヶ瀬市"},
    "StoryEdit": {"label": "霧ヶ瀬市の停電", "headline_id": "a-1"},
    "Story": {
        "rank": 1,
        "label": "霧ヶ瀬市で大規模停電",
        "keywords": ["停電", "霧ヶ瀬市"],
        "sources": ["汐鳴タイムズ", "星ノ沢通信"],
        "daily_counts": {"2024-02-04": 0, "2024-02-05": 14, "2024-02-06": 6},
        "score": 12.0,
        "score_parts": {"articles": 20, "independence": 0.75, "novelty": 0.8},
    },
    "Burst": {"day": "2024-02-05", "words": [{"word": "停電", "contribution": 4.2}], "article_ids": ["a-1", "a-2"]},
}


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable, for programs.", examples=["invalid"])
    detail: str = Field(description="For people.", examples=["limit: Input should be less than or equal to 1000"])
    field: str | None = Field(None, description="The field or parameter at fault.", examples=["limit"])
    line: int | None = Field(None, description="The line of the file at fault.")


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    codes = {status: ", ".join(f"`{code}`" for code in ERROR_CODES[status].split()) for status in statuses}
    return {s: {"description": f"{HTTPStatus(s).phrase}. Codes: {codes[s]}", "content": content} for s in statuses}


def complete(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema()
    for name, examples in EXAMPLES.items():
        for field, example in examples.items():
            schemas[name]["properties"][field]["examples"] = [example]
    return document
