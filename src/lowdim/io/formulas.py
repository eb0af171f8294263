"""The apostrophe that keeps a spreadsheet from taking text in a CSV file for a formula."""

import re

_FORMULA = re.compile(r"'*(?:[=@]|[+-](?!\d*\.?\d+\Z))")


def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
