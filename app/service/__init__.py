"""The HTTP service, which serves a model's lists and a web page for exploring them.

`serve` runs the service until it is stopped. `create_app` gives the ASGI application alone.
"""

from ..settings import ServiceSettings
from .application import create_app
from .public.signatures import shopper_token
from .server import serve

__all__ = ["ServiceSettings", "create_app", "serve", "shopper_token"]
