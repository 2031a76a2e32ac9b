"""The settings file: one TOML file with a section for each stage, parsed once into a `Config`."""

import os
import tomllib
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..core.errors import InputError
from ..core.storage.atomic import replacing

if TYPE_CHECKING:
    from ..core.settings import Settings
    from ..evaluate import EvaluateSettings
    from ..ingest import IngestSettings
    from ..live import LiveSettings
    from ..phrase import PhraseSettings
    from ..recommend import Editors, Options, RecommendSettings, SearchSettings
    from ..similarity import SimilaritySettings
    from .settings import RunSettings, ServiceSettings

ConfigSource: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | Config | None"
"""The path of a settings file, a mapping of its sections, a `Config`, or None for the defaults."""

_HOMES = {
    "ingest": "..ingest",
    "phrase": "..phrase",
    "similarity": "..similarity",
    "recommend": "..recommend",
    "request": "..recommend",
    "search": "..recommend",
    "evaluate": "..evaluate",
    "editors": "..recommend",
    "live": "..live",
    "run": ".settings",
    "serve": ".settings",
}
"""For each section, the module that defines its settings class."""


class Config:
    """The settings of all stages, with one attribute for each section of the settings file.

    A section is imported and validated on first use, so a command loads only the stages it needs.

    >>> Config.of({"request": {"k": 3}}).amended("request", novelty=0.5).request.k
    3
    """

    ingest: "IngestSettings"
    phrase: "PhraseSettings"
    similarity: "SimilaritySettings"
    recommend: "RecommendSettings"
    request: "Options"
    search: "SearchSettings"
    evaluate: "EvaluateSettings"
    editors: "Editors"
    live: "LiveSettings"
    run: "RunSettings"
    serve: "ServiceSettings"

    def __init__(self, sections: Mapping[str, Any], place: str = "") -> None:
        if "placements" in sections:  # Placements are stored in [editors], with blocks and pins.
            sections = dict(sections)
            placements = {"placements": sections.pop("placements")}
            editors = sections.get("editors", {})
            sections["editors"] = (
                {**editors, **placements} if isinstance(editors, Mapping) else editors
            )
        for name in sections:
            if name not in _HOMES:
                raise InputError(
                    f"{place}{name!r} is not a section. Put settings under: {', '.join(_HOMES)}, "
                    "placements."
                )
        self._sections, self._place = sections, place

    @classmethod
    def of(cls, source: ConfigSource) -> "Config":
        """Create a `Config` from a settings file's path, a mapping of sections, or None."""
        if isinstance(source, Config):
            return source
        if isinstance(source, Mapping):
            return cls(source)
        return cls(_read(Path(source)), f"{source}: ") if source else cls({})

    def amended(self, section: str, **given: Any) -> "Config":
        """Return a copy with the given values set in one section, ignoring values that are None.

        A list is appended to the section's list, and does not replace it.
        """
        changes = {name: value for name, value in given.items() if value is not None}
        if not changes:
            return self
        getattr(self, section)  # Validate the file's values first, so that an error names the file.
        values = dict(self._sections.get(section, {}))
        for name, value in changes.items():
            earlier = values.get(name)
            values[name] = earlier + value if isinstance(earlier, list) else value
        return Config({**self._sections, section: values})

    if not TYPE_CHECKING:

        def __getattr__(self, section: str) -> "Settings":
            if section not in _HOMES:
                raise AttributeError(section)
            home = import_module(_HOMES[section], __package__)
            kind = getattr(home, Config.__annotations__[section])
            settings = kind.checked(self._sections.get(section, {}), f"{self._place}[{section}] ")
            setattr(self, section, settings)
            return settings


def save_section(path: Path, name: str, settings: "Settings") -> None:
    """Write settings into one section of a TOML file, keeping the rest of the file unchanged."""
    import tomlkit
    from tomlkit.items import Table

    if path.exists():
        _read(path)
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        table = document.setdefault(name, tomlkit.table())
        # tomlkit puts the comments above the next section in this section. Keep them at its end.
        body, closing = table.value.body if isinstance(table, Table) else [], []
        while body and body[-1][0] is None:
            closing.insert(0, body.pop())
        for setting, value in settings.model_dump(mode="json", exclude_defaults=True).items():
            table[setting] = tomlkit.item(value)
            if isinstance(value, list):
                table[setting].multiline(multiline=True)
        body += closing
        with replacing(path) as draft:
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    except (OSError, TypeError) as fault:
        raise InputError(f"{path} was not written ({fault}). Name another file.") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}. Check the path given to --config.") from None
    except ValueError as fault:
        raise InputError(f"{path} is not a TOML file in UTF-8: {fault}.") from None
