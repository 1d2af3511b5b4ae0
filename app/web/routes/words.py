"""Searching for a word: its history, its burst periods and its articles."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api.lists import Days, Text
from app.services.desk import overview
from app.services.paging import EVERYTHING, Paging
from app.services.results import weeks, words
from app.services.search import search
from app.web.access import Reader
from app.web.pages import csv_download, page

router = APIRouter(prefix="/collections/{collection}/words")

DAYS_SHOWN, ARTICLES_SHOWN, SUGGESTIONS = 366, 30, 60


@router.get("")
def show_word(at: Reader, request: Request, asked: Days, q: Text = None, cursor: str | None = None) -> Response:
    if not (q := (q or "").strip()):
        week = weeks.week_words(at.db, at.collection, "latest", Paging(SUGGESTIONS))
        return page(request, "word.html", q=q, week=week)
    period = overview.shown_period(at.db, at.collection, asked, DAYS_SHOWN)
    history = partial(words.word_history, at.db, at.collection, q, period=period)
    found = partial(search, at.db, at.collection, text=q, period=asked)
    return csv_download(request, history=history, articles=found) or page(
        request, "word.html", q=q, history=history(EVERYTHING), found=found(Paging(ARTICLES_SHOWN, cursor))
    )
