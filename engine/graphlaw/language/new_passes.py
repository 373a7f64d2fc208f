"""Keeps a user's pass or phase apart from a shipped one of the same name that came after the last release.

The shipped one is then called `shipped_NAME`. A user's file can call it so in any case, and that is how it adds to one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from graphlaw.language import syntax as s
from graphlaw.language.hiding import PREFIX
from graphlaw.language.imports import Files
from graphlaw.language.passes import Block
from graphlaw.language.source import Diagnostics

CHANGED_PASS = "changed_pass"

Spelling = Callable[[str, s.Word], s.Word]
"""Gets what stands before the name in a full one, such as `rw.` for a phase, and the name."""


def keep_passes_apart(files: Files, diagnostics: Diagnostics) -> None:
    shipped = dict(pair for file in files.files if file.source.is_shipped for pair in _blocks(file))
    own = [pair for file in files.files if not file.source.is_shipped for pair in _blocks(file)]
    new = shipped.keys() - files.released.passes
    first = dict(reversed(own))
    hidden = {name for name in new & first.keys() if not _replaces(name, first[name], files)}
    for name in (name for name in hidden if name.rpartition(".")[0] not in hidden):
        mine, what = first[name], type(first[name]).__name__.lower()
        message = f"this is a {what} of your own; to add to the one at {shipped[name].span.citation}"
        diagnostics.warn(mine.name.span, f"{message}, call it {PREFIX}{mine.name.text}", "hidden-pass")
    # The phases of a pass of the user's own clash with nothing.
    hidden -= {name for name in new if name.rpartition(".")[0] in new}

    def in_shipped(within: str, word: s.Word) -> s.Word:
        return replace(word, text=PREFIX + word.text) if within + word.text in hidden else word

    def in_own(within: str, word: s.Word) -> s.Word:
        plain = word.text.removeprefix(PREFIX)
        return replace(word, text=plain) if within + plain in new - hidden else word

    for i, file in enumerate(files.files):
        respell = partial(_respelt, spelling=in_shipped if file.source.is_shipped else in_own)
        files.files[i] = replace(file, statements=tuple(map(respell, file.statements)))


def tell_of_changed_passes(files: Files) -> None:
    """Gives `changed_pass` its rows, so that a newer pass does not bring back what a user took out of an older one."""
    own = (each for each in files.statements() if not each.span.source.is_shipped)
    changed = sorted({each.name.text for each in own if isinstance(each, s.Pass | s.OverridePass)})
    for i, file in enumerate(files.files):
        for each in file.statements if changed and file.source.is_shipped else ():
            if isinstance(each, s.Declaration) and each.name.text == CHANGED_PASS:
                heads = tuple(s.Call(each.name, (s.Constant(name, each.span),), each.span) for name in changed)
                files.files[i] = replace(file, statements=(*file.statements, s.Clause(each.span, "", heads, None)))


def _blocks(file: s.File) -> Iterator[tuple[str, s.Pass | s.Phase]]:
    """Each with its full name."""
    for each in file.statements:
        if isinstance(each, s.Pass):
            yield each.name.text, each
            yield from ((f"{each.name.text}.{phase.name.text}", phase) for phase in each.phases)


def _replaces(name: str, first: s.Statement, files: Files) -> bool:
    """An override that cannot mean the user's first block of that name means the shipped one."""
    return any(
        name == ".".join(word.text for word in (each.name, each.phase) if word) and not files.overrides(each, first)
        for each in files.statements()
        if isinstance(each, s.OverridePass) and not each.span.source.is_shipped
    )


def _respelt(each: s.Statement, spelling: Spelling) -> s.Statement:
    if isinstance(each, s.OverridePass):
        phase = each.phase and spelling(f"{each.name.text}.", each.phase)
        return replace(each, name=spelling("", each.name), phase=phase)
    if isinstance(each, s.Pass):
        phases = tuple(_block(phase, f"{each.name.text}.", spelling) for phase in each.phases)
        return replace(_block(each, "", spelling), phases=phases)
    return each


def _block(block: Block, within: str, spelling: Spelling) -> Block:
    place = block.place and replace(block.place, neighbour=spelling(within, block.place.neighbour))
    return replace(block, name=spelling(within, block.name), place=place)
