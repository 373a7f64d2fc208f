"""Runs rule text that needs no graph."""

from graphlaw.datalog.budget import Budget
from graphlaw.datalog.database import Settings
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.given import GivenFacts, encode
from graphlaw.datalog.symbols import Symbols
from graphlaw.language.compiler import compile_policy
from graphlaw.language.source import Source


def compiled(text):
    return compile_policy([Source("test.dl", text)])


def database(policy, engine="numpy", facts=None, budget=None, profile=None, params=None):
    symbols = Symbols()
    tables = {name: encode(policy.program.relations[name], rows, symbols) for name, rows in (facts or {}).items()}
    settings = Settings(budget or Budget(), profile, params or {})
    return database_class(engine)(policy.program, GivenFacts(tables, symbols), settings)


def rows_of(db, name):
    texts = db.world.symbols.texts
    are_text = [column.type.base == "symbol" for column in db.program.relations[name].columns]
    rows = [tuple(texts[v] if text else v for v, text in zip(row, are_text, strict=True)) for row in db.table(name)]
    assert len(rows) == len(set(rows))
    return set(rows)


def evaluate(text, name="out", **options):
    return rows_of(database(compiled(text), **options), name)
