from fastapi import APIRouter

from app.api.access import Reader, Writer
from app.api.lists import CSV_REPLY, Days, InSection, Listing, Text
from app.services import articles, deleting
from app.services.articles import Article
from app.services.paging import Page
from app.services.schema import ArticleId
from app.services.search import search

router = APIRouter(prefix="/collections/{collection}/articles", tags=["articles"])


@router.get("", responses=CSV_REPLY)
def search_articles(at: Reader, listing: Listing, period: Days, section: InSection, q: Text = None) -> Page[Article]:
    """Newest first. Every space-separated word or phrase of `q` must occur."""
    return listing.reply(lambda paging: search(at.db, at.collection, paging, q, period, section))


@router.get("/{article_id:path}")
def get_article(at: Reader, article_id: ArticleId) -> Article:
    return articles.get_article(at.db, at.collection, article_id)


@router.delete("/{article_id:path}", status_code=204)
def delete_article(at: Writer, article_id: ArticleId) -> None:
    """The article leaves every result at once, and later imports do not bring it back unless asked to."""
    deleting.delete_article(at.db, at.collection, article_id)
