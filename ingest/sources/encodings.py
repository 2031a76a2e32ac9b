"""Turn a file's bytes into text, in the encoding that the user names or that chardet detects."""

import codecs
import re
from dataclasses import dataclass

from ...core.errors import InputError

_CODECS = {
    "ascii": "utf-8",
    "utf-8": "utf-8",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16",
    "big5hkscs": "cp950",
    "gb18030": "gb18030",
    "cp1252": "cp1252",
}
"""The Python codec for each of chardet's answers that is accepted."""
_NOT_TRIED = ("cp1250", "cp1254", "cp1257", "cp1258")
"""Encodings for other Latin alphabets. A few accents cannot tell them from Western cp1252."""
_MIN_CONFIDENCE = {"gb18030": 0.03, "cp1252": 0.008}
"""A weaker answer is refused. These codecs accept almost any bytes, even those of damaged Big5."""
_BLOCK = 1 << 16
_SAMPLE_BYTES = 2000
_BETWEEN_CHARACTERS = re.compile(rb"[\0-/]")
"""A byte that is never part of a Chinese character, so that a sample can end there."""


@dataclass(frozen=True)
class Text:
    data: bytes
    """The text in UTF-8, with line feeds as line endings."""
    encoding: str


def to_utf8(data: bytes, name: str, encoding: str | None, earlier: str | None = None) -> Text:
    """Convert a file's bytes to UTF-8, detecting the encoding unless `encoding` is given.

    Text that is detected as UTF-8 is not validated, because its parser will do that.
    """
    found = encoding or detected(data, name, earlier)
    if encoding or found != "utf-8":
        data = decoded(data, name, found).encode()
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Text(data.removeprefix(codecs.BOM_UTF8), found.replace("_", "-"))


def detected(data: bytes, name: str, earlier: str | None = None) -> str:
    """Return the encoding that chardet detects, or raise `InputError` if chardet is unsure.

    `earlier` is the `--encoding` that the user gave when the model was built. A legacy encoding
    that the user gave, such as Big5, still applies to each later file that is not Unicode.
    """
    import chardet

    answer = chardet.detect(
        sample(data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_NOT_TRIED,
        max_bytes=_SAMPLE_BYTES,
        compat_names=False,
    )
    found = _CODECS.get(answer["encoding"] or "")
    if earlier and not _is_unicode(earlier) and not _is_unicode(found):
        return earlier
    if not found or answer["confidence"] < _MIN_CONFIDENCE.get(found, 0):
        raise InputError(
            f"{name} is not in UTF-8, and its encoding is unclear. Name it with --encoding, such "
            "as cp950 for Big5, gb18030 for GBK or cp1252. Or save the file again as UTF-8."
        )
    return found


def sample(data: bytes) -> bytes:
    """Return a file's first stretch that is not plain ASCII, with long runs of ASCII shortened.

    Numbers and English text are the same in every encoding, so they tell the detector nothing.
    """
    for start in range(0, len(data), _BLOCK):
        if not data[start : start + _BLOCK].isascii():
            end = _BETWEEN_CHARACTERS.search(data, start + 2 * _BLOCK)
            stretch = data[start : end.end() if end else None]
            return re.sub(rb"([\0-\x7f]{16})[\0-\x7f]+([\0-\x7f]{16})", rb"\1\2", stretch)
    return b""


def decoded(data: bytes, name: str, encoding: str) -> str:
    """Decode bytes, or raise an `InputError` that names the first line that cannot be decoded."""
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp950 or gb18030.") from None
    except UnicodeError as fault:
        line = data.count(b"\n", 0, getattr(fault, "start", 0)) + 1
        raise InputError(
            f"{name} is not in {encoding} at line {line}. Mend that character, or name the "
            "encoding with --encoding. Hong Kong's Big5 is big5hkscs."
        ) from None


def not_text(name: str, encoding: str = "UTF-8") -> InputError:
    return InputError(
        f"{name} is not in {encoding} throughout. "
        "Name its encoding with --encoding, or save it again as UTF-8."
    )


def _is_unicode(encoding: str | None) -> bool:
    return encoding is not None and encoding.lower().startswith("utf")
