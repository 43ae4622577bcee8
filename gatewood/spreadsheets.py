"""Keeping the user's labels as text, in output that a spreadsheet may open."""

import re

_SEPARATOR = r",;\t"
_SIGNED_NUMBER = rf"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[%)\]]?\"?([{_SEPARATOR}]|$)"
# A separator in a label starts another cell. Signs alone, such as the classes + and -, do nothing.
_FORMULA = re.compile(
    rf"(^\s*|[{_SEPARATOR}])\"?(?!{_SIGNED_NUMBER})(?=[-+=@][-+=@]*[^-+=@{_SEPARATOR}])"
)


def as_text(label: str) -> str:
    """With an apostrophe, a spreadsheet's mark of text, before whatever it would run."""
    return _FORMULA.sub(r"\g<0>'", label)
