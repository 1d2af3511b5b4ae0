"""Moving many rows, or large ones, in PostgreSQL's binary format."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, cast

import psycopg
from psycopg import sql
from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Select, Table, any_, func, literal, select, update
from sqlalchemy.dialects.postgresql import ARRAY, Insert, insert

from app.db.tables import result_ids


def driver(db: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection, inside `db`'s transaction."""
    if not db.in_transaction():
        db.begin()
    return cast(psycopg.Connection[Any], db.connection.driver_connection)


def copy_rows(db: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)").format(
        sql.Identifier(table.name), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    types = [table.c[name].type.compile(db.dialect).partition(" COLLATE")[0].lower() for name in columns]
    with driver(db).cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def copy_records(db: Connection, table: Table, records: Sequence[dict[str, Any]]) -> None:
    if records:
        columns = list(records[0])
        copy_rows(db, table, columns, ([record[name] for name in columns] for record in records))


def fetch_binary(db: Connection, query: Select[*tuple[Any, ...]]) -> list[Any]:
    """SQLAlchemy reads in text format, which sends each byte of a blob as two hex digits."""
    compiled = query.compile(db)
    return driver(db).execute(str(compiled), compiled.params, binary=True).fetchall()


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`column IN values` as one array parameter, so that the number of values has no limit."""
    return column == any_(literal(list(values), ARRAY(column.type)))


def new_ids(db: Connection, count: int) -> list[int]:
    return list(
        db.scalars(select(result_ids.next_value()).select_from(func.generate_series(1, literal(count, BigInteger))))
    )


def upsert(db: Connection, table: Table, records: Sequence[dict[str, Any]]) -> None:
    """Insert the records. Where the primary key exists, replace the columns that they name."""
    if records:
        db.execute(_upsert_statement(table, tuple(records[0])), records)


@cache
def _upsert_statement(table: Table, columns: tuple[str, ...]) -> Insert:
    statement = insert(table)
    replaced = {name: statement.excluded[name] for name in columns if name not in table.primary_key.columns}
    return statement.on_conflict_do_update(constraint=table.primary_key, set_=replaced)


def set_column(db: Connection, column: Column[Any], by_id: Mapping[int, Any], where: ColumnElement[bool]) -> None:
    """Give each row its own value, in one statement."""
    arrays = literal(list(by_id), ARRAY(BigInteger)), literal(list(by_id.values()), ARRAY(column.type))
    new = func.unnest(*arrays).table_valued("id", "value").render_derived()
    changed = (column.table.c.id == new.c.id) & column.is_distinct_from(new.c.value)
    db.execute(update(column.table).where(where, changed).values({column: new.c.value}))
