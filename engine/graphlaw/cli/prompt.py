"""Line editing, history and completion on a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from graphlaw.cli.dialogue import COMMANDS
from graphlaw.cli.entries import is_finished
from graphlaw.explain.phrases import quoted
from graphlaw.language.program import Role
from graphlaw.language.shipped import audits
from graphlaw.tooling.growing_policy import GrowingPolicy

PROMPT, CONTINUATION = "graphlaw> ", "     ...> "
MAX_OFFERS = 200
OPEN_STRING = re.compile(r'(?:[^"]|"(?:[^"\\]|\\.)*+")*+("(?:[^"\\]|\\.)*+)')


def typed_entries(rules: GrowingPolicy) -> Iterator[str]:
    """An entry of several lines is edited, and remembered, as one."""
    keys = KeyBindings()
    keys.add("enter")(_enter)
    session: PromptSession[str] = PromptSession(
        PROMPT,
        multiline=True,
        prompt_continuation=CONTINUATION,
        history=_history(),
        completer=Words(rules),
        complete_while_typing=False,
        key_bindings=keys,
    )
    while True:
        try:
            yield session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


class Words(Completer):
    """Offers node names and op types in a string, and otherwise relations, enum members and commands."""

    def __init__(self, rules: GrowingPolicy) -> None:
        self._rules = rules

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        if string := OPEN_STRING.fullmatch(before):
            start, offers = string[1], self._strings(is_closed=document.current_char == '"')
        else:
            is_first = re.fullmatch(r"\s*([\w-]*)", before)
            start = is_first[1] if is_first else re.split(r"\W", before)[-1]
            offers = self._words(is_first=bool(is_first))
        fitting = ((text, kind) for text, kind in offers if text.startswith(start) and text.isprintable())
        return [
            Completion(text, -len(start), display_meta=kind) for text, kind in sorted(set(islice(fitting, MAX_OFFERS)))
        ]

    def _strings(self, *, is_closed: bool) -> Iterator[tuple[str, str]]:
        graph, label = self._rules.analysis.graph, self._rules.analysis.world.label
        nodes = ((label(node), "node") for node in graph.nodes.tolist())
        for text, kind in chain(((each, "op type") for each in set(graph.types)), nodes):
            yield quoted(text)[: -1 if is_closed else None], kind

    def _words(self, *, is_first: bool) -> Iterator[tuple[str, str]]:
        scope = self._rules.analysis.policy.scope
        if is_first:
            yield from ((name, "command") for name in COMMANDS)
            yield from ((name, "audit") for name in audits())
        for relation in scope.relations.values():
            if relation.role is not Role.INTERNAL:
                yield relation.name, f"({', '.join(column.name for column in relation.columns)})"
        yield from ((member, "") for member in scope.types.members)


def _enter(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif is_finished(buffer.text):
        buffer.validate_and_handle()
    else:
        buffer.newline()


def _history() -> History:
    try:
        path = user_state_path("graphlaw", ensure_exists=True) / "history"
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
