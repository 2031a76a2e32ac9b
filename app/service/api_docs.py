"""The OpenAPI description as a plain page, with no script and nothing from the network."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment

Schema = dict[str, Any]
_BOUNDS = {"minimum": "≥ {:g}", "maximum": "≤ {:g}", "maxItems": "of at most {:,}"}


def reference_page(openapi: Schema) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"type_in_words": type_in_words, "json": json.dumps}
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return environment.from_string(template).render(api=openapi)


def type_in_words(schema: Schema) -> str:
    """A type in a few words.

    >>> type_in_words({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]})
    'integer ≥ 1'
    """
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "enum" in schema:
        return " | ".join(schema["enum"])
    if "anyOf" in schema:
        return " | ".join(
            type_in_words(one) for one in schema["anyOf"] if one.get("type") != "null"
        )
    name = schema.get("type", "any")
    if name == "array":
        name = f"[{type_in_words(schema['items'])}]"
    elif isinstance(values := schema.get("additionalProperties"), dict):
        name = f"{{name: {type_in_words(values)}}}"
    bounds = (bound.format(schema[key]) for key, bound in _BOUNDS.items() if key in schema)
    return " ".join([name, *bounds])
