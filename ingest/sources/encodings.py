"""Decode a file's bytes, detecting the encoding with chardetng, Firefox's detector."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from chardetng_py import detect

from ...core.errors import InputError

UNICODE = ("utf-8", "utf-16")

_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"\xef\xbb": "utf-8"}
_WESTERN = ("windows-1250", "windows-1252", "windows-1254", "windows-1257", "ISO-8859-2")
_CODECS = {"UTF-8": "utf-8", "Big5": "cp950", "gb18030": "gb18030", "ISO-2022-JP": "utf-8"}
_CODECS |= dict.fromkeys(_WESTERN, "cp1252")
"""The Python codec for each detected encoding that a Chinese catalogue is likely to use."""
_SHORT_CODECS = _CODECS | dict.fromkeys(("EUC-KR", "EUC-JP"), "gb18030")
"""The codecs for very short files, where GB18030 is often detected as EUC-KR or EUC-JP."""
_UTF_8_BY_CHANCE = re.compile(rb"[\0-\x7f]*(?:[\xc6-\xdf][\x80-\xbf][\0-\x7f]*){1,3}")
"""Short GB18030 text that is also valid UTF-8 by chance. For example, 山 reads as ɽ."""
_SAMPLE = 1 << 16
_FEW_ROWS, _SHORT = 500, 20_000
_FEW, _FEW_SHARE = 2, 0.02
"""The number of undecodable characters to tolerate, or their share of the non-ASCII characters."""


@dataclass(frozen=True)
class Text:
    data: bytes
    """The text in UTF-8, with line feeds as line endings."""
    encoding: str
    stand_ins: Sequence[str] = ()
    """The characters that were substituted for bytes that the encoding does not define."""


def to_utf8(data: bytes, name: str, encoding: str | None, usual: Sequence[str] = ()) -> Text:
    """Convert a file's bytes to UTF-8, detecting the encoding unless `encoding` is given.

    Text that is detected as UTF-8 is not validated. A short file can fit several encodings, so
    Unicode and the `usual` encodings of the shop's earlier files are preferred.
    """
    found, stand_ins = encoding or _MARKS.get(data[:2]) or _detected(data, name, usual), []
    if encoding or found != "utf-8":
        text, stand_ins = _decoded(data, name, found)
        data = text.encode()
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Text(data.removeprefix(codecs.BOM_UTF8), found.replace("_", "-"), stand_ins)


def not_text(name: str, encoding: str = "UTF-8") -> InputError:
    return InputError(
        f"{name} is not in {encoding} throughout. "
        "Name its encoding with --encoding, or save it again as UTF-8."
    )


def _detected(data: bytes, name: str, usual: Sequence[str]) -> str:
    sample = _sample(data)
    found = (_SHORT_CODECS if len(data) < _FEW_ROWS else _CODECS).get(
        detect(sample, allow_utf8=True)
    )
    usual = [encoding for encoding in usual if encoding not in UNICODE]
    sure = usual if _UTF_8_BY_CHANCE.fullmatch(sample) else ["utf-8", *usual]
    if usual and found not in sure and (len(data) < _SHORT or not found):
        return usual[-1]
    # Damaged Chinese is also valid Windows-1252, but Western text has no long runs of accents.
    if not found or (found == "cp1252" and re.search(rb"[\x80-\xff]{3}.[\x80-\xff]", sample)):
        raise _undetected(data, name)
    return found


def _undetected(data: bytes, name: str) -> InputError:
    try:
        data.decode()
    except UnicodeDecodeError as fault:
        if re.search(r"[^\0-\x7f]{3}", (sound := data[: fault.start]).decode()):
            line = sound.count(b"\n") + 1
            return InputError(
                f"{name}: row {line} has a character that is not UTF-8, as those above it are. "
                "Mend it, or add --encoding utf-8 to read the file without that character."
            )
    return not_text(name, "UTF-8, UTF-16, CP950 (Big5), GB18030 or Windows-1252")


def _sample(data: bytes) -> bytes:
    """Return a sample for encoding detection, from the first block that is not plain ASCII."""
    starts = () if data.isascii() else range(0, len(data), _SAMPLE)
    start = next((n for n in starts if not data[n : n + _SAMPLE].isascii()), 0)
    stop = data.find(b"\n", start + 2 * _SAMPLE)
    return data[start : stop if stop > 0 else None]


def _decoded(data: bytes, name: str, encoding: str) -> tuple[str, list[str]]:
    try:
        return data.decode(encoding), []
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp950 or gb18030.") from None
    except UnicodeError:
        text = data.decode(encoding, "tuijian-stand-in")
    stand_ins = sorted(c for c in set(text) if c == "\ufffd" or not c.encode(encoding, "ignore"))
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if text.count("\ufffd") > max(_FEW, _FEW_SHARE * beyond_ascii):
        raise not_text(name, encoding)
    return text, stand_ins


def _stand_in(fault: UnicodeError) -> tuple[str, int]:
    """Return a substitute for undecodable bytes, and the position at which to resume decoding.

    A user-defined Big5 character (造字) is read as a Hong Kong (HKSCS) character. Both its bytes
    are consumed, because the second byte may look like a separator.
    """
    assert isinstance(fault, UnicodeDecodeError)
    pair = fault.object[fault.start : fault.start + 2]
    if fault.encoding in ("cp950", "big5") and re.fullmatch(rb"[\x81-\xfe][@-~\xa1-\xfe]", pair):
        return pair.decode("big5hkscs", "replace")[0], fault.start + 2
    return "\ufffd", fault.end


codecs.register_error("tuijian-stand-in", _stand_in)
