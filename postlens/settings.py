"""The base of every section of a recipe or a checkpoint's config."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ConfigDict, ValidationError

from postlens.errors import PostlensError


class Settings(BaseModel):
    """Unknown keys are refused, so that a misspelt setting is never silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Turn pydantic's report into one sentence about its first fault."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise PostlensError(f"{subject} is not valid{f' at {place}' if place else ''}: {cause}.") from error
