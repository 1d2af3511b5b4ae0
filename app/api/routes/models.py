from fastapi import APIRouter, Response

from app.api.access import Admin, Reader
from app.api.lists import CSV_REPLY, Listing
from app.api.routes.jobs import accepted
from app.services import models
from app.services.models import Activation, Model, ModelDetail
from app.services.paging import Page
from app.services.schema import Id

router = APIRouter(prefix="/collections/{collection}/models", tags=["models"])


@router.get("", responses=CSV_REPLY)
def list_models(at: Reader, listing: Listing) -> Page[Model]:
    """The newest first."""
    return listing.reply(lambda paging: models.list_models(at.db, at.collection, paging))


@router.get("/{model_id}")
def get_model(at: Reader, model_id: Id) -> ModelDetail:
    """A version with its topics, and which of them it shares with the active one."""
    return models.get_model(at.db, at.collection, model_id)


@router.post("/{model_id}/activate", status_code=202)
def activate_model(at: Admin, model_id: Id, response: Response) -> Activation:
    """Queue the job that switches to this version, with its results. An older one turns `auto_retrain` off."""
    job = models.activate(at.db, at.collection, model_id)
    accepted(response, job)
    return job
