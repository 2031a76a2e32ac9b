"""Convert frozen dataclasses to trees of JSON values and arrays, and back.

A class declares its keys with `@stored`, so renaming a class or a field does not change the format
on disk. Unpacking follows the type annotations of the requested class. A file never names a class,
so opening a file cannot run arbitrary code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from ..settings import Settings

Value = TypeVar("Value")
Tree = Any
"""A JSON value in which any leaf may be an array."""


def stored(*names: str, **keys: str) -> Callable[[type[Value]], type[Value]]:
    """Declare the key under which each field of a dataclass is saved.

    A field in `names` is saved under its own name. A field in `keys` is saved under the given key,
    so that the field can be renamed without changing the format on disk. Changing a key needs a
    step in `migrations/`. A subclass declares only the fields that it adds.

    >>> @stored("start", stop="high")
    ... @dataclass
    ... class Interval:
    ...     start: int
    ...     stop: int
    >>> pack(Interval(1, 5)), unpack(Interval, {"start": 2, "high": 3}).stop
    ({'start': 1, 'high': 5}, 3)
    """

    def declare(cls: Any) -> Any:
        declared = getattr(cls, "__stored__", {}) | {name: name for name in names} | keys
        field_names = [field.name for field in fields(cls)]
        if set(declared) != set(field_names):
            raise TypeError(f"`@stored` must name exactly the fields of {cls.__name__}")
        cls.__stored__ = {name: declared[name] for name in field_names}
        return cls

    return declare


@dataclass(frozen=True, eq=False)
class OneOf:
    """An annotation for a field whose value may be of several classes.

    `classes` maps a tag to each class. The tag is saved with the value, and selects the class
    when the value is loaded.
    """

    classes: Mapping[Any, type]


def pack(value: Any, kind: Any = None) -> Tree:
    """Convert a value to a tree of JSON values and arrays.

    `kind` is the type annotation of the field that holds the value, if there is such a field.
    """
    if get_origin(kind) is Annotated:
        tags = {cls: tag for tag, cls in kind.__metadata__[0].classes.items()}
        return {"kind": tags[type(value)], "state": pack(value)}
    if isinstance(value, Settings):
        return value.model_dump(mode="json")
    if is_dataclass(value):
        return {key: pack(getattr(value, name), of) for name, key, of in _fields(type(value))}
    if isinstance(value, Mapping):
        member_kind = get_args(kind)[1] if kind else None
        return {key: pack(member, member_kind) for key, member in value.items()}
    if isinstance(value, tuple | list):
        return [pack(member) for member in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(kind: type[Value], tree: Tree, subclasses: Sequence[type] = ()) -> Value:
    """Rebuild a value of type `kind` from the nested JSON values and arrays that `pack` made.

    If a rebuilt dataclass has a `check()` method, that method is called. Only the fields that a
    class declares are loaded. To load a subclass's extra fields too, list the subclass in
    `subclasses`. The subclass is then created wherever its base class is expected.
    """

    def rebuild(kind: Any, tree: Tree) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is Annotated:
            return rebuild(arguments[1].classes[tree["kind"]], tree["state"])
        if origin is UnionType:
            present = next(argument for argument in arguments if argument is not NoneType)
            return None if tree is None else rebuild(present, tree)
        if origin in (dict, Mapping):
            return {key: rebuild(arguments[1], member) for key, member in tree.items()}
        if origin in (tuple, list):
            return origin(rebuild(arguments[0], member) for member in tree)
        if origin is not None or not isinstance(kind, type):
            return tree
        if issubclass(kind, Settings):
            return kind.restored(tree)
        if not is_dataclass(kind):
            return tree
        kind = next((subclass for subclass in subclasses if issubclass(subclass, kind)), kind)
        value: Any = kind(**{name: rebuild(of, tree[key]) for name, key, of in _fields(kind)})
        if hasattr(value, "check"):
            value.check()
        return value

    return rebuild(kind, tree)


@cache
def _fields(cls: Any) -> list[tuple[str, str, Any]]:
    """Return the name, the stored key and the type annotation of each field of a dataclass."""
    keys, kinds = getattr(cls, "__stored__", {}), get_type_hints(cls, include_extras=True)
    if len(keys) != len(fields(cls)):
        raise TypeError(f"{cls.__name__} cannot be saved until `@stored` names its keys")
    return [(name, key, kinds[name]) for name, key in keys.items()]
