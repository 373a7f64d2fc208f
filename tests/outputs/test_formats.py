import csv
import json
from io import StringIO

import pytest

from graphlaw import check, load, loads, query
from support.graphs import BRANCHING
from support.outputs import AWKWARD, AWKWARD_NAMES, CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph
from support.shared import SHARED, needs_shared

NAMES = 'node(_n, "Variable"), name(_n, name)'
FUSED = CONFLICT.replace("Reshape(w)", 'Reshape(w) with _datadump_original_op_names=["model/z", "model/a"]')


@pytest.fixture
def awkward(tmp_path):
    return write_graph(tmp_path / "awkward.txt", AWKWARD)


def csv_rows(*arguments):
    text = graphlaw(*arguments, "--format", "csv").stdout_bytes.decode()
    return list(csv.DictReader(StringIO(text, newline="")))


def sarif_run(*paths):
    log = json.loads(graphlaw("check", *paths, "--format", "sarif").stdout)
    assert log["version"] == "2.1.0"
    [run] = log["runs"]
    return run


def test_json_gives_names_exactly(awkward):
    assert {each["nodes"][1] for each in graphlaw_json("check", awkward)} == set(AWKWARD_NAMES)
    assert {row["name"] for row in graphlaw_json("query", awkward, NAMES)} == set(AWKWARD_NAMES)


def test_no_name_starts_a_line_or_controls_the_terminal(awkward):
    checked, table = graphlaw("check", awkward).stdout, graphlaw("query", awkward, NAMES).stdout
    assert all(line.startswith(("error: ", "    remedy: ")) for line in checked.splitlines())
    assert len(table.splitlines()) == len(AWKWARD_NAMES) + 2
    assert not {"\x1b", "\r", "\u202e"} & set(checked + table)
    assert "\\x1b[31mred" in table
    assert "权重/卷积核" in checked


def test_columns_line_up_beside_wide_characters(tmp_path):
    path = write_graph(tmp_path / "g.txt", '"权重" = Variable(); abcde = Data()')
    assert graphlaw("query", path, "node(n, type)").stdout.splitlines()[1:3] == ["abcde  Data", "权重   Variable"]


def test_no_csv_cell_is_a_formula(awkward):
    names = [row["name"] for row in csv_rows("query", awkward, NAMES)]
    assert len(names) == len(AWKWARD_NAMES)
    assert {"'=1+1", "'@SUM(A1)", "tab\there", "two\nlines\\r\nthree", "权重/卷积核", AWKWARD_NAMES[4]} <= set(names)
    findings = csv_rows("check", awkward)
    assert len(findings) == len(AWKWARD_NAMES)
    assert not any(cell.startswith(("=", "@")) or "\x1b" in cell for row in findings for cell in row.values())


def test_a_negative_number_stays_a_number_in_csv(tmp_path):
    path = write_graph(tmp_path / "g.txt", "x = Data() -> float[-1]")
    assert csv_rows("query", path, "output_dim(n, _, _, size)") == [{"n": "x", "size": "-1"}]


def test_csv_has_a_heading_without_rows(tmp_path):
    path = write_graph(tmp_path / "g.txt", CLEAN)
    assert graphlaw("query", path, "control(a, b)", "--format", "csv").stdout_bytes == b"a,b\r\n"
    assert graphlaw("check", tmp_path, "--format", "csv").stdout.startswith("file,rule,severity,")


def test_query_rows_feed_pandas():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(query(loads(BRANCHING), "node(n, type), output_bytes(n, 0, bytes)"))
    assert list(frame.columns) == ["n", "type", "bytes"]
    assert frame["bytes"].dtype == "int64"
    assert frame.groupby("type")["bytes"].sum()["Variable"] == 64 * 64 * 4


def test_a_sarif_result_has_its_rule_its_nodes_and_their_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = write_graph(tmp_path / "my job/g.txt", CONFLICT).read_text().splitlines()
    run = sarif_run("my job")
    [result] = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (rule["id"], result["level"]) == (result["ruleId"], "error")
    assert rule["shortDescription"]["text"]
    assert "remedy: " in result["message"]["text"]
    for location, name in zip(result["locations"] + result["relatedLocations"], ["total", "w", "flat"], strict=True):
        assert location["logicalLocations"][0]["fullyQualifiedName"] == name
        assert location["physicalLocation"]["artifactLocation"] == {"uri": "my%20job/g.txt"}
        assert lines[location["physicalLocation"]["region"]["startLine"] - 1].strip() == f'name: "{name}"'


def test_sarif_tells_of_an_unusable_file(tmp_path):
    [invocation] = sarif_run(write_graph(tmp_path / "g.air", CLEAN), tmp_path / "missing.om")["invocations"]
    assert invocation["executionSuccessful"] is False
    assert [each["level"] for each in invocation["toolExecutionNotifications"]].count("error") == 1


def test_no_name_becomes_a_sarif_placeholder_or_link(awkward):
    results = sarif_run(awkward)["results"]
    victims = [result["relatedLocations"][0] for result in results]
    assert {each["logicalLocations"][0]["fullyQualifiedName"] for each in victims} == set(AWKWARD_NAMES)
    assert len({each["physicalLocation"]["region"]["startLine"] for each in victims}) == len(AWKWARD_NAMES)
    assert any("{{0}} [a] (1)" in result["message"]["text"] for result in results)


def test_a_repeated_name_gets_the_line_in_its_own_graph(tmp_path):
    path = write_graph(tmp_path / "g.txt", BRANCHING)
    everywhere = [i for i, line in enumerate(path.read_text().splitlines(), 1) if line.strip() == 'name: "out"']
    policy = '.import "graph.dl" .finding note sink(n: Node) "{n}" sink(n) :- name(n, "out").'
    places = (result["locations"][0] for result in sarif_run(path, "--policy", policy)["results"])
    lines = {
        each["logicalLocations"][0]["fullyQualifiedName"]: each["physicalLocation"]["region"]["startLine"]
        for each in places
    }
    assert lines == dict(zip(["main::out", "then::out", "else::out"], everywhere, strict=True))


def test_every_format_gives_the_framework_names(tmp_path):
    path = write_graph(tmp_path / "g.txt", FUSED)
    assert "    in the framework, flat is model/z, model/a\n" in graphlaw("check", path).stdout
    assert graphlaw_json("check", path)[0]["framework_names"] == {"flat": ["model/z", "model/a"]}
    assert csv_rows("check", path)[0]["framework_names"] == "flat: model/z, model/a"
    assert sarif_run(path)["results"][0]["properties"]["frameworkNames"] == {"flat": ["model/z", "model/a"]}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('with _datadump_original_op_names=["flat"]', {}),
        ('with _datadump_original_op_names=["flat", "next", "next"]', {"flat": ("flat", "next")}),
        ('-> y<_datadump_origin_name="model/y">', {"flat": ("model/y",)}),
    ],
)
def test_framework_names_are_given_where_they_add_something(written, expected):
    [finding] = check(loads(CONFLICT.replace("Reshape(w)", f"Reshape(w) {written}")))
    assert finding.framework_names == expected


def test_a_policy_can_name_another_attribute(tmp_path):
    policy = tmp_path / "mine.dl"
    policy.write_text('.import "ge2020.dl"\nmade_from(n, 0, name) :- attr_str(n, "layer", name).')
    [finding] = check(loads('c = Const() with layer="fc1"; x = Data(); a = Assign(ref=c, value=x) -> ref'), policy)
    assert finding.framework_names == {"c": ("fc1",)}


@needs_shared
def test_a_real_fused_node_has_the_names_of_its_layers():
    graph = load(SHARED / "graphs/fe_17_FusionAfter.ge_proto.txt.gz")
    rows = query(graph, 'framework_name("conv1", i, name)')
    assert [row["name"] for row in rows] == ["conv1", "bn_conv1", "scale_conv1"]
