"""The key under which a header or a word is looked up, however it is spelt."""

import re
import unicodedata
from functools import lru_cache

from .script import simplified


@lru_cache(1 << 12)
def key(text: str) -> str:
    """What is left of a word without case, width, spacing, punctuation and script.

    >>> key("Customer_ID "), key("訂單\\n編號") == key("订单编号")
    ('customerid', True)
    """
    return simplified(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())) or text
