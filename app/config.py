"""One TOML file holds every stage's settings, each under the name of its stage."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import InputError
from ..core.settings import Settings
from ..core.storage.atomic import replacing

Config = str | os.PathLike[str] | Mapping[str, Any] | None
"""The path of a settings file, or what such a file would hold."""

SECTIONS = (
    "ingest",
    "phrase",
    "similarity",
    "recommend",
    "request",
    "evaluate",
    "editors",
    "run",
    "serve",
)

Section = TypeVar("Section", bound=Settings)


def section(config: Config, name: str, kind: type[Section], **given: Any) -> Section:
    """One stage's settings. Values that are given, and are not None, win over the file's.

    Sections are read one by one so that a command loads only the stages that it runs.
    """
    place = "" if isinstance(config, Mapping | None) else f"{config}: "
    sections = _sections(config)
    for found in sections:
        if found not in SECTIONS:
            raise InputError(
                f"{place}{found!r} is not a section. Put settings under: {', '.join(SECTIONS)}."
            )
    return kind.checked(sections.get(name, {}), f"{place}[{name}] ").overridden(**given)


def amended(config: Config, name: str, **given: Any) -> Config:
    """The settings with options from the command line put in. Lists are added to."""
    changes = {setting: value for setting, value in given.items() if value is not None}
    if not changes:
        return config
    sections = _sections(config)
    values = dict(sections.get(name, {}))
    for setting, value in changes.items():
        earlier = values.get(setting)
        values[setting] = earlier + value if isinstance(earlier, list) else value
    return {**sections, name: values}


def save_section(path: Path, name: str, settings: Settings) -> None:
    """Write settings into a file, new or old. What else it holds stays as it is."""
    import tomlkit

    if path.exists():
        _read(path)
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        table = document.setdefault(name, tomlkit.table())
        for setting, value in settings.model_dump(mode="json", exclude_defaults=True).items():
            table[setting] = tomlkit.item(value)
            if isinstance(value, list):
                table[setting].multiline(True)
        with replacing(path) as draft:
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    except (OSError, TypeError) as fault:
        raise InputError(f"{path} was not written ({fault}). Name another file.") from None


def _sections(config: Config) -> Mapping[str, Any]:
    return config if isinstance(config, Mapping) else _read(Path(config)) if config else {}


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}. Check the path given to --config.") from None
    except ValueError as fault:
        raise InputError(f"{path} is not a TOML file in UTF-8: {fault}.") from None
