"""One TOML file holds every stage's settings, each under the name of its stage."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import InputError
from ..core.settings import Settings

Config = str | os.PathLike[str] | Mapping[str, Any] | None
"""The path of a settings file, or what such a file would hold."""

SECTIONS = ("ingest", "phrase", "similarity", "recommend", "request", "evaluate")

Section = TypeVar("Section", bound=Settings)


def section(config: Config, name: str, kind: type[Section], **given: Any) -> Section:
    """One stage's settings. Values that are given, and are not None, win over the file's.

    Sections are read one by one so that a command loads only the stages that it runs.
    """
    place = "" if isinstance(config, Mapping | None) else f"{config}: "
    sections = config if isinstance(config, Mapping) else _read(Path(config)) if config else {}
    for found in sections:
        if found not in SECTIONS:
            raise InputError(
                f"{place}{found!r} is not a section. Put settings under: {', '.join(SECTIONS)}."
            )
    return kind.checked(sections.get(name, {}), f"{place}[{name}] ").overridden(**given)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}. Check the path given to --config.") from None
    except ValueError as fault:
        raise InputError(f"{path} is not a TOML file in UTF-8: {fault}.") from None
