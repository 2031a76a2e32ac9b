"""Decode a file's bytes. The library chardet detects any encoding that is not Unicode."""

import codecs
import re
from dataclasses import dataclass

from ...core.errors import InputError

_CODECS = {"big5hkscs": "cp950", "gb18030": "gb18030", "cp1252": "cp1252"}
"""The Python codec for each of chardet's answers that is accepted."""
_MIN_CONFIDENCE = {"gb18030": 0.022, "cp1252": 0.013}
"""These codecs can decode almost any bytes, so a weaker guess is likely to be damaged Chinese."""
_BLOCK = 1 << 16
_DETECTOR_BYTES = 2000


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
    """Detect a file's encoding, or raise `InputError` if it is not one of the usual encodings.

    `earlier` is the `--encoding` that the user gave when the model was built. If `earlier` is a
    legacy encoding such as Big5, it is returned for any file that is not UTF-8 or UTF-16.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    text = sample(data)
    if _is_utf8(text):  # chardet would agree, but takes 50 ms to load its models.
        return "utf-8"
    if earlier and not earlier.lower().startswith("utf"):
        return earlier
    import chardet

    guess = chardet.detect(
        text,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=_DETECTOR_BYTES,
        compat_names=False,
        no_match_encoding=None,
    )
    found = _CODECS.get(guess["encoding"] or "")
    if not found or guess["confidence"] < _MIN_CONFIDENCE.get(found, 0):
        raise InputError(
            f"{name} is not in UTF-8, and its encoding is unclear. Name it with --encoding, such "
            "as cp950 for Big5, gb18030 for GBK or cp1252. Or save the file again as UTF-8."
        )
    return found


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


def sample(data: bytes) -> bytes:
    """Return the first stretch of a file that is not plain ASCII, with long ASCII runs shortened.

    Rows of numbers and English text are the same in every encoding, and would hide the other text.
    """
    starts = () if data.isascii() else range(0, len(data), _BLOCK)
    start = next((n for n in starts if not data[n : n + _BLOCK].isascii()), 0)
    # No byte up to `/` is ever part of a Chinese character.
    end = re.compile(rb"[\0-/]").search(data, start + 2 * _BLOCK)
    stretch = data[start : end.end() if end else None]
    return re.sub(rb"([\0-\x7f]{32})[\0-\x7f]+([\0-\x7f]{32})", rb"\1\2", stretch)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
