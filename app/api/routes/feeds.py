from fastapi import APIRouter

router = APIRouter(prefix="/collections/{collection}", tags=["feeds"])
