"""Leaves out whatever a policy does to the rules that judge it, other than adding to the model.

This happens where `verify/policy.dl` is the last root. That file says what becomes of the policy's decision rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from graphlaw.language import syntax as s
from graphlaw.language.hiding import PREFIX
from graphlaw.language.imports import Files, read_files, statements
from graphlaw.language.mentions import defined
from graphlaw.language.offers import private_names
from graphlaw.language.shipped import JUDGE
from graphlaw.language.source import Diagnostics, Source

CLAIMED = "claimed_"
ADDING = (s.Facts, s.InputOutput)


def keep_only_additions(files: Files) -> None:
    names = {file.source.name for file in read_files([Source.read(JUDGE)], Diagnostics(), {}).files}
    judging = [file for file in files.files if file.source.is_shipped and file.source.name in names]
    takes_rows = dict(pair for file in judging for pair in _relations(file))
    own = {name.removeprefix(PREFIX): name for name in takes_rows}
    claims = {own[name.removeprefix(CLAIMED)]: own[name] for name in own if name.startswith(CLAIMED)}
    sources = {file.source for file in judging}
    parameters = {each.name.text: each for file in judging for each in file.statements if isinstance(each, s.Parameter)}
    for i, file in enumerate(files.files):
        if file.source not in sources:
            kept = (part for each in file.statements for part in _additions(each, takes_rows, claims))
            files.files[i] = replace(file, statements=tuple(_with_first_default(each, parameters) for each in kept))


def _with_first_default(each: s.Statement, parameters: Mapping[str, s.Parameter]) -> s.Statement:
    """The declaration stays, since it lets the policy's own rules use the name."""
    if isinstance(each, s.Parameter) and each.name.text in parameters:
        return replace(each, default=parameters[each.name.text].default)
    return each


def _relations(file: s.File) -> Iterator[tuple[str, bool]]:
    """Each with whether a policy may add to it: the model's offers, and the hooks and findings of `verify`."""
    private, is_model = private_names(file), not file.source.name.startswith(JUDGE.parent.name)
    for each in statements(file):
        if isinstance(each, s.Declaration):
            name = each.name.text
            yield name, each.hook or each.role is s.Role.FINDING or (is_model and name not in private)


def _additions(each: s.Statement, takes_rows: Mapping[str, bool], claims: Mapping[str, str]) -> Iterator[s.Statement]:
    judged = [word for word in defined(each) if word.text in takes_rows]
    if isinstance(each, s.Pass):
        yield from (inner for phase in each.phases for inner in phase.statements if isinstance(inner, s.Declaration))
    elif isinstance(each, s.Clause):
        yield replace(each, heads=tuple(head for head in each.heads if takes_rows.get(head.name.text, True)))
    elif isinstance(each, s.Decision) and (claim := claims.get(each.head.name.text)):
        yield replace(each, head=replace(each.head, name=replace(each.head.name, text=claim)))
    elif isinstance(each, ADDING):
        yield from [each] if all(takes_rows[word.text] for word in judged) else []
    elif isinstance(each, s.Declaration | s.TypeDeclaration) or not (judged or isinstance(each, s.OverridePass)):
        yield each
