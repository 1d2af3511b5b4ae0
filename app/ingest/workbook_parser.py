"""Runs confined: writes each visible sheet as lines of JSON, and returns the sheets' names."""

import io
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import orjson
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from app.ingest import limits
from app.ingest.confined import serve

# The first cell of each merged range, by row and column, and its last row.
MergedTo = dict[tuple[int, int], int]

_HALF_SECOND = timedelta(milliseconds=500)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("_x000D_", "").replace("\r\n", "\n")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:  # past that, Excel has lost digits
        return str(int(cell))
    if isinstance(cell, datetime) and cell.year < datetime.max.year:  # 23:59:59.999 stands for midnight
        return str((cell + _HALF_SECOND).replace(microsecond=0))
    if isinstance(cell, timedelta):
        return f"{cell // timedelta(hours=1)}:{cell.seconds // 60 % 60:02}:{cell.seconds % 60:02}"
    return str(cell)


def _load(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, MergedTo]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, {top_left: bottom for top_left, (bottom, _) in sheet.merged_cell_ranges or ()}
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False), {}
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise MemoryError from error
        raise


def _rows(sheet: CalamineSheet, merged_to: MergedTo) -> Iterator[tuple[int, list[str]]]:
    """A cell merged down over several rows, as a day's date often is, counts for each of them."""
    if sheet.start is None:
        return
    carried: dict[int, tuple[int, str]] = {}
    for row, cells in enumerate(sheet.iter_rows()):
        if not any(cells):
            continue
        texts = list(map(_text, cells))
        for at in range(len(texts)) if merged_to else ():
            if bottom := merged_to.get((row, sheet.start[1] + at)):
                carried[at] = bottom, texts[at]
            elif at in carried and row <= carried[at][0]:
                texts[at] = carried[at][1]
        yield row + 1, texts


def write_sheets(data: bytes, folder: Path) -> list[str]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names: list[str] = []
    written = 0
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet, merged_to = _load(workbook, about.name)
        with (folder / str(len(names))).open("wb") as out:
            for row in _rows(sheet, merged_to):
                written += out.write(orjson.dumps(row) + b"\n")
                if written > limits.MAX_PARSER_MEMORY:
                    raise MemoryError
        names.append(about.name)
    return names


if __name__ == "__main__":
    serve(write_sheets)
