"""What programs and rule files can rely on, as plain values. tests/released/surface.json holds it for the releases.

    PYTHONPATH=tests python -m support.surface > tests/released/surface.json

Record it again only at a release, and check that the change to the file removes nothing.
"""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import main
from graphlaw.language.cache import load_policy
from graphlaw.language.shipped import RULES

EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples" / "training.graph")
JSON_COMMANDS = {
    "check": ["check", EXAMPLE],
    "check of several": ["check", EXAMPLE, str(Path(EXAMPLE).with_name("absent.graph"))],
    "diff": ["diff", EXAMPLE, "--policy", "safe", "--policy", "ge2020"],
    "info": ["info", EXAMPLE],
    "lint": ["lint", "{folder}/wrong.dl"],
    "optimize": ["optimize", EXAMPLE, "--dry-run", "--verify"],
    "policies": ["policies"],
    "query": ["query", EXAMPLE, "copies"],
    "test": ["test", str(RULES / "tests" / "actions.dl")],
    "verify": ["verify", EXAMPLE, EXAMPLE],
    "why": ["why", EXAMPLE, 'is_a("gradients", AllReduce)'],
}


def parameters(function):
    """Each as its name, after `*` if it cannot be given by place, and before its default if it has one."""
    return [
        "*" * (each.kind is each.KEYWORD_ONLY)
        + each.name
        + ("" if each.default is each.empty else f"={each.default!r}")
        for each in inspect.signature(function).parameters.values()
    ]


def attributes(kind):
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return sorted({name for name in (*fields, *dir(kind)) if not name.startswith("_")} - {*dir(Exception), *dir(())})


def flags(name):
    """Each spelling of an option, and each of its choices."""
    command = main.get_command(click.Context(main), name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    return sorted(
        f"{flag} {choice}".strip()
        for each in options
        for flag in (*each.opts, *each.secondary_opts)
        for choice in getattr(each.type, "choices", [""])
    )


def json_keys(case):
    """The paths to all values in what that command prints, down to a row's own columns."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wrong.dl").write_text("absent(1).\n")
        arguments = [each.replace("{folder}", folder) for each in JSON_COMMANDS[case]]
        printed = CliRunner().invoke(main, [*arguments, "--format", "json"]).stdout
    return sorted(set(_paths(json.loads(printed), "")))


def _paths(value, path):
    yield path
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{path}[]")
    elif isinstance(value, dict) and path.count(".") < 3:
        for key, item in value.items():
            yield from _paths(item, f"{path}.{key}")


def declaration(relation):
    return f"{relation.role} {', '.join(f'{column.name}: {column.type.name}' for column in relation.columns)}".strip()


def rule_file(path):
    policy = load_policy(path)
    relations = [each for name, each in policy.scope.relations.items() if name.isidentifier()]
    own = [each for each in relations if each.span.source.name == policy.roots[0].name]
    return {
        "imports": sorted(source.name for source in policy.sources),
        "declares": {each.name: declaration(each) for each in own},
        "members": {
            column.type.name: sorted(column.type.members)
            for each in own
            for column in each.columns
            if column.type.members
        },
        "phases": [f"{name}.{phase.name}" for name, each in policy.passes.items() for phase in each.phases],
    }


def record():
    public = {name: getattr(graphlaw, name) for name in graphlaw.__all__}
    files = (path for path in sorted(RULES.rglob("*.dl")) if "tests" not in path.relative_to(RULES).parts)
    return {
        "functions": {name: parameters(each) for name, each in public.items() if inspect.isfunction(each)},
        "classes": {name: attributes(each) for name, each in public.items() if inspect.isclass(each)},
        "commands": {name: flags(name) for name in main.list_commands(click.Context(main))},
        "json": {case: json_keys(case) for case in JSON_COMMANDS},
        "rules": {path.relative_to(RULES).as_posix(): rule_file(path) for path in files},
    }


if __name__ == "__main__":
    print(json.dumps(record(), indent=1))
