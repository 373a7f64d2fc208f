"""Relations as a folder of Soufflé fact files, with their declarations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from graphlaw.analysis.export import Rows
from graphlaw.errors import GraphlawError
from graphlaw.files import replacing
from graphlaw.language.program import Column, Relation

SCHEMA = "schema.dl"

# Soufflé's format has no way to hold a tab or a line end.
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_KEYWORDS = frozenset(
    """as autoinc band bnot bor brie bshl bshr bshru btree btree_delete bxor cat contains count eqrel false fold inline
    input land lnot lor lxor magic match max mean min nil no_inline no_magic ord output overridable printsize range
    stateful strlen substr sum to_float to_number to_string to_unsigned true""".split()  # noqa: SIM905
)


def write_souffle(folder: Path, relations: Iterable[tuple[Relation, Rows]]) -> None:
    """No file is replaced until all are written. Other files in the folder stay."""
    is_new = not folder.exists()
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise GraphlawError(f"{folder}: cannot make the folder: {error.strerror}") from error
    try:
        _write_files(folder, relations)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _write_files(folder: Path, relations: Iterable[tuple[Relation, Rows]]) -> None:
    with ExitStack() as drafts:

        def write(name: str, lines: Iterable[str]) -> None:
            draft = drafts.enter_context(replacing(folder / name))
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.writelines(f"{line}\n" for line in lines)

        written = []
        for relation, rows in relations:
            lines = ("\t".join([str(value).translate(_ESCAPES) for value in row]) if row else "()" for row in rows)
            write(f"{relation.name}.facts", lines)
            written.append(relation)
        write(SCHEMA, _schema(written))


def _schema(relations: Sequence[Relation]) -> Iterator[str]:
    opaque = {column.type.base for relation in relations for column in relation.columns if column.type.is_opaque}
    yield from (f".type {name} <: symbol" for name in sorted(opaque))
    for relation in relations:
        name = _identifier(relation.name)
        yield ""
        yield from (f"/// {line}" for line in relation.doc.splitlines())
        yield f".decl {name}({', '.join(map(_column, relation.columns))})"
        yield f".input {name}" + ("" if name == relation.name else f'(filename="{relation.name}.facts")')


def _column(column: Column) -> str:
    return f"{_identifier(column.name)}: {column.type.base}"


def _identifier(name: str) -> str:
    return f"{name}_" if name in _KEYWORDS else name
