"""A form's fields as a service's input."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Sent:
    values: dict[str, str]

    def to(self, model: type[M]) -> M:
        """A blank field is null, which in an edit means "undo"."""
        try:
            return model.model_validate({name: value if value.strip() else None for name, value in self.values.items()})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None


async def _sent(request: Request) -> Sent:
    async with request.form(max_files=0) as form:
        return Sent({name: str(value) for name, value in form.items()})


# A route names it first, so that no database connection is held while the form arrives.
Fields = Annotated[Sent, Depends(_sent)]
