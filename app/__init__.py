"""Joins the stages: `build`, `update`, the command line, the HTTP service and the demo.

Names load on first use, so that the command line starts without the stages.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .building import build
    from .evaluating import evaluate
    from .exporting import export
    from .forgetting import forget
    from .resources import running
    from .swaps import rollback
    from .updating import update

__all__ = ["build", "evaluate", "export", "forget", "rollback", "running", "update"]

_MODULES = {
    "build": ".building",
    "evaluate": ".evaluating",
    "export": ".exporting",
    "forget": ".forgetting",
    "rollback": ".swaps",
    "running": ".resources",
    "update": ".updating",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
