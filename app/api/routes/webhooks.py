from fastapi import APIRouter

from app.api.access import Admin
from app.api.lists import CSV_REPLY, Listing
from app.services.outside import webhooks
from app.services.outside.webhooks import CreatedWebhook, Delivery, NewWebhook, Webhook, WebhookEdit
from app.services.paging import Page
from app.services.schema import Id

router = APIRouter(prefix="/collections/{collection}/webhooks", tags=["webhooks"])


@router.post("", status_code=201)
def create_webhook(at: Admin, new: NewWebhook) -> CreatedWebhook:
    """Its events are signed as Standard Webhooks specifies. The secret is shown this once."""
    return webhooks.create_webhook(at.db, at.collection, new)


@router.get("", responses=CSV_REPLY)
def list_webhooks(at: Admin, listing: Listing) -> Page[Webhook]:
    return listing.reply(lambda paging: webhooks.list_webhooks(at.db, at.collection, paging))


@router.get("/{webhook_id}")
def get_webhook(at: Admin, webhook_id: Id) -> Webhook:
    return webhooks.get_webhook(at.db, at.collection, webhook_id)


@router.patch("/{webhook_id}")
def edit_webhook(at: Admin, webhook_id: Id, edit: WebhookEdit) -> Webhook:
    """Pause or resume it."""
    return webhooks.edit_webhook(at.db, at.collection, webhook_id, edit)


@router.post("/{webhook_id}/ping", status_code=202)
def ping_webhook(at: Admin, webhook_id: Id) -> Delivery:
    """Send an event of the type `ping`, to try the receiver."""
    return webhooks.ping(at.db, at.collection, webhook_id)


@router.get("/{webhook_id}/deliveries", responses=CSV_REPLY)
def list_deliveries(at: Admin, webhook_id: Id, listing: Listing) -> Page[Delivery]:
    """The last 30 days' events, the newest first, each with its latest attempt."""
    return listing.reply(lambda paging: webhooks.list_deliveries(at.db, at.collection, webhook_id, paging))


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(at: Admin, webhook_id: Id) -> None:
    webhooks.delete_webhook(at.db, at.collection, webhook_id)
