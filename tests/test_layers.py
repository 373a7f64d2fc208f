"""The layers of docs/architecture.md: which package may import which, and what Python may not know."""

import ast
import subprocess
import sys
import tomllib

import pytest

import graphlaw
from graphlaw.analysis.analysis import Analysis
from graphlaw.language.program import OneOf
from graphlaw.language.shipped import POLICIES
from support.shared import REPOSITORY

ENGINE = REPOSITORY / "engine" / "graphlaw"
EXAMPLE = REPOSITORY / "examples" / "training.graph"
TREES = {path.relative_to(ENGINE): ast.parse(path.read_text("utf-8")) for path in sorted(ENGINE.rglob("*.py"))}

PLUMBING = {"errors", "files", "packing", "caches", "digests", "interpreter", "parser_tables"}
"""Open to all."""
BELOW = {
    **dict.fromkeys(PLUMBING, ()),
    "language": (),
    "algorithms": (),
    "datalog": ("language", "algorithms"),
    "graph": ("algorithms",),
    "formats": ("graph",),
    "rewrite": ("graph",),
    "analysis": ("datalog", "rewrite"),
    "explain": ("analysis",),
    "batch": ("analysis", "formats"),
    "report": ("explain", "batch"),
    "tooling": ("explain", "formats"),
    "testing": ("report", "tooling"),
    "arguments": ("tooling",),
    "session": ("arguments", "batch"),
    "api": ("session", "report"),
    "torch": ("session",),
    "cli": ("api", "testing"),
    "__init__": ("api",),
    "__main__": ("cli",),
}
"""Each may import these, and what these may import."""


def layer(path):
    return path.parts[0].removesuffix(".py")


def allowed(name):
    return {name, *PLUMBING}.union(*map(allowed, BELOW[name]))


def imports(tree):
    """Each as a dotted name, wherever in the file it stands."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", sorted(set(map(layer, TREES))))
def test_a_layer_imports_only_those_below_it(name):
    used = [(str(path), each) for path, tree in TREES.items() if layer(path) == name for each in imports(tree)]
    own = [(path, each) for path, each in used if each.startswith("graphlaw.")]
    assert [(path, each) for path, each in own if each.split(".")[1] not in allowed(name)] == []


def test_the_commands_start_no_analysis_of_their_own():
    starters = {"Analysis", "Setup", "run_passes", "advance", "prepare", "verify"}
    used = [each for path, tree in TREES.items() if layer(path) == "cli" for each in imports(tree)]
    assert [each for each in used if each.rpartition(".")[2] in starters] == []


def test_the_distribution_has_every_package():
    listed = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {".".join(("graphlaw", *path.parent.parts)) for path in TREES}
    assert set(listed) == found | {"graphlaw.rules", "graphlaw.grammar"}


def nodes_outside(*layers):
    return [(str(path), node) for path, tree in TREES.items() if layer(path) not in layers for node in ast.walk(tree)]


def test_only_the_graph_and_the_formats_know_the_shell():
    def is_shell(node):
        return isinstance(node, ast.Attribute | ast.keyword) and "shell" in (
            vars(node).get("attr"),
            vars(node).get("arg"),
        )

    assert [(path, node.lineno) for path, node in nodes_outside("graph", "formats") if is_shell(node)] == []


def op_types():
    """Every string that the shipped policies list in a column named `type`."""
    analyses = [Analysis(graphlaw.loads("x = Data()"), policy) for policy in POLICIES]
    return {
        row[i]
        for analysis in analyses
        for name, relation in analysis.policy.program.relations.items()
        for i, column in enumerate(relation.columns)
        if (column.name, column.type.name) == ("type", "symbol")
        and any(
            not rule.body or isinstance(rule.body[0], OneOf) for rule in analysis.policy.program.rules.get(name, ())
        )
        for row in analysis.naming.rows(analysis.database.table(name), relation.columns)
    }


def test_python_outside_the_formats_names_no_operator_type():
    types = op_types()
    assert {"HcomAllReduce", "Identity", "NetOutput", "ApplyAdam"} <= types
    strings = [(path, node.value) for path, node in nodes_outside("formats") if isinstance(node, ast.Constant)]
    assert [(path, text) for path, text in strings if text in types] == []


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        (["--version"], {"graph", "language"}),
        (["info", EXAMPLE], {"analysis", "rewrite"}),
        (["check", EXAMPLE], {"rewrite", "explain", "tooling", "testing"}),
    ],
)
def test_a_command_loads_no_layer_that_it_does_not_use(arguments, idle):
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import graphlaw.__main__"
    printed = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True).stdout
    loaded = {name.split(".")[1] for name in printed.splitlines()[-1].split() if name.startswith("graphlaw.")}
    assert loaded & {"cli", *idle} == {"cli"}
