"""Prints docs/settings.md: `make docs`."""

from app.config import Settings

INTRODUCTION = """\
# Settings

<!-- Made from app/config.py by `make docs`. -->

A deployment is set up through environment variables, and needs none. An empty variable counts as unset.
A collection's own settings, such as its time zone and the methods' parameters, are changed through the API.

| Variable | Default | Meaning |
|---|---|---|
"""


def settings_page():
    rows = []
    for name, field in Settings.model_fields.items():
        default = (field.json_schema_extra or {}).get("unset") or f"`{field.default}`"
        rows.append(f"| `WADAI_{name.upper()}` | {default} | {field.description} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    print(settings_page(), end="")
