"""Joins the stages: `build`, the command line, the HTTP service and the demo.

Names load on first use, so that the command line starts without the stages.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .building import build
    from .evaluating import evaluate

__all__ = ["build", "evaluate"]

_MODULES = {"build": ".building", "evaluate": ".evaluating"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
