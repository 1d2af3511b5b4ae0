"""Narrowing results to a category or an outlet, by the articles that they are made of."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, any_, func, select

from app.db.bulk import among
from app.db.tables import articles
from app.services.settings import CollectionSettings


@dataclass(frozen=True)
class Section:
    """One category's or one outlet's view, or what an outlet lacks."""

    category: str | None = None
    source: str | None = None
    without_source: str | None = None


EVERY_SECTION = Section()


def in_section(settings: CollectionSettings, section: Section) -> list[ColumnElement[bool]]:
    conditions = [articles.c.category == section.category] if section.category else []
    return [*conditions, from_outlet(settings, section.source)] if section.source else conditions


def from_outlet(settings: CollectionSettings, source: str) -> ColumnElement[bool]:
    return among(articles.c.source, settings.spellings(source))


def count_of(keys: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ColumnElement[int]:
    return select(func.count()).where(articles.c.key == any_(keys), *conditions).scalar_subquery()
