"""The back ends, by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError, did_you_mean

if TYPE_CHECKING:
    from graphlaw.datalog.database import Database

ENGINES = ("numpy", "pydatalog")


def database_class(engine: str) -> type[Database]:
    if engine not in ENGINES:
        raise GraphlawError(f"the engine is {' or '.join(ENGINES)}, not '{engine}'{did_you_mean(engine, ENGINES)}")
    if engine == "numpy":
        from graphlaw.datalog.numpy_backend import NumpyDatabase

        return NumpyDatabase
    from graphlaw.datalog.pydatalog_backend import PyDatalogDatabase

    return PyDatalogDatabase
