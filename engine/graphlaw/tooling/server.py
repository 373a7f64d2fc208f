"""The language server. It translates between the protocol and the other tools, and knows nothing of the language."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from graphlaw.language.source import Diagnostic, RuleError, Source, Span
from graphlaw.tooling.formatter import format_rules
from graphlaw.tooling.lint import lint
from graphlaw.tooling.navigation import Navigator, Suggestion
from graphlaw.tooling.reference import description, signature

QUIET_SECONDS = 0.2
"""Typing must pause for this long before the rules are compiled again."""
SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}
KINDS = {
    "relation": lsp.CompletionItemKind.Method,
    "type": lsp.CompletionItemKind.Class,
    "member": lsp.CompletionItemKind.EnumMember,
    "function": lsp.CompletionItemKind.Function,
    "directive": lsp.CompletionItemKind.Keyword,
    "file": lsp.CompletionItemKind.File,
}


class Server(LanguageServer):
    """Takes whole documents and divides them itself, since pygls also breaks lines at form feeds and U+2028."""

    def __init__(self) -> None:
        super().__init__("graphlaw", version("graphlaw"), text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.edits = 0
        self.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        for event in (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_SAVE):
            self.feature(event)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
        self.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", '"']))(_completion)
        self.feature(lsp.TEXT_DOCUMENT_FORMATTING)(_formatting)

    def source(self, uri: str) -> Source:
        document = self.workspace.get_text_document(uri)
        return Source(document.path, re.sub(r"\r\n?", "\n", document.source).removeprefix("\ufeff"))

    def unsaved(self) -> dict[Path, str]:
        return {Path(source.path).resolve(): source.text for source in map(self.source, self.workspace.text_documents)}

    def navigate(self, params: lsp.HoverParams | lsp.DefinitionParams | lsp.CompletionParams) -> tuple[Navigator, int]:
        source = self.source(params.text_document.uri)
        number = min(params.position.line + 1, len(source.line_starts))
        line = source.line(number)
        units = accumulate(map(self.workspace.position_codec.client_num_units, line))
        column = sum(end <= params.position.character for end in units)
        return Navigator(source, self.unsaved()), source.line_starts[number - 1] + column

    def range(self, span: Span) -> lsp.Range:
        def position(offset: int) -> lsp.Position:
            line, column = span.source.locate(offset)
            before = span.source.line(line)[: column - 1]
            return lsp.Position(line - 1, self.workspace.position_codec.client_num_units(before))

        return lsp.Range(position(span.start), position(span.end))

    def location(self, span: Span) -> lsp.Location:
        path = Path(span.source.path).resolve()
        opened = (each.uri for each in self.workspace.text_documents.values() if Path(each.path).resolve() == path)
        return lsp.Location(next(opened, path.as_uri()), self.range(span))

    async def publish(self) -> None:
        """For every open document, since one may import another. Gives up as soon as there is a newer edit."""
        self.edits += 1
        edits = self.edits
        await asyncio.sleep(QUIET_SECONDS)
        for document in list(self.workspace.text_documents.values()):
            if edits != self.edits:
                return
            found = list(self._diagnostics(self.source(document.uri)))
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(document.uri, found, document.version))
            await asyncio.sleep(0)

    def _diagnostics(self, source: Source) -> Iterator[lsp.Diagnostic]:
        """The first error of each imported file is shown at the import that leads to it."""
        unsaved = self.unsaved()
        elsewhere: dict[str, Diagnostic] = {}
        for found in lint([source], unsaved):
            if found.span.source is source:
                yield self._diagnostic(found)
            else:
                elsewhere.setdefault(found.span.source.path, found)
        for found in elsewhere.values():
            span = Navigator(source, unsaved).import_of(found.span.source)
            yield self._diagnostic(Diagnostic(span, f"{found.span.citation}: {found.message}"))

    def _diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        severity = SEVERITIES[found.severity]
        return lsp.Diagnostic(self.range(found.span), found.message, severity, found.code or None, source="graphlaw")


async def _changed(server: Server, _: object) -> None:
    await server.publish()


async def _closed(server: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))
    await server.publish()


def _hover(server: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    navigator, offset = server.navigate(params)
    text = navigator.hover(offset)
    return lsp.Hover(_markdown(text)) if text else None


def _definition(server: Server, params: lsp.DefinitionParams) -> list[lsp.Location]:
    navigator, offset = server.navigate(params)
    return [server.location(span) for span in navigator.definitions(offset)]


def _completion(server: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    navigator, offset = server.navigate(params)
    start, suggestions = navigator.completions(offset)
    typed = server.range(Span(server.source(params.text_document.uri), start, offset))
    return [_item(each, typed) for each in suggestions]


def _item(suggestion: Suggestion, typed: lsp.Range) -> lsp.CompletionItem:
    text, kind, declared = suggestion
    return lsp.CompletionItem(
        text,
        kind=KINDS[kind],
        detail=signature(declared) if declared else None,
        documentation=_markdown(description(declared)) if declared else None,
        text_edit=lsp.TextEdit(typed, text),
    )


def _formatting(server: Server, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    source = server.source(params.text_document.uri)
    try:
        text = format_rules(source)
    except RuleError:
        return None
    if text == source.text:
        return []
    line_end = "\r\n" if "\r\n" in server.workspace.get_text_document(params.text_document.uri).source else "\n"
    return [lsp.TextEdit(server.range(Span(source, 0, len(source.text))), text.replace("\n", line_end))]


def _markdown(text: str) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
