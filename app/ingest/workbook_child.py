"""Given a folder that holds `workbook`, writes each visible sheet beside it and prints their names."""

import os
import resource
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import orjson
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.ingest import limits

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


def _write_sheets(folder: Path) -> list[str]:
    workbook = CalamineWorkbook.from_path(folder / "workbook")
    names: list[str] = []
    written = 0
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = workbook.get_sheet_by_name(about.name)
        if sheet.start is None:
            continue
        with (folder / str(len(names))).open("wb") as out:
            for line, cells in enumerate(sheet.iter_rows(), 1):
                if any(cells):
                    written += out.write(orjson.dumps((line, list(map(_text, cells)))) + b"\n")
                    if written > limits.MAX_WORKBOOK_MEMORY:
                        raise MemoryError
        names.append(about.name)
    return names


def main() -> None:
    for kind, limit in (
        (resource.RLIMIT_AS, limits.MAX_WORKBOOK_MEMORY),
        (resource.RLIMIT_CPU, limits.MAX_WORKBOOK_SECONDS),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(kind, (limit, limit))
    try:
        sys.stdout.buffer.write(orjson.dumps(_write_sheets(Path(sys.argv[1]))))
    except MemoryError:
        os.abort()  # as calamine does


if __name__ == "__main__":
    main()
