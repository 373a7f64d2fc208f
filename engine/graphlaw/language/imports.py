"""Finds and reads a rule file and all that it imports."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language import syntax as s
from graphlaw.language.parser import parse
from graphlaw.language.released import Released, is_released, released_by
from graphlaw.language.shipped import RULES, is_shipped
from graphlaw.language.source import Diagnostics, Source

MAX_IMPORT_DEPTH = 100
Resolve = Callable[[Path], Path]


@dataclass
class Files:
    files: list[s.File] = field(default_factory=list)
    """Each after those that it imports."""
    imported: dict[Source, set[Source]] = field(default_factory=dict)
    """What each file imports, directly or not."""
    looked_for: list[Path] = field(default_factory=list)
    """Files that would have been imported in place of a shipped one, had they existed."""
    entered: set[Source] = field(default_factory=set)
    """The roots, and what users' files import directly."""

    def statements(self) -> Iterator[s.Statement]:
        return (statement for file in self.files for statement in file.statements)

    def overrides(self, later: s.Statement, earlier: s.Statement) -> bool:
        return earlier.span.source in self.imported[later.span.source]

    @cached_property
    def released(self) -> Released:
        """What the same imports gave at the last release. A newer file counts as those that it imports."""
        newer = (source for source in self.entered if source.is_shipped and not is_released(source))
        sources = self.entered.union(*(self.imported[source] for source in newer))
        return released_by({source.name for source in sources if is_released(source)})


def statements(file: s.File) -> Iterator[s.Statement]:
    """Those inside phases too."""
    for statement in file.statements:
        yield statement
        for phase in statement.phases if isinstance(statement, s.Pass) else ():
            yield from (phase, *phase.statements)


def read_files(roots: Sequence[Source], diagnostics: Diagnostics, unsaved: Mapping[Path, str]) -> Files:
    """Each root counts as importing the ones before it. `unsaved` has an editor's text, by resolved path."""
    result = Files()
    read: dict[Path, Source] = {}
    resolved = cache(Path.resolve)

    def visit(source: Source, inherited: set[Source], depth: int) -> None:
        file = parse(source)
        here = Path(source.path)
        read[resolved(here)] = file.source
        imported = result.imported[file.source] = set(inherited)
        diagnostics.unreadable |= file.unreadable
        diagnostics.missing_import |= not file.unreadable.isdisjoint(("import", "include"))
        for error in file.errors:
            diagnostics.error(error.span, error.message)
        for statement in file.statements:
            if not isinstance(statement, s.Import):
                continue
            try:
                path = find_import(str(statement.path.value), here, result.looked_for, resolved)
                if depth == MAX_IMPORT_DEPTH:
                    raise GraphlawError(f"imports are nested more than {MAX_IMPORT_DEPTH} deep")
                if (key := resolved(path)) not in read:
                    visit(Source(str(path), unsaved[key]) if key in unsaved else Source.read(path), set(), depth + 1)
                imported |= {read[key], *result.imported[read[key]]} - {file.source}
                if not source.is_shipped:
                    result.entered.add(read[key])
            except GraphlawError as error:
                diagnostics.missing_import = True
                diagnostics.error(statement.path.span, str(error))
        result.files.append(file)

    for root in roots:
        if Path(root.path).resolve() not in read:
            visit(root, set(result.imported), 0)
        result.entered.add(read[Path(root.path).resolve()])
    return result


def _plainly(path: Path) -> Path:
    """However a shipped file is reached, it has one path, and so is parsed and lowered once."""
    return RULES / path.resolve().relative_to(RULES.resolve()) if ".." in path.parts and is_shipped(path) else path


def find_import(name: str, importer: Path, looked_for: list[Path], resolved: Resolve = Path.resolve) -> Path:
    """A file never means itself, so a user's own safe.dl can import the shipped one."""
    try:
        for candidate in (importer.parent / name, RULES / name):
            if not candidate.is_file():
                looked_for.append(candidate)
            elif resolved(candidate) != resolved(importer):
                return _plainly(candidate)
    except (OSError, ValueError) as error:
        raise GraphlawError(f"{name!r} cannot name a file") from error
    if importer.name == name:
        raise GraphlawError("a file cannot import itself")
    known = [path.name for path in importer.parent.glob("*.dl") if path != importer]
    known += [path.relative_to(RULES).as_posix() for path in RULES.rglob("*.dl")]
    raise GraphlawError(f"there is no '{name}' beside this file or among the shipped rules{did_you_mean(name, known)}")
