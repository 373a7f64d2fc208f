"""GE's dumps of one graph as a history: which stage brought each finding and copy, and which ended it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.batch.identity import identity
from graphlaw.formats.folders import Dump, dump_of, is_part
from graphlaw.language.policy import Policy

Checked = FileResult[Finding]


class Episode(NamedTuple):
    """A finding, or a copy by its name, through dumps that follow each other. A return is another episode."""

    subject: Finding | str
    file: str
    """The first of those dumps."""
    brought_by: str
    ended_by: str
    """The stage of the next dump. Empty if there is none."""


class History(NamedTuple):
    dumps: list[tuple[Dump, Checked]]
    """Those that could be used, in order."""
    episodes: list[Episode]


def histories(files: Sequence[Checked], policy: Policy) -> list[History]:
    return [History(dumps, list(_episodes(dumps, policy))) for dumps in _series(files)]


def with_stages(files: Sequence[Checked], policy: Policy) -> list[Checked]:
    """Sets `first_stage` and `ended_stage` on the findings of each dump."""
    traced: dict[str, Checked] = {}
    for dumps in _series(files):
        keys = [[identity(policy, each.rule, each.values) for each in file.items] for _, file in dumps]
        first: dict[Hashable, str] = {}
        for (dump, file), own, ends in zip(dumps, keys, _endings(dumps, keys), strict=True):
            findings = [
                replace(finding, first_stage=first.setdefault(key, dump.stage), ended_stage=ends[key])
                for finding, key in zip(file.items, own, strict=True)
            ]
            traced[file.path] = replace(file, items=findings)
    return [traced.get(file.path, file) for file in files]


def at_last_stages(files: Sequence[Checked]) -> list[Checked]:
    """The last dump of each graph, and every file that is no dump. A part stands in only for a missing whole."""
    series = _series(files)
    lasts = [dumps[-1] for dumps in series]
    wholes = {_job(dump, file) for dump, file in lasts if not is_part(dump, file.graph_name)}
    earlier = {file.path for dumps in series for _, file in dumps[:-1]}
    earlier |= {file.path for dump, file in lasts if is_part(dump, file.graph_name) and _job(dump, file) in wholes}
    return [file for file in files if file.path not in earlier]


def graph_of(dump: Dump, file: Checked) -> int | str:
    """What tells the graph of a dump from the others in its folder."""
    return file.graph_name if dump.graph_id is None or is_part(dump, file.graph_name) else dump.graph_id


def _series(files: Sequence[Checked]) -> list[list[tuple[Dump, Checked]]]:
    """The dumps of each graph. A job has a folder to itself; an older one numbers none of its graphs."""
    series: dict[Hashable, list[tuple[Dump, Checked]]] = {}
    for file in files:
        if not file.error and (dump := dump_of(file.path)):
            series.setdefault((_job(dump, file), graph_of(dump, file)), []).append((dump, file))
    return [sorted(dumps, key=lambda each: each[0].sequence) for dumps in series.values()]


def _job(dump: Dump, file: Checked) -> Hashable:
    return Path(file.path).absolute().parent, dump.kind, dump.graph_id


def _episodes(dumps: Sequence[tuple[Dump, Checked]], policy: Policy) -> Iterator[Episode]:
    subjects: list[dict[Hashable, Finding | str]] = [
        {
            **{identity(policy, each.rule, each.values): each for each in file.items},
            **{(name,): name for name in file.copies},
        }
        for _, file in dumps
    ]
    for (dump, file), own, before, ends in zip(
        dumps, subjects, [{}, *subjects], _endings(dumps, subjects), strict=False
    ):
        yield from (Episode(each, file.path, dump.stage, ends[key]) for key, each in own.items() if key not in before)


def _endings(dumps: Sequence[tuple[Dump, Checked]], keys: Sequence[Iterable[Hashable]]) -> list[dict[Hashable, str]]:
    """For each key of each dump, the stage of the next dump that lacks it."""
    endings: list[dict[Hashable, str]] = []
    later: dict[Hashable, str] = {}
    next_stage = ""
    for (dump, _), own in zip(reversed(dumps), reversed(keys), strict=True):
        later, next_stage = {key: later.get(key, next_stage) for key in own}, dump.stage
        endings.append(later)
    return endings[::-1]
