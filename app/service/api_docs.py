"""Render the OpenAPI description as the `/docs` page, which needs no script and no network."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment

Schema = dict[str, Any]
_BOUNDS = {"minimum": "≥ {:g}", "maximum": "≤ {:g}", "maxItems": "of at most {:,}"}


def reference_page(openapi: Schema) -> str:
    """Return an HTML page that lists the routes and schemas of an OpenAPI description."""
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"type_in_words": type_in_words, "json": json.dumps}
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return environment.from_string(template).render(api=openapi)


def type_in_words(schema: Schema) -> str:
    """Describe the type in a JSON schema in a few words, with its bounds.

    >>> type_in_words({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]})
    'integer ≥ 1'
    """
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "enum" in schema:
        return " | ".join(schema["enum"])
    if "anyOf" in schema:
        choices = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        return " | ".join(type_in_words(choice) for choice in choices)
    name = schema.get("type", "any")
    if name == "array":
        name = f"[{type_in_words(schema['items'])}]"
    elif isinstance(values := schema.get("additionalProperties"), dict):
        name = f"{{name: {type_in_words(values)}}}"
    bounds = (bound.format(schema[key]) for key, bound in _BOUNDS.items() if key in schema)
    return " ".join([name, *bounds])
