"""Admin: the feeds that wadai reads, and the webhooks that it calls."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.services.outside import feeds, webhooks
from app.services.outside.feeds import FeedEdit, NewFeed
from app.services.outside.webhooks import NewWebhook, WebhookEdit
from app.services.paging import EVERYTHING
from app.services.schema import Id
from app.web.access import Admin
from app.web.forms import Fields
from app.web.pages import back, csv_download, page

router = APIRouter(prefix="/collections/{collection}/admin")


@router.get("/feeds")
def show_feeds(at: Admin, request: Request) -> Response:
    listed = partial(feeds.list_feeds, at.db, at.collection)
    return csv_download(request, feeds=listed) or page(request, "admin/feeds.html", feeds=listed(EVERYTHING).items)


@router.post("/feeds")
def create_feed(fields: Fields, at: Admin, request: Request) -> Response:
    feeds.create_feed(at.db, at.collection, fields.to(NewFeed))
    return back(request)


@router.post("/feeds/{feed_id}")
def edit_feed(fields: Fields, at: Admin, request: Request, feed_id: Id) -> Response:
    feeds.edit_feed(at.db, at.collection, feed_id, fields.to(FeedEdit))
    return back(request)


@router.post("/feeds/{feed_id}/poll")
def poll_feed(at: Admin, request: Request, feed_id: Id) -> Response:
    feeds.poll_soon(at.db, at.collection, feed_id)
    return back(request)


@router.post("/feeds/{feed_id}/delete")
def delete_feed(at: Admin, request: Request, feed_id: Id) -> Response:
    feeds.delete_feed(at.db, at.collection, feed_id)
    return back(request)


@router.get("/webhooks")
def show_webhooks(at: Admin, request: Request) -> Response:
    listed = partial(webhooks.list_webhooks, at.db, at.collection)
    return csv_download(request, webhooks=listed) or page(
        request, "admin/webhooks.html", webhooks=listed(EVERYTHING).items
    )


@router.post("/webhooks")
def create_webhook(fields: Fields, at: Admin, request: Request) -> Response:
    created = webhooks.create_webhook(at.db, at.collection, fields.to(NewWebhook))
    return page(request, "admin/secret.html", tab="webhooks", secret=created.secret)


@router.post("/webhooks/{webhook_id}")
def edit_webhook(fields: Fields, at: Admin, request: Request, webhook_id: Id) -> Response:
    webhooks.edit_webhook(at.db, at.collection, webhook_id, fields.to(WebhookEdit))
    return back(request)


@router.post("/webhooks/{webhook_id}/ping")
def ping_webhook(at: Admin, request: Request, webhook_id: Id) -> Response:
    webhooks.ping(at.db, at.collection, webhook_id)
    return back(request)


@router.post("/webhooks/{webhook_id}/delete")
def delete_webhook(at: Admin, request: Request, webhook_id: Id) -> Response:
    webhooks.delete_webhook(at.db, at.collection, webhook_id)
    return back(request)
