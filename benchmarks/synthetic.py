"""Large streams, made from real articles. Some nouns are swapped in each copy, so the vocabulary keeps growing."""

import lzma
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import fugashi
import numpy as np
import orjson

Article = dict[str, Any]
START = datetime(2014, 1, 4, 15, tzinfo=UTC)  # a Sunday's midnight in Japan
BODY_CHARACTERS = 1000
SWAPPED_SHARE = 0.2


def read_articles(path: Path) -> list[Article]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        return [orjson.loads(line) for line in file if line.strip()]


class Texts:
    """Texts as morphemes, end to end."""

    def __init__(self, texts: Iterable[str]) -> None:
        tagger, surfaces, is_noun, ends = fugashi.Tagger(), [], [], [0]
        for text in texts:
            for line in text.splitlines():
                for word in tagger(line):
                    surfaces.append(word.white_space + word.surface)
                    is_noun.append(word.feature_raw.startswith("名詞"))
                surfaces.append("\n")
                is_noun.append(False)
            ends.append(len(surfaces))
        self.surfaces, self.is_noun, self.ends = np.array(surfaces, object), np.array(is_noun), ends
        self.nouns = self.surfaces[self.is_noun]
        self.characters = np.cumsum([len(surface) for surface in surfaces])

    def varied(self, first: int, last: int, nouns: np.ndarray, random: np.random.Generator) -> str:
        words = self.surfaces[first:last].copy()
        swapped = self.is_noun[first:last] & (random.random(len(words)) < SWAPPED_SHARE)
        words[swapped] = nouns[random.integers(len(nouns), size=np.count_nonzero(swapped))]
        return "".join(words).strip()


class Stream:
    def __init__(self, headlines: Path, full_text: Path | None) -> None:
        self.models = read_articles(headlines)
        self.titles = Texts(article["title"] for article in self.models)
        self.bodies = full_text and Texts(article["body"] for article in read_articles(full_text))

    def articles(self, count: int, days: int, with_bodies: bool = False, first_day: int = 0) -> Iterator[Article]:
        """The headlines keep their order and outlets, so that events still come and go."""
        random = np.random.default_rng(first_day)
        copies = max(1, count // len(self.models)) if days <= 365 else 1
        for number in range(count):
            place = (number + first_day * count // days) // copies % len(self.models)
            model = self.models[place]
            title = self.titles.varied(*self.titles.ends[place : place + 2], self.titles.nouns, random)
            yield {
                "id": f"{first_day}-{number}",
                "published_at": (START + timedelta(first_day + days * number / count)).isoformat(timespec="seconds"),
                "title": title,
                "body": self._body(model["title"], random) if with_bodies else "",
                "source": model["source"],
                "category": model["category"],
            }

    def _body(self, lead: str, random: np.random.Generator) -> str:
        assert self.bodies
        start = random.integers(self.bodies.characters[-1] - BODY_CHARACTERS)
        first, last = self.bodies.characters.searchsorted([start, start + BODY_CHARACTERS - len(lead)])
        return f"{lead}。{self.bodies.varied(first, last, self.titles.nouns, random)}"
