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
    """Turn a pydantic error into one sentence about the first problem. `subject` names what is being validated."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        location = ".".join(map(str, problem["loc"]))
        cause = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise PostlensError(f"{subject} is not valid{f' at {location}' if location else ''}: {cause}.") from error
