"""Hides what identifies a person or an account in a quotation."""

import re

_MAIL = r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)*"
# Seven digits or more, as in a telephone or card number, perhaps in groups. Amounts have commas.
_DIGITS = r"\d(?:[ .()\xa0/–-]{0,2}\d){6,}"
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATES = re.compile(rf"{_YEAR}[ ./–-]+(?:{_YEAR}|\d\d?[./-]\d\d?)|\d\d?[./-]\d\d?[./-]{_YEAR}")
_SECRET = re.compile(f"{_MAIL}|{_DIGITS}")


def masked(text: str) -> str:
    """The text with dots for mail addresses and long numbers, so that its length stays."""
    return _SECRET.sub(lambda one: one[0] if _DATES.fullmatch(one[0]) else "•" * len(one[0]), text)
