"""The names that the shipped rules had at the last release, which is all that users' files can have counted on."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graphlaw.language.source import Source


class Released(NamedTuple):
    """What some shipped files gave."""

    reserved: frozenset[str] = frozenset()
    """The types and relations that a user's file could not declare again."""
    helpers: frozenset[str] = frozenset()
    """The relations that it could."""
    members: frozenset[str] = frozenset()
    """Of enums."""
    passes: frozenset[str] = frozenset()
    """And their phases, as `rw.tidy`."""

    @property
    def names(self) -> frozenset[str]:
        return self.reserved | self.helpers | self.members


@cache
def released_files() -> dict[str, dict[str, list[str]]]:
    """For each file: all that it imported, and its own names under the fields of `Released`."""
    files = json.loads(Path(__file__).with_name("released.json").read_bytes())
    return {name: {key: words.split() for key, words in file.items()} for name, file in files.items()}


def is_released(source: Source) -> bool:
    return source.is_shipped and source.name in released_files()


def released_by(names: set[str]) -> Released:
    """What importing those files gave."""
    files = released_files()
    reached = {each for name in names for each in (name, *files[name]["imports"])}
    return Released(*(frozenset(word for name in reached for word in files[name][key]) for key in Released._fields))
