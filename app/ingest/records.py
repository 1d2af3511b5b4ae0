"""The records of one file or sheet to articles, with the decisions that take more than one row."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from app.errors import Invalid
from app.ingest.articles import ArticleBuilder, as_text, quoted
from app.ingest.columns import Columns, find_columns, has_date, has_text
from app.ingest.dates import AmbiguousDate, BadDate, possible_orders
from app.ingest.limits import MAX_COLUMNS, MB
from app.ingest.types import Article, BadRow, DateOrder, ReadOptions, Record, Rejection

_SAMPLE_ROWS = 200
_SAMPLE_CHARS = 4 * MB
_LISTED_COLUMNS = 30
_HOW_TO_NAME = "name it with `columns` (--column {}=NAME)"


@dataclass
class Report:
    """How an upload was read."""

    format: str = ""
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def note(self, notice: str) -> None:
        if notice not in self.notices and len(self.notices) < 50:
            self.notices.append(notice)


def read_records(
    start: Callable[[], Iterator[Record]], options: ReadOptions, report: Report, *, table: bool = False
) -> Iterator[Article | Rejection]:
    """`start` reads from the top each time it is called: the order of day and month can take a pass of its own."""
    records = start()
    sample = _take_sample(records)
    rows = [record for _, record in sample if isinstance(record, dict)]
    names = list(dict.fromkeys(chain.from_iterable(row for row in rows if len(row) <= MAX_COLUMNS)))
    columns = find_columns(names, options.columns)
    if names:
        _check_columns(names, columns, options, report)
    dated_by_update = not has_date(columns) and "updated" in columns and has_text(columns)
    ignore_ids = table and "id" not in options.columns and _ids_count_rows(rows, columns)
    builder = ArticleBuilder(options, dated_by_update=dated_by_update, ignore_ids=ignore_ids)
    builder.shared_urls = _shared_urls(rows, columns)
    records = chain(sample, records)
    if dated_by_update:
        report.note(f"No column gives the date of publication, so {columns['updated'][0]} was used.")
    if ignore_ids:
        report.note(
            f"The column {columns['id'][0]} only counts the rows, so ids were derived from the URL or the content. "
            f"To use it, name it with `columns` (--column id={columns['id'][0]})."
        )
    if not options.date_order and any(possible_orders(text) for _, _, text in _dates(sample, builder)):
        builder.dates.order = _settle_order(records, builder, report)
        records = start()

    for line, record in records:
        if isinstance(record, str):
            yield Rejection(line, record)
            continue
        try:
            yield builder.build(line, record)
        except BadRow as error:
            yield Rejection(line, str(error))
    _report_assumptions(builder, options, report)


def _take_sample(records: Iterator[Record]) -> list[Record]:
    sample, size = [], 0
    for line, record in records:
        sample.append((line, record))
        if isinstance(record, dict):
            size += sum(len(value) if isinstance(value, str | list | dict) else 1 for value in record.values())
        if len(sample) == _SAMPLE_ROWS or size > _SAMPLE_CHARS:
            break
    return sample


def _check_columns(names: list[str], columns: Columns, options: ReadOptions, report: Report) -> None:
    shown = [name if name.isprintable() and len(name) <= 60 else quoted(name) for name in names[:_LISTED_COLUMNS]]
    found = f"The columns are: {', '.join(shown)}{', …' if len(names) > len(shown) else ''}."
    for wanted, name in options.columns.items():
        if wanted not in columns:
            raise Invalid(
                f"There is no column {quoted(name)} for {wanted}. {found}", code="unknown_column", field=wanted
            )
    problem = None
    if not has_date(columns) and not has_text(columns):
        advice = "name them with `columns` (--column published_at=NAME --column title=NAME)"
        problem = Invalid(
            f"No date column was found, and no title or body column. {found} Add a header row, or {advice}.",
            code="no_columns",
        )
    elif not has_date(columns) and "updated" not in columns:
        advice = _HOW_TO_NAME.format("published_at")
        problem = Invalid(f"No date column was found. {found} Add one, or {advice}.", code="no_date_column")
    elif not has_text(columns):
        advice = _HOW_TO_NAME.format("title")
        problem = Invalid(f"No title or body column was found. {found} Add one, or {advice}.", code="no_text_column")
    elif "body" not in columns:
        report.note(
            f"No body column was found, so only headlines were stored. If there is one, {_HOW_TO_NAME.format('body')}."
        )
    elif "title" not in columns:
        report.note(f"No title column was found. If there is one, {_HOW_TO_NAME.format('title')}.")
    if problem:
        if "id" not in columns and not ("url" in columns and has_date(columns)):
            raise problem
        report.note(f"{problem.message} As they are, the rows can only update stored articles.")


def _ids_count_rows(rows: list[dict[str, Any]], columns: Columns) -> bool:
    """Whether the id column runs 1, 2, 3…, as it would again in the next export."""
    if "id" not in columns or not has_date(columns) or not has_text(columns):
        return False
    ids = [text for row in rows if (text := row.get(columns["id"][0]))]
    if not ids or not all(text.isdecimal() and len(text) < 10 for text in ids):
        return False
    numbers = set(map(int, ids))
    return min(numbers) <= 1 and max(numbers) - min(numbers) < len(numbers)


def _shared_urls(rows: list[dict[str, Any]], columns: Columns) -> set[str]:
    """URLs that several articles have in common, such as a section's. One new headline alone is a correction."""
    if not all(role in columns for role in ("url", "title", "published_at")):
        return set()
    versions: dict[str, dict[str, str]] = {}
    for row in rows:
        url, title, date = (row.get(columns[role][0]) for role in ("url", "title", "published_at"))
        if isinstance(url, str) and isinstance(title, str) and isinstance(date, str | int):
            versions.setdefault(url.strip(), {})[title] = str(date)
    return {url for url, dates in versions.items() if len(dates) > 2 or len(set(dates.values())) > 1}


def _dates(records: Iterable[Record], builder: ArticleBuilder) -> Iterator[tuple[int, str, str]]:
    """The line, column and text of each date that does not begin with its year."""
    for line, record in records:
        try:
            if isinstance(record, dict) and (column := builder.layout(record).date):
                text = as_text(record[column], "date")
                if text and not text[:4].isdecimal():
                    yield line, column, text
        except BadRow:
            continue


def _settle_order(records: Iterable[Record], builder: ArticleBuilder, report: Report) -> DateOrder | None:
    """The one order that suits every date in the file."""
    orders: set[DateOrder] = {"dmy", "mdy", "ymd"}
    doubt = None
    for line, column, text in _dates(records, builder):
        orders &= possible_orders(text) or orders
        try:
            if not doubt:
                builder.dates.read(text)
        except AmbiguousDate as error:
            message = f"The date {quoted(text)} in the column {column}, on line {line}, {error}."
            doubt = Invalid(message, code="ambiguous_date", line=line, field=column)
        except BadDate:
            continue
    if not doubt:
        return None
    if len(orders) != 1:
        raise doubt
    order = orders.pop()
    report.note(f"Dates were read in the order {order}, the only one that suits them all.")
    return order


def _report_assumptions(builder: ArticleBuilder, options: ReadOptions, report: Report) -> None:
    report.columns = builder.columns | report.columns
    if builder.assumed_zone:
        report.note(
            f"Times with no time zone were read as {options.zone.key}. "
            "If they are in another, give it with `time_zone` (--time-zone)."
        )
    if builder.unread_time:
        report.note(
            f"The column {builder.columns['time']} holds values that are not times of day, "
            f"such as {quoted(builder.unread_time)}. Those articles were dated at midnight."
        )
