"""The regular expressions of `match`: Python's, with the POSIX character classes that Soufflé's have."""

import re
from functools import lru_cache

CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r"\x20\t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": r"\x21-\x7e",
    "lower": "a-z",
    "print": r"\x20-\x7e",
    "punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "space": r"\x20\t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
CLASSES |= {"d": CLASSES["digit"], "s": CLASSES["space"], "w": f"{CLASSES['alnum']}_"}
ESCAPE_OR_SET = re.compile(r"\\.|\[(\^?+\]?+(?:\\.|\[:\w+:\]|[^\]])*+)\]?", re.DOTALL)
ESCAPE_OR_CLASS = re.compile(r"\\.|\[:(\w+):\]", re.DOTALL)


@lru_cache(maxsize=256)
def regex(pattern: str) -> re.Pattern[str]:
    """Raises re.error."""
    try:
        return re.compile(ESCAPE_OR_SET.sub(_with_members, pattern))
    except (RecursionError, OverflowError) as error:
        raise re.error(str(error)) from None


def _with_members(part: re.Match[str]) -> str:
    return f"[{ESCAPE_OR_CLASS.sub(_members, part[0][1:])}" if part[1] else part[0]


def _members(part: re.Match[str]) -> str:
    if part[1] and part[1] not in CLASSES:
        raise re.error(f"there is no character class {part[0]}")
    return CLASSES[part[1]] if part[1] else part[0]
