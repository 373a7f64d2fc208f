"""Describes declarations by their own doc comments, in Markdown."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Mapping

from graphlaw.language import algorithms
from graphlaw.language import syntax as s
from graphlaw.language.imports import statements
from graphlaw.language.offers import deprecated_names, private_names
from graphlaw.language.shipped import RULES
from graphlaw.language.source import Source
from graphlaw.tooling.rule_files import parse_whole, rule_files

Declared = s.Declaration | s.TypeDeclaration | s.Algorithm | s.Parameter

INTRODUCTION = (
    "What each rule file offers. `graphlaw reference` writes this page from the `///` comments of the rules. "
    "An *input* gets its rows from the graph or the caller. A `.hook` is there for your rules to add to."
)
DIRECTIVES = {
    s.Role.TABLE: ".table",
    s.Role.BUILTIN: ".builtin",
    s.Role.CONSTRUCTOR: ".new",
    s.Role.ACTION: ".action",
    s.Role.FINDING: ".finding",
}
TYPE_FORMS = {
    s.TypeForm.SUBTYPE: (".type", "<:"),
    s.TypeForm.UNION: (".type", "="),
    s.TypeForm.ENUM: (".enum", "="),
    s.TypeForm.MORE_MEMBERS: (".enum", "+="),
    s.TypeForm.OPAQUE: (".opaque", "="),
}


def declarations(file: s.File) -> list[Declared]:
    return [each for each in statements(file) if isinstance(each, Declared)]


def offered(file: s.File) -> list[Declared]:
    withheld = private_names(file) | deprecated_names(file).keys()
    return [
        each for each in declarations(file) if not isinstance(each, s.Declaration) or each.name.text not in withheld
    ]


def signature(declared: Declared) -> str:
    """The declaration on one line, without its texts or cells."""
    if isinstance(declared, s.Algorithm):
        return algorithms.signature(declared)
    if isinstance(declared, s.Parameter):
        return f".param {declared.name.text}: {declared.type.text} = {declared.default.span.text}"
    if isinstance(declared, s.TypeDeclaration):
        directive, sign = TYPE_FORMS[declared.form]
        parts = " | ".join(part.text for part in declared.parts)
        return f"{directive} {declared.name.text}" + (f" {sign} {parts}" if parts else "")
    columns, ending = declared.columns, ""
    if declared.role in (s.Role.TABLE, s.Role.CONSTRUCTOR):
        columns, ending = columns[:-1], f" -> {columns[-1].type.text}"
    elif declared.algorithm:
        ending = f" = {declared.algorithm.text}({', '.join(operand.text for operand in declared.operands)})"
    ending += f" follows {declared.follows.text}" if declared.follows else ""
    names = " ".join(word.text for word in (declared.severity, declared.name) if word)
    listed = ", ".join(f"{column.name.text}: {column.type.text}" for column in columns)
    return f"{'.hook' if declared.hook else DIRECTIVES.get(declared.role, '.decl')} {names}({listed}){ending}"


def description(declared: Declared) -> str:
    """The doc comment, and what a finding says."""
    parts = [_prose(declared.doc)]
    if isinstance(declared, s.Declaration) and declared.role is s.Role.FINDING:
        texts = {"Says": declared.message, "Remedy": declared.remedy}
        parts += (f"*{label}:* {_prose(str(text.value))}." for label, text in texts.items() if text)
    return " ".join(filter(None, parts))


def shipped_files() -> dict[str, s.File]:
    paths = (path for path in rule_files([RULES]) if not path.is_relative_to(RULES / "tests"))
    return {path.relative_to(RULES).as_posix(): parse_whole(Source.read(path)) for path in paths}


def reference(files: Mapping[str, s.File]) -> str:
    """A page with a section for each file that offers something. `files` are by title."""
    declaring = {title: file for title, file in files.items() if offered(file)}
    links = " · ".join(f"[{_prose(title)}](#{_anchor(title)})" for title in declaring)
    lines = ["# Relation reference", "", INTRODUCTION, *(["", links] if len(declaring) > 1 else [])]
    for title, file in declaring.items():
        lines += ["", f"## {_prose(title)}", "", *([_prose(file.doc), ""] if file.doc else [])]
        lines += _table(offered(file), set(_inputs(file)))
    return "\n".join(lines) + "\n"


def _table(entries: Iterable[Declared], inputs: Container[str]) -> Iterator[str]:
    yield from ("| Declaration | Meaning |", "|---|---|")
    for each in entries:
        kind = "*Input.* " if isinstance(each, s.Declaration) and each.name.text in inputs else ""
        cells = (f"`{signature(each).removeprefix('.decl ')}`", (kind + description(each)).strip())
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _inputs(file: s.File) -> Iterator[str]:
    for statement in file.statements:
        if isinstance(statement, s.InputOutput) and statement.direction == "input":
            yield from (name.text for name in statement.names)


def _prose(text: str) -> str:
    """On one line, with code in backticks as the only markup."""
    return re.sub(
        r"(`[^`]+`)|[\\`*<\[&]|(?<![^\W_])_", lambda match: match[1] or f"\\{match[0]}", " ".join(text.split())
    )


def _anchor(title: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
