"""ISBNs: one key for all the spellings of one."""

import re
from functools import lru_cache
from operator import mul

# Libraries add the binding and the price. A volume's number is not among these: it makes an item.
_BINDING = r"軟?[平精線线][裝装]|软精装|[電电]子[書书]|pbk|hbk|paperback|hard(?:back|cover)|e-?book"
_QUALIFIER = (
    rf" *(?:[(（\[] *(?:{_BINDING})[^()（）0-9上中下]*[)）\]]|(?:{_BINDING})\.?)(?: *[:：].*)?"
)
ISBN_LIKE = rf"(?i)^(?:[0-9]{{6,9}}[0-9X]|(?:ISBN)?[- :‐–0-9]{{9,}}X?(?:{_QUALIFIER})?)$"
"""`isbn_key` changes nothing that does not look like this."""

_SEPARATORS = str.maketrans("", "", "- :‐–")
_QUALIFIED = re.compile(rf"(?i)(?<=[0-9X]){_QUALIFIER}$")
_SHORT = re.compile("[0-9]{6,9}[0-9X]")
_LONG = re.compile("97[89][0-9]{10}")
_DIGITS = bytes.maketrans(b"0123456789X", bytes(range(11)))


@lru_cache(1 << 18)
def isbn_key(id_: str) -> str:
    """Thirteen digits for an id whose check digit shows it to be an ISBN. Any other id stays.

    >>> [isbn_key(id_) for id_ in ("0-306-40615-2", "306406152", "306406153")]
    ['9780306406157', '9780306406157', '306406153']
    """
    bare = id_
    if not id_.isdecimal():
        bare = _QUALIFIED.sub("", id_).upper().removeprefix("ISBN").translate(_SEPARATORS)
    # Only a spreadsheet drops leading zeros, and only from a plain number.
    if _SHORT.fullmatch(bare) and len(bare) in (10, len(id_)):
        if sum(map(mul, _digits(bare)[::-1], range(1, 11))) % 11:
            return id_
        return _with_check_digit(f"978{bare.zfill(10)[:9]}")
    return bare if _LONG.fullmatch(bare) and _with_check_digit(bare[:12]) == bare else id_


def _with_check_digit(twelve: str) -> str:
    digits = _digits(twelve)
    return f"{twelve}{-(sum(digits[::2]) + 3 * sum(digits[1::2])) % 10}"


def _digits(text: str) -> bytes:
    return text.encode().translate(_DIGITS)
