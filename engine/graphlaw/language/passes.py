"""Puts together the passes and phases that several files write, place and override."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from graphlaw.language import syntax as s
from graphlaw.language.imports import Files
from graphlaw.language.source import Diagnostics

Block = TypeVar("Block", s.Pass, s.Phase)


@dataclass
class Outline:
    """Every block that writes to one pass, and to each of its phases, in running order."""

    blocks: list[s.Pass]
    phases: dict[str, list[s.Phase]] = field(default_factory=dict)


def outline_passes(files: Files, diagnostics: Diagnostics) -> dict[str, Outline]:
    written = [each for each in files.statements() if isinstance(each, s.Pass)]
    overrides = [each for each in files.statements() if isinstance(each, s.OverridePass)]
    outlines = {name: Outline(blocks) for name, blocks in _arrange(written, diagnostics).items()}
    for name, outline in outlines.items():
        whole = [each for each in overrides if each.name.text == name and not each.phase]
        kept = (block for block in outline.blocks if not any(files.overrides(each, block) for each in whole))
        outline.phases = _arrange([phase for block in kept for phase in block.phases], diagnostics)
    for override in overrides:
        _warn_if_idle(override, outlines.get(override.name.text), files, diagnostics)
        if not _known(override.name, outlines, "pass", diagnostics) or not override.phase:
            continue
        phases = outlines[override.name.text].phases
        if _known(override.phase, phases, "phase", diagnostics):
            blocks = phases[override.phase.text]
            blocks[:] = [block for block in blocks if not files.overrides(override, block)]
    return outlines


def _warn_if_idle(override: s.OverridePass, outline: Outline | None, files: Files, diagnostics: Diagnostics) -> None:
    phases = (phase for block in outline.blocks for phase in block.phases) if outline else ()
    named = [phase for phase in phases if not override.phase or phase.name.text == override.phase.text]
    if named and not any(files.overrides(override, phase) for phase in named):
        diagnostics.warn(override.span, "this overrides nothing: no file imported here writes it", "idle-override")


def phase_statements(files: Files) -> Iterator[s.Statement]:
    for statement in files.statements():
        if isinstance(statement, s.Pass):
            yield from (inner for phase in statement.phases for inner in phase.statements)


def _arrange(blocks: list[Block], diagnostics: Diagnostics) -> dict[str, list[Block]]:
    by_name: dict[str, list[Block]] = {}
    for block in blocks:
        by_name.setdefault(block.name.text, []).append(block)
    order = list(by_name)
    for block in blocks:
        what = type(block).__name__.lower()
        if block.place and block.place.neighbour.text == block.name.text:
            diagnostics.error(block.place.neighbour.span, f"a {what} cannot be placed next to itself")
        elif block.place and _known(block.place.neighbour, by_name, what, diagnostics):
            order.remove(block.name.text)
            order.insert(order.index(block.place.neighbour.text) + block.place.after, block.name.text)
    return {name: by_name[name] for name in order}


def _known(name: s.Word, known: Collection[str], what: str, diagnostics: Diagnostics) -> bool:
    if name.text not in known:
        diagnostics.undeclared(
            name.span, name.text, f"there is no {what} '{name.text}'{diagnostics.hint(name.text, known)}"
        )
    return name.text in known
