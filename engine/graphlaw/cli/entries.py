"""Tells what was typed at the prompt: a command, rule text or a question, and whether it is finished."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from graphlaw.language.comments import code_only


def is_rule_text(text: str) -> bool:
    """Rule text has a directive, a rule or a final dot. A question has none."""
    code = code_only(text).strip()
    return code.startswith(".") or code.endswith(".") or ":-" in code


def is_finished(text: str) -> bool:
    """An empty line ends anything but a block, so that a mistake gets its message."""
    code = code_only(text).strip()
    if not code:
        return not text.lstrip().startswith("///")
    if code.count("{") > code.count("}"):
        return False
    if re.search(r"\n\s*\Z", text):
        return True
    if code.count("(") > code.count(")") or code.endswith((",", ";", "=", "|")):
        return False
    return ":-" not in code or code.startswith(".pass") or code.endswith(".")


def piped_entries(lines: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    for line in lines:
        pending.append(line.rstrip("\r\n"))
        if is_finished(text := "\n".join(pending)):
            yield text
            pending = []
    yield "\n".join(pending)
