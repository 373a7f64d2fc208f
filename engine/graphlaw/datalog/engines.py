"""The back ends, by name."""

from graphlaw.datalog.database import Database
from graphlaw.datalog.numpy_backend import NumpyDatabase
from graphlaw.errors import GraphlawError, did_you_mean

ENGINES = ("numpy", "pydatalog")


def database_class(engine: str) -> type[Database]:
    if engine not in ENGINES:
        raise GraphlawError(f"the engine is {' or '.join(ENGINES)}, not '{engine}'{did_you_mean(engine, ENGINES)}")
    if engine == "numpy":
        return NumpyDatabase
    from graphlaw.datalog.pydatalog_backend import PyDatalogDatabase

    return PyDatalogDatabase
