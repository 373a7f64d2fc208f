"""What an editor asks about a place in a rule file. The text need not compile."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from graphlaw.errors import GraphlawError
from graphlaw.language import syntax as s
from graphlaw.language.comments import code_only
from graphlaw.language.deprecated import add_deprecated
from graphlaw.language.functions import CAST, FUNCTIONS, TEXT_TESTS
from graphlaw.language.imports import find_import, read_files
from graphlaw.language.mentions import members
from graphlaw.language.offers import deprecated_names, may_use_private
from graphlaw.language.parser import lark_parser, parse
from graphlaw.language.shipped import RULES
from graphlaw.language.source import Diagnostics, Source, Span
from graphlaw.language.syntax_errors import directives
from graphlaw.tooling.reference import Declared, declarations, description, offered, signature
from graphlaw.tooling.words import value_words, walk

WORD = re.compile(r"[\w?]+")
BEFORE_A_TYPE = re.compile(r"\s*\.(decl|hook|deprecated|param|table|builtin|new|action|finding|type)\b.*(:|->)\s*\Z")


class Suggestion(NamedTuple):
    text: str
    kind: str
    """relation, type, member, function, directive or file."""
    declared: Declared | None = None


class Navigator:
    def __init__(self, source: Source, unsaved: Mapping[Path, str]) -> None:
        self._file = parse(source)
        self._code = code_only(source.text)
        self._files = read_files([source], Diagnostics(), unsaved)
        add_deprecated(self._files, Diagnostics(), unsaved)
        self._declared = [each for file in self._files.files for each in declarations(file)]
        self._advice = {name: advice for file in self._files.files for name, advice in deprecated_names(file).items()}

    def import_of(self, source: Source) -> Span:
        """The first import that leads to that file."""
        for statement in self._file.statements:
            file = self._imported(statement) if isinstance(statement, s.Import) else None
            if file and any(each.path == source.path for each in (file.source, *self._files.imported[file.source])):
                return statement.span
        return Span(self._file.source, 0, 0)

    def definitions(self, offset: int) -> list[Span]:
        if file := self._import_at(offset):
            return [Span(file.source, 0, 0)]
        return [word.span for word, _ in self._meanings(offset)]

    def hover(self, offset: int) -> str:
        """Markdown, or nothing."""
        if file := self._import_at(offset):
            return file.doc
        return "\n\n".join(
            f"```\n{signature(declared)}\n```\n{description(declared)}{self._notice(declared)}\n\n`{word.span.citation}`"
            for word, declared in self._meanings(offset)
        )

    def completions(self, offset: int) -> tuple[int, list[Suggestion]]:
        """Where the text to replace starts, and what could stand there."""
        source = self._file.source
        start = source.line_starts[source.locate(offset)[0] - 1]
        line, code = source.text[start:offset], self._code[start:offset]
        if path := re.fullmatch(r'\s*\.import\s+"([^"]*)', line):
            return start + path.start(1), [Suggestion(name, "file") for name in self._importable()]
        if directive := re.fullmatch(r"\s*(\.\w*)", code):
            return start + directive.start(1), [Suggestion(name, "directive") for name in directives(lark_parser())]
        if code_only(source.text[:offset] + "x")[-1] != "x":  # In a comment or a string.
            return offset, []
        before = re.split(r"[\w?]*\Z", code, maxsplit=1)[0]
        wants_type = BEFORE_A_TYPE.match(before)
        return start + len(before), list(self._types() if wants_type else self._values())

    def _notice(self, declared: Declared) -> str:
        return f" *Deprecated:* {advice}." if (advice := self._advice.get(declared.name.text)) else ""

    def _usable(self) -> Iterator[Declared]:
        for file in self._files.files:
            is_near = may_use_private(self._file.source, file.source)
            names = declarations(file) if is_near else offered(file)
            yield from (each for each in names if each.name.text not in self._advice)

    def _types(self) -> Iterator[Suggestion]:
        yield from (Suggestion(name, "type") for name in ("number", "symbol"))
        for each in self._declared:
            if isinstance(each, s.TypeDeclaration) and each.form is not s.TypeForm.MORE_MEMBERS:
                yield Suggestion(each.name.text, "type", each)

    def _values(self) -> Iterator[Suggestion]:
        enums = {word.text: each for each in self._declared for word in members(each)}
        yield from (Suggestion(e.name.text, "relation", e) for e in self._usable() if isinstance(e, s.Declaration))
        yield from (Suggestion(name, "member", enum) for name, enum in enums.items())
        yield from (Suggestion(name, "function") for name in (*FUNCTIONS, *TEXT_TESTS, CAST) if name.isidentifier())

    def _importable(self) -> list[str]:
        own = Path(self._file.source.path)
        beside = (path.name for path in own.parent.glob("*.dl") if path != own)
        return sorted({*beside, *(path.relative_to(RULES).as_posix() for path in RULES.rglob("*.dl"))})

    def _imported(self, statement: s.Import) -> s.File | None:
        try:
            path = find_import(str(statement.path.value), Path(self._file.source.path), []).resolve()
        except GraphlawError:
            return None
        return next((file for file in self._files.files if Path(file.source.path).resolve() == path), None)

    def _import_at(self, offset: int) -> s.File | None:
        imports = (each for each in self._file.statements if isinstance(each, s.Import))
        return next((self._imported(each) for each in imports if _holds(each.span, offset)), None)

    def _meanings(self, offset: int) -> list[tuple[s.Word, Declared]]:
        """Where the word there is declared. A variable or a column means nothing, even if a relation has its name."""
        name = next((match[0] for match in WORD.finditer(self._code) if match.start() <= offset <= match.end()), "")
        around = tuple(each for each in self._file.statements if _holds(each.span, offset))
        if any(isinstance(each, s.Column) and _holds(each.name.span, offset) for each in walk(around)):
            return []
        in_enums = [(word, each) for each in self._declared for word in members(each) if word.text == name]
        if any(_holds(word.span, offset) for word in value_words(around)):
            parameters = (each for each in self._declared if isinstance(each, s.Parameter))
            return in_enums or [(each.name, each) for each in parameters if each.name.text == name]
        named = [(each.name, each) for each in self._declared if each.name.text == name]
        # A user's declaration hides a shipped one from the user's files only.
        own = [pair for pair in named if pair[0].span.source.is_shipped == self._file.source.is_shipped]
        return own or named or in_enums


def _holds(span: Span, offset: int) -> bool:
    return span.start <= offset <= span.end
