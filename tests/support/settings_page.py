"""Prints docs/settings.md: `make docs`."""

import json

from app.config import Settings
from app.services.settings import PRESETS, CollectionSettings

INTRODUCTION = """\
# Settings

<!-- Made from app/config.py by `make docs`. -->

A deployment is set up through environment variables, and needs none. An empty variable counts as unset.

| Variable | Default | Meaning |
|---|---|---|
"""
COLLECTIONS = """
## A collection's settings

`PUT /v1/collections/NAME` replaces them, and `PATCH` changes those that it names. Results that depend on a changed
setting are made again.

| Setting | Default | Under the preset `paper` | Meaning |
|---|---|---|---|
"""


def settings_page():
    rows = []
    for name, field in Settings.model_fields.items():
        default = (field.json_schema_extra or {}).get("unset") or f"`{field.default}`"
        rows.append(f"| `WADAI_{name.upper()}` | {default} | {field.description} |\n")
    rows.append(COLLECTIONS)
    for name, field in CollectionSettings.model_fields.items():
        paper = f"`{json.dumps(PRESETS['paper'][name])}`" if name in PRESETS["paper"] else ""
        rows.append(f"| `{name}` | `{json.dumps(field.default)}` | {paper} | {field.description} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    print(settings_page(), end="")
