"""Decode a file's bytes, detecting the encoding with chardetng, Firefox's detector."""

import codecs
import re
from dataclasses import dataclass

from rs_chardet import detect_rs_enc_name  # pyright: ignore[reportAttributeAccessIssue]

from ...core.errors import InputError

_WESTERN = ("windows-1250", "windows-1252", "windows-1254", "windows-1257", "ISO-8859-2")
_CODECS = {"UTF-8": "utf-8", "Big5": "cp950", "GBK": "gb18030"} | dict.fromkeys(_WESTERN, "cp1252")
"""The Python codec for each detected encoding that a Chinese catalogue is likely to use."""
_CODECS_OF_A_FEW_WORDS = _CODECS | dict.fromkeys(("EUC-JP", "EUC-KR"), "gb18030")
"""These encodings use the same bytes as GB18030, so a header alone cannot tell them apart."""
_FEW_WORDS_BYTES = 200
_SAMPLE = 1 << 16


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
    codecs_by_name = _CODECS_OF_A_FEW_WORDS if len(text) < _FEW_WORDS_BYTES else _CODECS
    found = codecs_by_name.get(detect_rs_enc_name(text))
    if earlier and found != "utf-8" and not earlier.lower().startswith("utf"):
        return earlier
    # Damaged Chinese is also valid Windows-1252, but Western text has no long runs of accents.
    if not found or (found == "cp1252" and re.search(rb"[\x80-\xff]{3}.[\x80-\xff]", text)):
        raise not_text(name, "UTF-8, UTF-16, CP950 (Big5), GB18030 or Windows-1252")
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
    """Return a sample for encoding detection: the first distinct words that are not plain ASCII.

    Each word is given once, because a status that is repeated on every row misleads the detector.
    Words end at bytes that are never part of a Chinese character.
    """
    starts = () if data.isascii() else range(0, len(data), _SAMPLE)
    start = next((n for n in starts if not data[n : n + _SAMPLE].isascii()), 0)
    end = re.compile(rb"[\0-/]").search(data, start + 2 * _SAMPLE)
    words = dict.fromkeys(re.split(rb"[\0-/:-?]+", data[start : end.end() if end else None]))
    return b"".join(word + b" " for word in words if not word.isascii())
