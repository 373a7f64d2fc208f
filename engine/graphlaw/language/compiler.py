"""The stages from rule text to a policy: read, declare, lower and check, stratify."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.additions import keep_only_additions
from graphlaw.language.declarations import declare
from graphlaw.language.deprecated import add_deprecated, on_demand, warn_of_changes
from graphlaw.language.hiding import hide_shipped_names, name_for_host
from graphlaw.language.imports import read_files
from graphlaw.language.inference import Inference
from graphlaw.language.lowering import Lowering
from graphlaw.language.new_passes import keep_passes_apart, tell_of_changed_passes
from graphlaw.language.offers import mark_offers
from graphlaw.language.parameter_declarations import declare_parameters
from graphlaw.language.parser import parse, parse_query
from graphlaw.language.passes import Outline, outline_passes, phase_statements
from graphlaw.language.pasted import with_quotes
from graphlaw.language.policy import Directive, Pass, Phase, Policy, Query
from graphlaw.language.rules import Logic, RuleCompiler
from graphlaw.language.safety import check_safety
from graphlaw.language.scope import Scope
from graphlaw.language.shipped import JUDGE
from graphlaw.language.source import Diagnostics, RuleError, Source
from graphlaw.language.strata import stratify
from graphlaw.language.vetoes import answered, by_relation


def compile_policy(roots: Sequence[Source]) -> Policy:
    """Each root counts as importing the ones before it. Raises RuleError with every error."""
    diagnostics = Diagnostics()
    policy = examine(roots, diagnostics, {})
    diagnostics.raise_errors()
    return policy


def examine(roots: Sequence[Source], diagnostics: Diagnostics, unsaved: Mapping[Path, str]) -> Policy:
    """Compiles as far as it can. If it reports an error, the result is good for looking up names, but not to run."""
    files = read_files(roots, diagnostics, unsaved)
    add_deprecated(files, diagnostics, unsaved)
    tell_of_changed_passes(files)
    hidden = hide_shipped_names(files, diagnostics)
    keep_passes_apart(files, diagnostics)
    warn_of_changes(files, diagnostics)
    if Path(roots[-1].path) == JUDGE:
        keep_only_additions(files)
    statements = list(files.statements())
    declarations = [each for each in phase_statements(files) if isinstance(each, s.Declaration)]
    scope = declare([*statements, *declarations], diagnostics)
    declare_parameters(files, scope, diagnostics)
    mark_offers(files, scope, diagnostics)
    name_for_host(scope, hidden, files)

    compiler = RuleCompiler(files, scope, diagnostics)
    common = compiler.compile(statements)
    outlines = outline_passes(files, diagnostics)
    phases = {
        (name, phase): compiler.compile([each for block in blocks for each in block.statements], f"{name}.{phase}.")
        for name, outline in outlines.items()
        for phase, blocks in outline.phases.items()
    }
    compiler.warn_of_idle_overrides()

    program = stratify(scope.relations, common.with_vetoes(), diagnostics)
    passes = {name: _pass(name, outline, common, phases, scope, diagnostics) for name, outline in outlines.items()}
    directives = [
        Directive(name.text, statement.direction, dict(statement.options), name.span)
        for statement in statements
        if isinstance(statement, s.InputOutput)
        for name in statement.names
        if scope.relation(name, diagnostics)
    ]
    return Policy(
        doc=parse(roots[-1]).doc,
        roots=tuple(roots),
        sources=tuple(file.source for file in files.files),
        absent=tuple(map(str, files.looked_for)),
        scope=scope,
        program=program,
        passes=passes,
        inputs=tuple(each for each in directives if each.direction == "input"),
        outputs=tuple(each for each in directives if each.direction != "input"),
        warnings=tuple(found for found in diagnostics.sorted() if found.severity == "warning"),
        vetoes=tuple(common.vetoes),
        on_demand=frozenset(on_demand(files, scope)),
    )


def _pass(
    name: str,
    outline: Outline,
    common: Logic,
    logic: Mapping[tuple[str, str], Logic],
    scope: Scope,
    diagnostics: Diagnostics,
) -> Pass:
    phases = tuple(
        Phase(
            phase,
            _description(blocks),
            any(block.repeat for block in blocks),
            stratify(scope.relations, (common + logic[name, phase]).with_vetoes(), diagnostics),
        )
        for phase, blocks in outline.phases.items()
    )
    conditions = [block.when.text for block in outline.blocks if block.when and scope.relation(block.when, diagnostics)]
    return Pass(name, _description(outline.blocks), conditions[-1] if conditions else "", phases)


def _description(blocks: Sequence[s.Statement]) -> str:
    return next((block.doc for block in reversed(blocks) if block.doc), "")


def compile_query(text: str, policy: Policy) -> Query:
    """Compiles a rule body. Its columns are the variables of every alternative that do not start with `_`."""
    try:
        return compile_condition(parse_query(Source("<query>", text)), policy)
    except RuleError:
        with suppress(RuleError):
            return compile_condition(parse_query(Source("<query>", with_quotes(text, policy.scope))), policy)
        raise


def compile_condition(condition: s.Condition, policy: Policy) -> Query:
    diagnostics = Diagnostics()
    bodies = Lowering(policy.scope, diagnostics).query(condition)
    diagnostics.raise_errors()
    inference = Inference(policy.scope, diagnostics)
    for body in bodies:
        check_safety(body, (), (), diagnostics)
        inference.body(body)
    diagnostics.raise_errors()
    variables = [[variable for literal in body for variable in p.variables_of(literal)] for body in bodies]
    everywhere = set.intersection(*({variable.name for variable in each} for each in variables))
    names = dict.fromkeys(variable.name for variable in sorted(variables[0], key=lambda each: each.span.start))
    shown = (name for name in names if name in everywhere and "#" not in name and not name.startswith("_"))
    bodies = tuple(answered(body, by_relation(policy.vetoes)) for body in bodies)
    return Query(tuple(p.Column(name, inference.types[name]) for name in shown), bodies, condition.span)
