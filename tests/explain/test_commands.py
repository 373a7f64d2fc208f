"""why, why-not and diff, as a user runs them."""

import json

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import main

GRAPH = "w = Const(); sum = FusedSum(w); reduce = HcomAllReduce(w); out = NetOutput(sum, reduce)"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.graph").write_text(GRAPH)
    (tmp_path / "mine.dl").write_text('.import "safe.dl"\nscope_writer("FusedSum").\n.veto insert_copy("reduce", _).\n')
    return lambda *arguments, **options: CliRunner(**options).invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize("command", ["why", "why-not"])
def test_either_command_answers_whichever_way_it_is(run, command):
    held, absent = (run(command, "g.graph", f'input_rw("{n}", 0, ScopeWriteable)') for n in ("reduce", "sum"))
    assert held.exit_code == absent.exit_code == 0
    assert held.stdout.startswith('input_rw("reduce", 0, ScopeWriteable) holds  [')
    assert 'scope_writer("HcomAllReduce")' in held.stdout
    assert absent.stdout.startswith('input_rw("sum", 0, ScopeWriteable) does not hold\n')
    assert 'input_rw("sum", 0, ReadOnly)  (holds instead)' in absent.stdout
    assert 'scope_writer("FusedSum") fails' in absent.stdout


def test_json_and_the_library_give_the_tree_that_is_printed(run):
    fact = 'insert_copy("reduce", 0)'
    explanation = graphlaw.why_not(graphlaw.loads(GRAPH), fact, passes=["rw"], depth=2)
    arguments = ("why", "g.graph", fact, "--pass", "rw", "--depth", "2")
    assert run(*arguments).stdout == f"{explanation}\n"
    record = json.loads(run(*arguments, "--format", "json").stdout)
    [root], [reason] = record["reasons"], explanation.reasons
    assert record["holds"] and explanation.holds
    assert (root["text"], root["source"], root["phase"]) == (fact, reason.source, reason.phase)
    assert [child["text"] for child in root["children"]] == [child.text for child in reason.children]


@pytest.mark.parametrize("fact", ["", "(", 'node("summ", t)', "x = y", "node(n, t) :- edge(n)", "\x1b[2J"])
def test_a_broken_fact_is_refused(run, fact):
    done = run("why", "g.graph", fact)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "error" in done.stderr and "\x1b" not in done.stderr


def test_names_stay_text_in_any_encoding(run, tmp_path):
    (tmp_path / "odd.graph").write_text(r'"\u001b[2J重" = Data()', encoding="utf-8")
    done = run("why", "odd.graph", "op", charset="latin-1")
    assert done.stdout_bytes.decode().startswith(r'op("\x1b[2J重", "Data") holds')


def test_diff_traces_each_change_to_the_line_that_caused_it(run):
    record = json.loads(run("diff", "g.graph", "--policy", "safe", "--policy", "mine.dl", "--format", "json").stdout)
    changes = {change["subject"]: change for change in record["changes"]}
    port = changes['input_rw("sum", 0)']
    assert (port["kind"], port["a"], port["b"]) == ("input_rw", "ReadOnly", "ScopeWriteable")
    for change in (port, changes['insert_copy("sum", 0)']):
        [cause] = change["why"]["b"]["children"]
        assert (cause["text"], cause["source"]) == ('scope_writer("FusedSum")', "mine.dl:2")
        assert (change["why"]["a"]["text"], change["why"]["a"]["holds"]) == (cause["text"], False)
    vetoed = changes['insert_copy("reduce", 0)']
    assert vetoed["b"] is None and "mine.dl:3" in json.dumps(vetoed["why"]["b"])
    assert {change["kind"] for change in record["changes"]} == {"input_rw", "finding", "action"}


def test_diff_marks_what_comes_goes_and_changes(run):
    lines = run("diff", "g.graph", "--policy", "mine.dl", "--explain", "0").stdout.splitlines()
    assert lines[0] == '~ input_rw("sum", 0): ReadOnly -> ScopeWriteable'
    assert [line.partition(":")[0] for line in lines[-3:-1]] == [
        '- insert_copy("reduce", 0)',
        '+ insert_copy("sum", 0)',
    ]
    assert lines[-1].startswith("from safe to mine.dl: ")


def test_diff_sees_through_a_copy_of_the_same_rules(run, tmp_path):
    rules = '.import "ops.dl"\n.finding note seen(n: Node) "{n}"\nseen(n) :- op(n, type), scope_writer(type).\n'
    (tmp_path / "old.dl").write_text(rules)
    (tmp_path / "new.dl").write_text(f'scope_writer("FusedSum").\n{rules}')
    assert (
        '└─ scope_writer("FusedSum")  [new.dl:1]' in run("diff", "g.graph", "--policy=old.dl", "--policy=new.dl").stdout
    )


def test_a_policy_does_not_differ_from_itself(run):
    assert run("diff", "g.graph", "--policy", "safe", "--policy", "safe").stdout == "from safe to safe: 0 changes\n"
    assert run("diff", "g.graph").exit_code == 2


def test_diff_copes_with_policies_that_share_no_relation(run, tmp_path):
    (tmp_path / "bare.dl").write_text(".decl input_rw(text: symbol)")
    done = run("diff", "g.graph", "--policy", "bare.dl")
    assert '- insert_copy("reduce", 0)' in done.stdout and "this policy has no such relation or node" in done.stdout
