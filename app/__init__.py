"""The application: operations such as `build`, the command line, the HTTP service and the demo.

Each name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .operations.backup import backup, restore
    from .operations.build import build
    from .operations.customer import customer
    from .operations.evaluate import evaluate
    from .operations.export import export
    from .operations.forget import forget
    from .operations.results import results
    from .operations.rollback import rollback
    from .operations.update import update
    from .runtime import running

__all__ = [
    "backup",
    "build",
    "customer",
    "evaluate",
    "export",
    "forget",
    "restore",
    "results",
    "rollback",
    "running",
    "update",
]

_MODULES = {
    "backup": ".operations.backup",
    "build": ".operations.build",
    "customer": ".operations.customer",
    "evaluate": ".operations.evaluate",
    "export": ".operations.export",
    "forget": ".operations.forget",
    "restore": ".operations.backup",
    "results": ".operations.results",
    "rollback": ".operations.rollback",
    "running": ".runtime",
    "update": ".operations.update",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
