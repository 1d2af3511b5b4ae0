"""Imports: reading a file into a collection, batch by batch, and the list of those that were made."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import Connection, func, insert, select, update

from app.db.tables import articles, imports
from app.errors import Invalid, NotFound, WadaiError
from app.ingest.reader import Reading
from app.ingest.types import Article, DateOrder, ReadOptions, Rejection
from app.services import collections, deleting, storing
from app.services.collections import Collection
from app.services.paging import Page, Paging
from app.services.schema import View
from app.services.settings import CollectionSettings
from app.services.transactions import reading, writing

BATCH_ARTICLES, BATCH_CHARACTERS = 5000, 8_000_000
REJECTIONS_LISTED, SAMPLE_ARTICLES, SAMPLE_CHARACTERS = 1000, 5, 300
COUNTS = {"created", "updated", "unchanged", "suppressed"}


@dataclass(frozen=True)
class ImportOptions:
    filename: str | None = None
    time_zone: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    restore_deleted: bool = False
    dry_run: bool = False


class RejectedLine(View):
    line: int
    reason: str


class SampleArticle(View):
    id: str
    published_at: datetime | None
    title: str | None
    body: str | None
    source: str | None
    url: str | None
    category: str | None


class Counts(View):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    suppressed: int = Field(0, description="Articles that were deleted earlier, and so were not stored again.")


class ImportReport(Counts):
    import_id: int | None = None
    rejected: list[RejectedLine] = Field([], description=f"The first {REJECTIONS_LISTED} rejected lines.")
    rejected_count: int = 0
    notices: list[str] = []
    dry_run: bool = False
    format: str | None = None
    encoding: str | None = None
    columns: dict[str, str] = Field({}, description="The column that each field was read from.")
    sample: list[SampleArticle] = Field([], description="In a dry run: the first articles, as they were read.")

    def reject(self, rejection: Rejection) -> None:
        self.rejected_count += 1
        if len(self.rejected) < REJECTIONS_LISTED:
            self.rejected.append(RejectedLine(line=rejection.line, reason=rejection.reason))


class Import(Counts):
    id: int
    filename: str | None
    rejected: int
    created_at: datetime
    undone_at: datetime | None


def import_file(name: str, file: BinaryIO, options: ImportOptions) -> ImportReport:
    """Commits each batch, so that a large file neither holds the collection's lock nor is lost by an interruption."""
    collection = None
    with reading() as db, suppress(NotFound):
        collection = collections.find(db, name)
    zone = ZoneInfo(options.time_zone or (collection.settings if collection else CollectionSettings()).time_zone)
    source = Reading(file, ReadOptions(zone=zone, columns=options.columns, date_order=options.date_order))
    report = ImportReport(dry_run=options.dry_run)
    try:
        for batch in _batches(source, report):
            with writing() as db:
                if options.dry_run:
                    _try_batch(db, collection, batch, options, report)
                    continue
                if collection is None or report.import_id is None:
                    collection = collections.find_or_create(db, name)
                _store_batch(db, collection, batch, options, report)
    except WadaiError as error:
        if report.import_id is not None:
            error.details |= report.model_dump(include={"import_id", *COUNTS})
        raise
    report.rejected.sort(key=lambda rejected: rejected.line)
    if not any(getattr(report, name) for name in COUNTS):
        first = f" Line {report.rejected[0].line}: {report.rejected[0].reason}" if report.rejected else ""
        details = report.model_dump(include={"rejected", "rejected_count"}) | {"notices": source.notices}
        raise Invalid(
            " ".join([f"The file has no usable article.{first}", *source.notices]), code="no_usable_rows", **details
        )
    report.notices, report.columns = source.notices, source.columns
    report.format, report.encoding = source.format, source.encoding
    if report.import_id is not None and report.rejected_count:
        with writing() as db:
            _record(db, report)
    return report


def _batches(source: Reading, report: ImportReport) -> Iterator[list[Article]]:
    batch: list[Article] = []
    characters = 0
    for item in source:
        if isinstance(item, Rejection):
            report.reject(item)
            continue
        batch.append(item)
        characters += len(item.body or "") + len(item.title or "")
        if len(batch) >= BATCH_ARTICLES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _count(planned: storing.Plan, report: ImportReport) -> None:
    for name, count in planned.counts.items():
        setattr(report, name, getattr(report, name) + count)
    for rejection in planned.rejected:
        report.reject(rejection)


def _try_batch(
    db: Connection, collection: Collection | None, batch: list[Article], options: ImportOptions, report: ImportReport
) -> None:
    _count(storing.plan(db, collection.id if collection else 0, batch, options.restore_deleted), report)
    report.sample += [
        SampleArticle.model_validate(article._replace(body=article.body and article.body[:SAMPLE_CHARACTERS]))
        for article in batch[: SAMPLE_ARTICLES - len(report.sample)]
    ]


def _store_batch(
    db: Connection, collection: Collection, batch: list[Article], options: ImportOptions, report: ImportReport
) -> None:
    collection = collections.change(db, collection.id, articles=True)
    planned = storing.plan(db, collection.id, batch, options.restore_deleted)
    _count(planned, report)
    if not planned.counts:
        db.rollback()  # nothing usable: a collection that this call would have created is not left behind
        return
    if report.import_id is None:
        created = insert(imports).values(collection_id=collection.id, filename=options.filename)
        report.import_id = db.execute(created.returning(imports.c.id)).scalar_one()
    storing.apply(db, collection, report.import_id, planned, options.restore_deleted)
    _record(db, report)


def _record(db: Connection, report: ImportReport) -> None:
    counts = report.model_dump(include=COUNTS) | {"rejected": report.rejected_count}
    db.execute(update(imports).where(imports.c.id == report.import_id).values(counts))


def list_imports(db: Connection, collection: Collection, paging: Paging) -> Page[Import]:
    rows, cursor = paging.newest_first(db, select(imports).where(imports.c.collection_id == collection.id), imports)
    return Page(items=[Import.model_validate(row) for row in rows], next_cursor=cursor)


class UndoneImport(Import):
    removed: int


def undo(db: Connection, collection: Collection, import_id: int) -> UndoneImport:
    """Remove the articles that the import created. Those that it only updated stay as they are."""
    collection = collections.change(db, collection.id, articles=True)
    undone = update(imports).where(imports.c.id == import_id, imports.c.collection_id == collection.id)
    undone = undone.values(undone_at=func.coalesce(imports.c.undone_at, func.now()))
    if (row := db.execute(undone.returning(imports)).first()) is None:
        raise NotFound(f"There is no import {import_id}.", code="import_not_found")
    removed = deleting.remove_articles(db, collection, articles.c.import_id == import_id)
    return UndoneImport(removed=removed, **Import.model_validate(row).model_dump())
