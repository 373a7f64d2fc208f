"""What scripts and notebooks need: rule text, files of facts, sorted rows, results that pickle, and plain refusals."""

import gzip
import inspect
import json
import pickle
from pathlib import Path

import pytest

import graphlaw
from support.outputs import CONFLICT, graphlaw_json
from support.outputs import graphlaw as command
from support.shared import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "training.graph"
FUSED = "w = Variable(); fuse = MyFusedReduce(w); out = NetOutput(fuse)"
TEACHING = '.import "safe.dl" scope_writer("MyFusedReduce").'
PROFILED = """.import "safe.dl"
.decl micros(n: Node, time: number) .input micros
.finding warning slow(n: Node, time: number) "{n} takes {time} µs"
slow(n, time) :- micros(n, time), time > 50.
.decl spoils(n: Node) .input spoils
.decide effect(n, slot) { Clobbers if spoils(n). }
"""
SIZES = "\n".join(f"{name} = Data() -> uint8[{size}]" for name, size in zip("abcd", (9, 100, 20, 100), strict=True))


@pytest.fixture(scope="module")
def graph():
    return graphlaw.loads(CONFLICT)


def test_rule_text_is_a_policy(tmp_path):
    graph = graphlaw.loads(FUSED)
    assert graphlaw.check(graph) == []
    assert [each.nodes[0] for each in graphlaw.check(graph, TEACHING)] == ["fuse"]
    assert graphlaw.verify(graph, graph, TEACHING) != []
    assert graphlaw.verify(graph, graphlaw.optimize(graph, TEACHING).graph, TEACHING) == []
    graphlaw.save(graph, tmp_path / "fused.graph")
    assert command("check", tmp_path / "fused.graph", "--policy", TEACHING).exit_code == 1


def test_a_name_or_a_path_is_never_taken_for_rule_text(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path('mine ("new")').write_text('.import "graph.dl"')
    assert graphlaw.check(graph, 'mine ("new")') == []
    for missing in ("mine (2).dl", "saef", Path(TEACHING)):
        with pytest.raises(graphlaw.GraphlawError, match="there is no such policy or file"):
            graphlaw.check(graph, missing)
    with pytest.raises(graphlaw.GraphlawError, match="<policy>:2:1"):
        graphlaw.check(graph, '.import "graph.dl"\nabsent(1).')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("profile.json", '\ufeff{"micros": [["flat", 420], {"n": "w", "time": 6}]}'),
        ("micros.facts", "flat\t420\nw\t6\n"),
        ("micros.csv", '\ufeffn,time\r\n"flat",420\r\n\r\nw,6'),
        ("micros.csv", "rank, Time ,n\r1,420,flat\r"),
        ("micros.tsv.gz", "n\ttime\nflat\t420\n"),
    ],
)
def test_facts_come_from_files(graph, tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    assert graphlaw.query(graph, "slow(n, _)", PROFILED, facts=tmp_path / name) == [{"n": "flat"}]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("profile.json", '{"micros":\n [["flat" 420]]}', r"profile.json:2:11: "),
        ("profile.json", "[1]", "another shape"),
        ("profile.json", '{"micros": 4}', "a list of rows for 'micros'"),
        ("profile.json", '{"micros": [{"n": "w"}]}', r"as \[n, time\]"),
        ("micro.csv", "flat,420", "micro.csv: .*did you mean 'micros'"),
        ("micros.csv", "flat,420\nw,slow", "micros.csv:2: 'time' is a whole number"),
    ],
)
def test_a_bad_file_of_facts_is_refused(graph, tmp_path, name, content, complaint):
    (tmp_path / name).write_text(content)
    with pytest.raises(graphlaw.GraphlawError, match=complaint):
        graphlaw.query(graph, "slow(n, _)", PROFILED, facts=tmp_path / name)


def test_facts_reach_every_command_and_both_sides_of_a_rewrite(tmp_path):
    path, facts = tmp_path / "fused.graph", tmp_path / "facts.json"
    path.write_text(FUSED)
    facts.write_text(json.dumps({"micros": [["fuse", 99]], "spoils": [["fuse"]]}))
    given = ("--policy", PROFILED, "--facts", facts)
    assert [each["severity"] for each in graphlaw_json("check", path, *given)] == ["error", "warning"]
    assert graphlaw_json("verify", path, path, *given) != []
    assert graphlaw_json("why", path, 'slow("fuse", 99)', *given)["holds"]
    assert any("takes 99" in str(each) for each in graphlaw_json("diff", path, *given)["changes"])
    assert command("report", path, "-o", tmp_path / "page.dot", *given).exit_code == 0
    [file] = graphlaw.check_files(path, PROFILED, facts=facts)
    assert len(file.items) == 2


def test_a_file_of_questions_may_have_inputs(graph, tmp_path):
    (tmp_path / "hot.dl").write_text(".decl hot(n: Node) .input hot .output hot")
    assert graphlaw.query(graph, tmp_path / "hot.dl", facts={"hot": [("w",)]}) == [{"n": "w"}]


def test_options_come_from_flags_and_files(tmp_path):
    (tmp_path / "options.json").write_text('{"a": 1, "b": "old"}')
    rows = graphlaw_json("query", EXAMPLE, "option(k, v)", "--option", "b=x=y", "--options", tmp_path / "options.json")
    assert rows == [{"k": "a", "v": "1"}, {"k": "b", "v": "x=y"}]
    assert graphlaw.query_files(EXAMPLE, "option(k, v)", options={"a": 1})[0].items == rows[:1]
    assert "write KEY=VALUE" in command("check", EXAMPLE, "--option", "b").stderr
    (tmp_path / "options.json").write_text('{"a": [1]}')
    assert "options.json: the option 'a'" in command("check", EXAMPLE, "--options", tmp_path / "options.json").stderr


def test_rows_sort_by_value_and_are_cut_off(tmp_path):
    graph, question = graphlaw.loads(SIZES), "output_bytes(n, 0, bytes)"
    for sort, limit, names in [("bytes", None, "acbd"), ("-bytes", 3, "bdc"), (["-bytes", "-n"], 1, "d"), ((), 0, "")]:
        assert [row["n"] for row in graphlaw.query(graph, question, sort=sort, limit=limit)] == list(names)
    for wrong, complaint in [({"sort": "byte"}, "did you mean 'bytes'"), ({"limit": -1}, "a number of rows")]:
        with pytest.raises(graphlaw.GraphlawError, match=complaint):
            graphlaw.query(graph, question, **wrong)
    (tmp_path / "sizes.graph").write_text(SIZES)
    printed = command("query", tmp_path, question, "--sort", "-bytes", "--limit", 1).stdout.splitlines()
    assert (printed[1].split()[1:], printed[2]) == (["b", "100"], "(the first 1 of 4 rows)")


def test_a_query_can_be_asked_at_a_phase():
    graph = graphlaw.load(EXAMPLE)
    result = graphlaw.optimize(graph)
    [removal] = (each for each in result.actions if each.kind == "remove_copy")
    assert graphlaw_json("query", EXAMPLE, "remove_copy(n)", "--at", removal.phase) == [{"n": removal.nodes[0]}]
    assert graphlaw.query(graph, "copies", at="end") == graphlaw.query(result.graph, "copies")
    assert graphlaw.query(graph, "copies", at="end", passes=[]) == graphlaw.query(graph, "copies")
    with pytest.raises(graphlaw.GraphlawError, match="no phase 'ned'"):
        graphlaw.query_files("absent.graph", "copies", at="ned")


def test_a_result_pickles_and_describes_itself(graph):
    result = graphlaw.optimize(graph)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert (copy.actions, copy.passes, copy.unrepaired) == (result.actions, result.passes, [])
    assert graphlaw.dumps(copy.graph) == graphlaw.dumps(result.graph)
    assert b"graphlaw.language" not in pickle.dumps(result)
    assert repr(copy) == repr(result)
    assert "actions={'insert_copy': 1}" in repr(result)
    assert "nodes=4, data_edges=3" in repr(graph)


FUNCTIONS = {name: each for name in graphlaw.__all__ if inspect.isfunction(each := getattr(graphlaw, name))}
NEEDED = [
    (name, parameter.name)
    for name, function in FUNCTIONS.items()
    for parameter in inspect.signature(function).parameters.values()
    if parameter.default is parameter.empty or parameter.name == "policy"
]


@pytest.mark.parametrize(("name", "slip"), NEEDED)
def test_a_value_of_the_wrong_kind_gets_a_message(graph, tmp_path, name, slip):
    graphs = dict.fromkeys(("graph", "before", "after"), graph)
    right = {**graphs, "path": tmp_path / "x", "paths": [], "content": "", "text": "copies", "fact": "node(_, _)"}
    given = {parameter: right.get(parameter, "safe") for function, parameter in NEEDED if function == name}
    for wrong in (None, 5, *((str(EXAMPLE), EXAMPLE) if slip in graphs else [graph])):
        with pytest.raises(graphlaw.GraphlawError, match=type(wrong).__name__):
            FUNCTIONS[name](**given | {slip: wrong})
