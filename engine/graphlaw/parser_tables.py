"""Builds an LALR parser, from cached tables if they are intact. Lark's own cache does not notice damage."""

import pickle
import sys
from io import BytesIO
from typing import Any

import lark

from graphlaw.caches import recall, store


def cached_parser(name: str, grammar: str, **options: Any) -> lark.Lark:
    entry, version = f"{name}.tables", pickle.dumps((sys.version, lark.__version__, grammar, options))
    if tables := recall(entry, version):
        return lark.Lark.load(BytesIO(tables))
    parser, saved = lark.Lark(grammar, parser="lalr", **options), BytesIO()
    parser.save(saved)
    store(entry, pickle.dumps(_sharing(pickle.loads(saved.getvalue()), {})), version)
    return parser


def _sharing(saved: object, known: dict[str, object]) -> object:
    """Lark saves each cell of its table as a tuple of its own, though most are equal."""
    if type(saved) is dict:
        return {key: _sharing(value, known) for key, value in saved.items()}
    return known.setdefault(repr(saved), saved) if type(saved) is tuple else saved
