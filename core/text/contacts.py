"""Contact details inside free text, such as an engraving in the title of an order line."""

from ..data.ids import EMAIL

_PHONES = (
    r"09[0-9]{2}[- ]?[0-9]{3}[- ]?[0-9]{3}",
    r"1[3-9][0-9][- ]?[0-9]{4}[- ]?[0-9]{4}",
    r"0[0-9]{1,3}[-) ] ?[0-9]{3,4}[- ]?[0-9]{4}",
    r"[0-9]{3}[-).] ?[0-9]{3}[-.][0-9]{4}",
    r"\+[0-9][-0-9 ]{7,}[0-9]",
)
_STREET = "[路街巷弄].{0,6}[0-9]+ ?[號号]"

CONTACT = f"{EMAIL}|(?:^|[^0-9])(?:{'|'.join(_PHONES)})(?:[^0-9]|$)|{_STREET}"
"""Finds an e-mail address, a phone number or a Chinese street address, in text in NFKC form."""
