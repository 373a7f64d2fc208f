"""Drives `graphlaw lsp` with pygls's client, over standard input and output."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

lsp = pytest.importorskip("lsprotocol.types", reason="the extra 'lsp' is not installed")
LanguageClient = pytest.importorskip("pygls.lsp.client", reason="the extra 'lsp' is not installed").LanguageClient

LIBRARY = "/// A library.\n\n.enum Side = Left | Right\n\n/// x is on that side.\n.decl side(x: symbol, s: Side)\n"
TOP = '.import "库 lib.dl"\r\n.output side\r\nside("😀\u2028", Left). side(side, Right) :- side(side, Left).\r\n'
PATIENCE = 40


class Editor:
    def __init__(self):
        self.client = LanguageClient("test", "1")
        self.published = asyncio.Queue()
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        self.versions = {}

    def write(self, path, text):
        uri = path.as_uri()
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        if version == 1:
            item = lsp.TextDocumentItem(uri, "graphlaw", version, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            document = lsp.VersionedTextDocumentIdentifier(version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self, path):
        while True:
            params = await self.published.get()
            if (params.uri, params.version) == (path.as_uri(), self.versions[path.as_uri()]):
                return [(str(each.range), each.severity, each.message) for each in params.diagnostics]

    async def ask(self, request, path, line, character):
        place = lsp.TextDocumentIdentifier(path.as_uri()), lsp.Position(line, character)
        params = getattr(lsp, f"{request.title()}Params")(*place)
        return await getattr(self.client, f"text_document_{request}_async")(params)

    async def completions(self, path, text):
        self.write(path, f'.import "库 lib.dl"\n{text}')
        return {item.label: item for item in await self.ask("completion", path, 1, len(text))}

    async def formatting(self, path):
        params = lsp.DocumentFormattingParams(lsp.TextDocumentIdentifier(path.as_uri()), lsp.FormattingOptions(4, True))
        return await self.client.text_document_formatting_async(params)


async def navigates(editor, top, library):
    editor.write(top, TOP)
    assert await editor.diagnostics(top) == []
    hover = await editor.ask("hover", top, 2, 19)
    assert hover.contents.value == "```\n.decl side(x: symbol, s: Side)\n```\nx is on that side.\n\n`库 lib.dl:6`"
    assert await editor.ask("hover", top, 2, 25) is None, "a variable is not the relation of its name"
    assert (await editor.ask("hover", top, 0, 10)).contents.value == "A library."
    for (line, character), target in {(1, 9): "5:6-5:10", (2, 12): "2:13-2:17", (0, 10): "0:0-0:0"}.items():
        (location,) = await editor.ask("definition", top, line, character)
        assert (location.uri, str(location.range)) == (library.as_uri(), target)


async def reports_on_unsaved_text(editor, top, library):
    error, warning = lsp.DiagnosticSeverity.Error, lsp.DiagnosticSeverity.Warning
    editor.write(top, TOP.replace("Left).", "Lfet).", 1))
    assert await editor.diagnostics(top) == [
        ("2:12-2:16", error, "'Lfet' is not a member of Side; did you mean 'Left'?")
    ]
    editor.write(top, TOP + 'side("a", Left) :- side(x, _).')
    assert await editor.diagnostics(top) == [
        ("3:24-3:25", warning, "'x' occurs only once; if that is meant, write _ or _x")
    ]
    editor.write(library, LIBRARY + "side(1, Left).")
    assert await editor.diagnostics(top) == [("0:0-0:18", error, "库 lib.dl:7: expected symbol, but 1 is number")]


async def completes_broken_text(editor, top):
    items = await editor.completions(top, "side(x, Left) :- si")
    assert {"side", "Right", "strlen"} <= items.keys()
    assert (items["side"].detail, str(items["side"].text_edit.range)) == (".decl side(x: symbol, s: Side)", "1:17-1:19")
    assert (await editor.completions(top, ".decl a(x: ")).keys() == {"number", "symbol", "Side"}
    assert str((await editor.completions(top, ".de"))[".decide"].text_edit.range) == "1:0-1:3"
    assert {"库 lib.dl", "facts.dl"} <= (await editor.completions(top, '.import "')).keys()
    assert await editor.completions(top, "// si") == {}


async def formats(editor, top):
    editor.write(top, 'a( 1 ).\r\na("😀").')
    (edit,) = await editor.formatting(top)
    assert (str(edit.range), edit.new_text) == ("0:0-1:8", 'a(1).\r\na("😀").\r\n')
    editor.write(top, "a( 1")
    assert await editor.formatting(top) is None


def test_an_editing_session(tmp_path):
    top, library = tmp_path / "never saved.dl", tmp_path / "库 lib.dl"
    library.write_text(LIBRARY, encoding="utf-8")

    async def session():
        editor = Editor()
        await editor.client.start_io(sys.executable, "-m", "graphlaw", "lsp", "--stdio")
        try:
            async with asyncio.timeout(PATIENCE):
                await editor.client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
                editor.client.initialized(lsp.InitializedParams())
                await navigates(editor, top, library)
                await reports_on_unsaved_text(editor, top, library)
                await completes_broken_text(editor, top)
                await formats(editor, top)
                await editor.client.shutdown_async(None)
        finally:
            editor.client.exit(None)
            await editor.client.stop()

    # Playwright leaves an event loop running in the main thread, if the report's tests came first.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, session()).result()


def test_without_pygls_the_extra_is_named(graphlaw, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    result = graphlaw("lsp")
    assert (result.exit_code, "graphlaw[lsp]" in result.stderr) == (2, True)
