"""Recognise ISBNs, and convert every way of writing one ISBN to the same 13 digits."""

import re
from functools import lru_cache
from operator import mul

# Libraries write the binding and the price after an ISBN, and both are ignored. A volume number
# is not ignored, because each volume is a separate item.
_BINDING = r"軟?[平精線线][裝装]|软精装|[電电]子[書书]|pbk|hbk|paperback|hard(?:back|cover)|e-?book"
_QUALIFIER = (
    rf" *(?:[(（\[] *(?:{_BINDING})[^()（）0-9上中下]*[)）\]]|(?:{_BINDING})\.?)(?: *[:：].*)?"
)
ISBN_LIKE = rf"(?i)^(?:[0-9]{{6,9}}[0-9X]|(?:ISBN)?[- :‐–0-9]{{9,}}X?(?:{_QUALIFIER})?)$"
"""A regular expression for ids that may be ISBNs. `isbn_key` leaves all other ids unchanged."""

_SEPARATORS = str.maketrans("", "", "- :‐–")
_QUALIFIED = re.compile(rf"(?i)(?<=[0-9X]){_QUALIFIER}$")
_ISBN_10 = re.compile("[0-9]{6,9}[0-9X]")
_ISBN_13 = re.compile("97[89][0-9]{10}")
_DIGIT_VALUES = bytes.maketrans(b"0123456789X", bytes(range(11)))


@lru_cache(1 << 18)
def isbn_key(id_: str) -> str:
    """Return the ISBN-13 if the id is an ISBN with a valid check digit, or else the id unchanged.

    >>> [isbn_key(id_) for id_ in ("0-306-40615-2", "306406152", "306406153")]
    ['9780306406157', '9780306406157', '306406153']
    """
    bare = id_
    if not id_.isdecimal():
        bare = _QUALIFIED.sub("", id_).upper().removeprefix("ISBN").translate(_SEPARATORS)
    # A spreadsheet drops leading zeros, but only from a number without hyphens or other text.
    is_plain_number = len(bare) == len(id_)
    if _ISBN_10.fullmatch(bare) and (len(bare) == 10 or is_plain_number):
        weighted_sum = sum(map(mul, _digits(bare)[::-1], range(1, 11)))
        if weighted_sum % 11 != 0:
            return id_
        return _with_check_digit(f"978{bare.zfill(10)[:9]}")
    if _ISBN_13.fullmatch(bare) and _with_check_digit(bare[:12]) == bare:
        return bare
    return id_


def _with_check_digit(twelve: str) -> str:
    """Append the ISBN-13 check digit to twelve digits."""
    digits = _digits(twelve)
    return f"{twelve}{-(sum(digits[::2]) + 3 * sum(digits[1::2])) % 10}"


def _digits(text: str) -> bytes:
    """Return the numeric value of each digit, one in each byte. X is 10."""
    return text.encode().translate(_DIGIT_VALUES)
