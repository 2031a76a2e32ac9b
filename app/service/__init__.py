"""A model folder goes in; lists over HTTP, and a page to explore them, come out.

`serve` runs the service until it is stopped. `create_app` gives the ASGI application alone.
"""

from ..settings import ServiceSettings
from .application import create_app
from .server import serve

__all__ = ["ServiceSettings", "create_app", "serve"]
