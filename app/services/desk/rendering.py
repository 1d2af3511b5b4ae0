"""Templates, and the escaping that keeps a headline text in HTML, XML and Markdown."""

import re
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from app.services.desk.language import Language, LanguageCode

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\]", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Marks of Markdown, and the places where its GitHub flavour would start a link or a formula.
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]#]")
_MARKDOWN_EXTRAS = re.compile(r"[|~$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def web_address(url: str | None) -> str | None:
    """The URL if it is http or https, in a form that is safe inside an attribute or a Markdown link."""
    return quote(url, safe="%/:?#=&+,;@!$*~[]") if url and _WEB_ADDRESS.match(url) else None


def markdown_text(text: str) -> str:
    """For the middle of a line. Entities, because not every flavour takes a backslash before `<` or `|`."""
    plain = _MARKDOWN_MARKS.sub(r"\\\g<0>", escape(" ".join(text.split()), quote=False))
    return _MARKDOWN_EXTRAS.sub(lambda mark: f"&#{ord(mark[0])};", plain)


def figure(number: float | None, decimals: int = 0) -> str:
    return "–" if number is None else f"{number:z,.{decimals}f}".replace("-", "−")


def new_environment(code: LanguageCode, *packages: str, markup: bool = True) -> Environment:
    """Finds templates in the `templates` folder of each package, and then in this one's."""
    language = Language(code)
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "app.services.desk")]),
        autoescape=markup,
        extensions=["jinja2.ext.i18n"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.install_gettext_callables(language.gettext, language.ngettext, newstyle=True)  # type: ignore[attr-defined]
    dates = ("weekday", "month", "short_month", "short_day", "day", "full_day", "moment", "span", "week")
    environment.filters |= {name: getattr(language, name) for name in dates}
    environment.filters |= {"web_address": web_address, "md": markdown_text, "figure": figure}
    environment.globals |= {"language": code, "comma": "、" if code == "ja" else ", "}
    return environment


_environment = cache(new_environment)


def render(template: str, language: LanguageCode, **values: Any) -> str:
    environment = _environment(language, markup=not template.endswith(".md"))
    return _NOT_IN_XML.sub("", environment.get_template(template).render(values))
