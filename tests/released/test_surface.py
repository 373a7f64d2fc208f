"""Whatever a release offered is still there. Anything may be added."""

import json
from pathlib import Path

import pytest

import graphlaw
from graphlaw.language.cache import load_policy
from support import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())
# Fields that docs/api.md never listed.
INTERNAL = {
    "Graph": set(RELEASED["classes"]["Graph"]),
    "Result": {"analysis", "stages"},
    "Action": {"row", "numbers", "stage"},
}


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_a_function_takes_what_it_took(name):
    was, now = RELEASED["functions"][name], surface.parameters(getattr(graphlaw, name))
    by_place = [each for each in was if not each.startswith("*")]
    assert now[: len(by_place)] == by_place
    assert {each.lstrip("*") for each in was} <= {each.lstrip("*") for each in now}
    assert all("=" in each for each in set(now) - set(was))


@pytest.mark.parametrize("name", RELEASED["classes"])
def test_a_class_has_its_attributes(name):
    assert set(RELEASED["classes"][name]) - INTERNAL.get(name, set()) <= set(
        surface.attributes(getattr(graphlaw, name))
    )


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_has_its_flags(name):
    assert set(RELEASED["commands"][name]) <= set(surface.flags(name))


@pytest.mark.parametrize("case", RELEASED["json"])
def test_json_has_its_keys(case):
    assert set(RELEASED["json"][case]) <= set(surface.json_keys(case))


@pytest.mark.parametrize("path", RELEASED["rules"])
def test_an_import_gives_every_name_with_its_columns(path, tmp_path):
    files = [RELEASED["rules"][each] for each in RELEASED["rules"][path]["imports"]]
    declared = {name: text for each in files for name, text in each["declares"].items()}
    user = tmp_path / "user.dl"
    user.write_text("\n".join([f'.import "{path}"', ".decl probe()", *map(use, declared, declared.values())]))
    policy = load_policy(user)
    relations = policy.scope.relations
    assert {name: columns(surface.declaration(relations[name])) for name in declared} == {
        name: columns(text) for name, text in declared.items()
    }
    types = {column.type.name: column.type for each in relations.values() for column in each.columns}
    for name, members in (item for each in files for item in each["members"].items()):
        assert set(members) <= set(types[name].members)
    phases = [f"{name}.{phase.name}" for name, each in policy.passes.items() for phase in each.phases]
    assert [each for each in phases if each in RELEASED["rules"][path]["phases"]] == RELEASED["rules"][path]["phases"]


def columns(declaration):
    """A relation that an algorithm computed may become a plain one, and the other way round."""
    role, _, rest = declaration.partition(" ")
    return role.replace("computed", "relation"), rest


def use(name, declaration):
    """A deprecated name is there only for a file that mentions it."""
    role, listed = columns(declaration)
    if role != "constructor":
        return f"probe() :- {name}({', '.join('_' * listed.count(':'))})." if role in ("relation", "table") else ""
    typed = listed.rpartition(", ")[0]
    names = ", ".join(each.partition(":")[0] for each in typed.split(", "))
    return f".decl for_{name}({typed})\nprobe() :- for_{name}({names}), _ = {name}({names})."
