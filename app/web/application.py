"""The API with the dashboard."""

from fastapi import FastAPI

from app.api.application import create_api


def create_app() -> FastAPI:
    return create_api()
