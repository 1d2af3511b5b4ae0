"""Sentence embeddings of articles."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from app.analysis.comparison.types import Vectors
from app.errors import Unavailable

LONGEST_TEXT = 4000  # characters; the default model reads the first 128 tokens


class Encoder:
    """`name` is a sentence-transformers model on Hugging Face, or a folder. It is loaded when first needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def encode(self, articles: Sequence[tuple[str, str]]) -> Vectors:
        """Each article is a title and a body."""
        texts = [f"{title}\n{body}".strip()[:LONGEST_TEXT] for title, body in articles]
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            return SentenceTransformer(self.name)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise Unavailable(
                f"The embedding model {self.name!r} (WADAI_EMBEDDING_MODEL) cannot be loaded: {cause}"
            ) from error
