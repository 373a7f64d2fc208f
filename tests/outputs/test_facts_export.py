import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pyDatalog import pyDatalog

from graphlaw import load, loads, query, to_pydatalog
from support.graphs import BRANCHING
from support.outputs import AWKWARD, AWKWARD_NAMES, CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph

RUNAWAY = '.import "facts.dl"\n.decl zeno(i: number)\nzeno(0).\nzeno(i + 1) :- zeno(i).'


def select(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def on_a_new_thread(function):
    """pyDatalog has a session for each thread."""
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function).result()


def test_sqlite_holds_base_and_derived_relations_as_queries_give_them(tmp_path):
    path, database = write_graph(tmp_path / "g.txt", BRANCHING), tmp_path / "g.db"
    assert graphlaw("facts", path, "-o", database).exit_code == 0
    for relation, columns in (("edge", "src, out, dst, slot"), ("input_rw", "*"), ("effect", "n, slot, effect")):
        variables = "n, slot, type" if columns == "*" else columns
        expected = [tuple(row.values()) for row in query(load(path), f"{relation}({variables})")]
        assert select(database, f"SELECT {columns} FROM {relation}") == expected != []


def test_no_two_nodes_are_spelt_alike(tmp_path):
    path = write_graph(tmp_path / "g.txt", BRANCHING + '"then::a" = Data()')
    graphlaw("facts", path, "-o", tmp_path / "g.db", "--relation", "name")
    assert select(tmp_path / "g.db", "SELECT name FROM sqlite_master") == [("name",)]
    rows = dict(select(tmp_path / "g.db", "SELECT n, name FROM name"))
    assert len(rows) == len(load(path).nodes)
    assert {rows["then::a"], rows["then::a#"]} == {"a", "then::a"}


def test_sqlite_holds_awkward_names_exactly(tmp_path):
    graphlaw("facts", write_graph(tmp_path / "g.txt", AWKWARD), "-o", tmp_path / "g.db", "--relation", "node")
    assert {name for (name,) in select(tmp_path / "g.db", "SELECT n FROM node WHERE type = 'Variable'")} == {
        *AWKWARD_NAMES
    }


@pytest.mark.parametrize("name", ["g.db", "folder"])
def test_an_attribute_that_is_not_utf8_is_exported(tmp_path, name):
    path = tmp_path / "g.txt"
    path.write_text(r'graph { op { name: "x" type: "Data" attr { key: "k" value { s: "\377a" } } } }')
    exported = graphlaw_json("facts", path, "-o", tmp_path / name, "--relation", "attr_str")
    assert exported == [{"relation": "attr_str", "rows": 1}]


def test_run_reads_every_row_of_the_fact_files(tmp_path):
    path, folder = write_graph(tmp_path / "g.txt", AWKWARD + BRANCHING), tmp_path / "facts"
    sizes = {each["relation"]: each["rows"] for each in graphlaw_json("facts", path, "-o", folder)}
    names = {name: f"{name}_" if name in ("input", "output") else name for name in sizes}
    (folder / "count.dl").write_text(
        '.import "schema.dl"\n' + "".join(f".printsize {each}\n" for each in names.values())
    )
    result = graphlaw("run", folder / "count.dl", "-F", folder, "-D", tmp_path / "out")
    read = dict(line.split("\t") for line in result.stdout.splitlines())
    assert {name: int(read[names[name]]) for name in sizes} == sizes
    assert "two\\nlines\\r\\nthree\tVariable\n" in (folder / "node.facts").read_text()


@pytest.mark.parametrize("name", ["g.db", "folder"])
def test_a_failed_export_changes_nothing(tmp_path, name):
    def contents():
        return {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")}

    (tmp_path / "runaway.dl").write_text(RUNAWAY)
    first, second = write_graph(tmp_path / "a.txt", CLEAN), write_graph(tmp_path / "b.txt", CONFLICT)
    for _ in ("where nothing is", "over an earlier export"):
        before = contents()
        result = graphlaw(
            "facts", second, "-o", tmp_path / name, "--policy", tmp_path / "runaway.dl", "--max-rounds", 9
        )
        assert (result.exit_code, contents()) == (2, before)
        assert graphlaw("facts", first, "-o", tmp_path / name, "--relation", "node").exit_code == 0


@pytest.mark.parametrize(("name", "message"), [("edg", "did you mean 'edge'"), ("precedes", "no rows of its own")])
def test_a_relation_that_cannot_be_exported_is_refused(tmp_path, name, message):
    result = graphlaw("facts", write_graph(tmp_path / "g.txt", CLEAN), "-o", tmp_path / "g.db", "--relation", name)
    assert result.exit_code == 2
    assert message in result.stderr


def test_pydatalog_answers_in_line_queries_on_base_and_derived_facts():
    def session():
        facts = to_pydatalog(loads(CONFLICT))
        src, dst, slot = (pyDatalog.Variable() for _ in range(3))
        joined = facts.edge(src, 0, dst, slot) & facts.effect(dst, slot, "Clobbers")
        return list(joined), list(facts.control(src, dst)), list(facts.input("flat", slot))

    assert on_a_new_thread(session) == ([("flat", "total", 0)], [], [(0,)])


def test_a_second_graph_replaces_the_facts_and_keeps_the_rules():
    def session():
        to_pydatalog(loads(CONFLICT), relations=["node"])
        pyDatalog.load("weight(X) <= node(X, 'Variable')")
        to_pydatalog(loads(AWKWARD), relations=["node"])
        return {name for (name,) in pyDatalog.ask("weight(X)").answers}

    assert on_a_new_thread(session) == set(AWKWARD_NAMES)
