"""A model folder goes in; lists over HTTP, and a page to explore them, come out.

`serve` runs the service until it is stopped. `create_app` gives the ASGI application alone.
"""

from .application import create_app
from .server import serve
from .settings import ServiceSettings

__all__ = ["ServiceSettings", "create_app", "serve"]
