"""Turn frozen dataclasses into trees of JSON values and arrays, and back.

Unpacking follows the type annotations of the class that was asked for. A file never names a
class, so opening one runs no code of its choosing.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ..settings import Settings

Value = TypeVar("Value")
Packed = Any
"""A JSON value in which any leaf may be an array. A field of this type is stored as it is."""


def pack(value: Any) -> Packed:
    if isinstance(value, Settings):
        return value.model_dump(mode="json")
    if is_dataclass(value):
        return {field.name: pack(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: pack(member) for key, member in value.items()}
    if isinstance(value, tuple | list):
        return [pack(member) for member in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(kind: type[Value], tree: Packed) -> Value:
    """Rebuild a value, and call `check()` on each dataclass inside it that has one."""
    return _unpack(kind, tree)


def _unpack(kind: Any, tree: Packed) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        present = next(argument for argument in arguments if argument is not NoneType)
        return None if tree is None else _unpack(present, tree)
    if origin in (dict, Mapping):
        return {key: _unpack(arguments[1], member) for key, member in tree.items()}
    if origin in (tuple, list):
        return origin(_unpack(arguments[0], member) for member in tree)
    if origin is None and isinstance(kind, type):
        if issubclass(kind, Settings):
            return kind.model_validate(tree)
        if is_dataclass(kind):
            kinds = get_type_hints(kind)
            value: Any = kind(**{name: _unpack(kinds[name], part) for name, part in tree.items()})
            if hasattr(value, "check"):
                value.check()
            return value
    return tree
