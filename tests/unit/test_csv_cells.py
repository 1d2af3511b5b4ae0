import asyncio
import csv
import io

import pytest
from pydantic import create_model

from app.api.lists import csv_response


def cell_of(value):
    response = csv_response(iter([create_model("Item", value=(object, ...))(value=value)]), "items")

    async def read():
        return b"".join([chunk async for chunk in response.body_iterator])

    [row] = csv.DictReader(io.StringIO(asyncio.run(read()).decode("utf-8-sig"), newline=""))
    return row["value"]


@pytest.mark.parametrize("padding", ["", " \u3000"])
@pytest.mark.parametrize("start", "=+-@\t\r\n＝＋－＠")
def test_text_that_a_spreadsheet_would_run_is_marked_as_text(padding, start):
    assert cell_of(f"{padding}{start}1+1") == f"'{padding}{start}1+1"


@pytest.mark.parametrize(("value", "cell"), [(["=1+1", "朝市"], "'=1+1; 朝市"), ("1+1=2", "1+1=2"), (-0.5, "-0.5")])
def test_lists_are_marked_too_but_plain_text_and_numbers_are_not(value, cell):
    assert cell_of(value) == cell
