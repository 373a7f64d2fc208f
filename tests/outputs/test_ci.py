"""What a CI job needs of `check`: a baseline, a choice of what fails, and SARIF that GitHub shows."""

import json

import pytest

from support.outputs import CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph

MORE = f"{CONFLICT}\nv = Variable(); more = HcomAllReduce(v)"
KEYED = """.import "graph.dl"
.finding warning marked(n: Node, key: symbol, g: Graph) "{n} has {key}"
marked(n, key, g) :- attr_int(n, key, _), in_graph(n, g)."""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(tmp_path, *arguments):
    (tmp_path / "known.json").write_text(graphlaw("check", *arguments, "--format", "json").stdout)
    return "--baseline", "known.json"


def sarif(*arguments):
    return json.loads(graphlaw("check", *arguments, "--format", "sarif").stdout)["runs"][0]


def test_only_what_the_baseline_lacks_counts(tmp_path):
    path = write_graph(tmp_path / "g.txt", CONFLICT)
    baseline = record(tmp_path, path)
    reworded = [each | {"message": "", "remedy": "", "source": "old.dl:1"} for each in graphlaw_json("check", path)]
    (tmp_path / "known.json").write_text(json.dumps(reworded), "utf-16")
    same = graphlaw("check", path, *baseline)
    assert (same.exit_code, same.stdout) == (0, "")
    assert "nothing new, and 1 in the baseline" in same.stderr

    write_graph(path, MORE)
    worse = graphlaw("check", path, *baseline)
    assert (worse.exit_code, worse.stdout.count("error: "), worse.stdout.startswith("error: more")) == (1, 1, True)
    assert [each["in_baseline"] for each in graphlaw_json("check", path, *baseline)] == [False, True]
    assert [each["baselineState"] for each in sarif(path, *baseline)["results"]] == ["new", "unchanged"]


@pytest.mark.parametrize(
    ("notation", "policy", "status"),
    [
        ("graph renamed\nx = Data() with a=1", KEYED, 0),
        ("x = Data() with b=1", KEYED, 1),
        ("y = Data() with a=1", KEYED, 1),
        ("x = Data() with a=1", KEYED.replace("warning", "error"), 1),
        ("x = Data() with a=1", KEYED.replace("warning", "note"), 0),
    ],
)
def test_a_finding_is_known_by_its_nodes_and_values_unless_it_got_graver(tmp_path, notation, policy, status):
    baseline = record(tmp_path, write_graph(tmp_path / "g.graph", "x = Data() with a=1"), "--policy", KEYED)
    path = write_graph(tmp_path / "h.graph", notation)
    assert graphlaw("check", path, "--policy", policy, "--fail-on", "note", *baseline).exit_code == status


def test_a_known_finding_belongs_to_its_file(tmp_path):
    write_graph(tmp_path / "old/a/g.graph", CONFLICT)
    other = write_graph(tmp_path / "old/b/g.graph", CLEAN)
    write_graph(tmp_path / "old/ge_proto_7_Build.txt", CONFLICT)
    baseline = record(tmp_path, "old")
    write_graph(other, CONFLICT)
    assert [each["in_baseline"] for each in graphlaw_json("check", "old", *baseline)] == [True, True, False]
    write_graph(tmp_path / "new/ge_proto_9_Build.txt", CONFLICT)
    assert graphlaw("check", "new", *baseline).exit_code == 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("", "known.json:1:1"), ("{}", "another shape"), ('[{"n": "x"}]', "item 1 is no finding")],
)
def test_a_bad_baseline_is_refused(tmp_path, content, complaint):
    (tmp_path / "known.json").write_text(content)
    done = graphlaw("check", write_graph(tmp_path / "g.graph", CLEAN), "--baseline", "known.json")
    assert (done.exit_code, complaint in done.stderr) == (2, True)


def test_fail_on_chooses_the_mildest_finding_that_fails(tmp_path):
    path = write_graph(tmp_path / "g.graph", "x = Data() with a=1")
    levels = ("never", "error", "warning", "note")
    assert [graphlaw("check", path, "--policy", KEYED, "--fail-on", each).exit_code for each in levels] == [0, 0, 1, 1]
    assert graphlaw("check", write_graph(path, CONFLICT), "--fail-on", "never").exit_code == 0


def test_sarif_has_what_github_requires(tmp_path):
    def fingerprints(run):
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"]]

    run = sarif(write_graph(tmp_path / "g.air", MORE))
    assert all("Declared at" in rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])
    start = dict.fromkeys(("startLine", "startColumn", "endLine", "endColumn"), 1)
    assert [each["locations"][0]["physicalLocation"]["region"] for each in run["results"]] == [start] * 2
    assert len(set(fingerprints(run))) == 2
    assert fingerprints(sarif(write_graph(tmp_path / "g.txt", f"graph other\nx = Data()\n{MORE}"))) == fingerprints(run)


def test_sarif_keeps_a_long_description_within_the_limit_of_github(tmp_path):
    policy = f'.import "graph.dl"\n/// {"word " * 300}\n.finding note seen(n: Node) "{{n}}"\nseen(n) :- node(n, _).'
    (rule,) = sarif(write_graph(tmp_path / "g.air", MORE), "--policy", policy)["tool"]["driver"]["rules"]
    assert len(rule["shortDescription"]["text"]) <= len(rule["fullDescription"]["text"]) <= 1024
    assert rule["help"]["text"].count("word") == 300
