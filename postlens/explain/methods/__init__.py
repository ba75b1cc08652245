"""The explanation methods. Each module in this folder defines one as `METHOD`, and the method is named after it."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

from postlens.errors import PostlensError

if TYPE_CHECKING:
    from postlens.explain.attribution import Method

DEFAULT_METHOD = "fast"


def method_names() -> list[str]:
    """List the methods, the default first, without importing them, so that a command's `--help` stays fast."""
    names = sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))
    return sorted(names, key=lambda name: name != DEFAULT_METHOD)


def check_method(name: str) -> str:
    if name not in method_names():
        raise PostlensError(f"There is no method named '{name}'; choose from {', '.join(method_names())}.")
    return name


def method_named(name: str) -> "Method":
    return import_module(f"{__name__}.{check_method(name).replace('-', '_')}").METHOD
