from xml.etree import ElementTree

import pygraphviz

from graphlaw import loads
from graphlaw.analysis.analysis import Analysis
from graphlaw.language.shipped import RULES
from graphlaw.report.contents import make_report
from graphlaw.report.labels import wrapped
from graphlaw.report.page import to_html
from graphlaw.report.text import printable
from support.outputs import AWKWARD, AWKWARD_NAMES, CONFLICT, graphlaw, write_graph
from support.random_graphs import random_graph


def report_of(notation, policy="safe"):
    return make_report(Analysis(loads(notation), policy), None, lambda _: None)


def labels(drawing, flag=None):
    return {box.node.label for box in drawing.boxes if not flag or getattr(box, flag)}


def arrows(drawing, flag):
    return {
        (drawing.boxes[arrow.src].node.label, drawing.boxes[arrow.dst].node.label)
        for arrow in drawing.arrows
        if getattr(arrow, flag)
    }


def test_the_summary_counts_findings_copies_and_bytes():
    report = report_of(CONFLICT + "x = Data() -> float[8]; idle = Identity(x); y = Relu(idle)")
    assert (report.before.findings, report.before.copies, report.before.copy_bytes) == ({"error": 1}, 1, 32)
    assert (report.after.findings, report.after.copies, report.after.copy_bytes) == ({}, 1, 1024)


def test_the_shared_buffer_is_overwritten_before_and_not_after():
    finding, action = report_of(CONFLICT).items
    assert (finding.status, action.name) == ("repaired", "insert_copy")
    for before, after in (finding.drawings, action.drawings):
        assert labels(before, "shared") == labels(after, "shared") == {"w", "flat"}
        assert (arrows(before, "writes"), arrows(after, "writes")) == ({("flat", "total")}, set())
        assert (labels(before, "changed"), labels(after, "changed")) == (set(), {"flat_Identity"})


def test_a_removed_copy_leaves_its_consumer_on_the_buffer():
    [item] = report_of("x = Data(); idle = Identity(x); y = Relu(idle); out = NetOutput(y)").items
    before, after = item.drawings
    assert (labels(before, "changed"), arrows(before, "shared")) == ({"idle"}, {("x", "idle")})
    assert arrows(after, "shared") == {("x", "y")}


def test_a_reader_behind_a_view_is_drawn_before_the_writer_that_follows_it():
    notation = """w = Variable(); read = Identity(w); flat = Reshape(read); a = Relu(flat); b = Relu(a); c = Relu(b)
                  step = Assign(ref=w, value=c) -> ref"""
    [item] = report_of(notation).items
    after = item.drawings[1]
    ends = [(arrow.src, arrow.dst) for arrow in after.arrows if arrow.kind == "order"]
    assert [[after.boxes[end].node.label for end in pair] for pair in ends] == [["a", "step"]]


def test_a_finding_is_linked_to_the_copy_in_a_branch_that_repairs_it():
    notation = """w = Variable(); p = Data(); x = Data()
                  r = If(p, w) { a = Data(); out = NetOutput(a) } { b = Data(); c = Relu(b); end = NetOutput(c) }
                  step = Assign(ref=w, value=x) -> ref after r
                  late = Relu(r) after step"""
    items = report_of(notation).items
    assert [items[place].message for place in items[0].repairs] == ["copy input 0 of out"]


def test_a_race_is_not_repaired():
    [item] = report_of("w = Variable(); x = Data(); set = Assign(ref=w, value=x) -> ref; get = Relu(w)").items
    assert item.status == "not repaired"
    assert arrows(item.drawings[1], "shared") == {("w", "set"), ("w", "get")}


def test_the_buffer_is_followed_into_a_subgraph():
    notation = "w = Variable(); call = PartitionedCall(w) { a = Data(); sum = HcomAllReduce(a); out = NetOutput(sum) }"
    assert {("w", "a"), ("a", "sum")} <= arrows(report_of(notation).items[0].drawings[0], "shared")


def test_a_long_alias_chain_is_cut_short():
    views = "".join(f"v{i + 1} = Reshape(v{i});" for i in range(50))
    before, _ = report_of(f"v0 = Variable(); {views} sum = HcomAllReduce(v50)").items[-1].drawings
    assert [before.boxes[arrow.src].node.label for arrow in before.arrows if arrow.kind == "gap"] == ["v0"]
    assert len(before.boxes) < 10


def test_a_node_with_thousands_of_consumers_shows_a_few_and_counts_the_rest():
    readers = "".join(f"r{i} = Relu(w);" for i in range(2000))
    before, _ = report_of(f"w = Variable(); {readers} sum = HcomAllReduce(w)").items[0].drawings
    [variable] = [box for box in before.boxes if box.node.label == "w"]
    assert len(before.boxes) < 10
    assert variable.hidden_targets + len(before.boxes) - 1 == 2001


def test_each_item_quotes_its_rule():
    for item in report_of(CONFLICT).items:
        lines = (RULES / item.rule.file).read_text().splitlines()
        assert lines[item.rule.line - 1].strip().startswith(item.name)
        assert lines[item.rule.line - 1].strip() in item.rule.text


def test_the_writers_of_a_policy_are_drawn(tmp_path):
    (tmp_path / "mine.dl").write_text('.import "safe.dl"\nscope_writer("Mine").')
    before, _ = report_of("w = Variable(); y = Mine(w)", tmp_path / "mine.dl").items[0].drawings
    assert arrows(before, "writes") == {("w", "y")}


def test_a_finding_that_names_a_buffer_has_it_marked(tmp_path):
    (tmp_path / "mine.dl").write_text(
        '.import "memory.dl"\n.finding note fed(n: Node, buffer: Buffer) "{n}"\nfed(n, b) :- input_buffer(n, _, b).'
    )
    report = report_of("a = Data(); b = Data(); y = Add(a, b)", tmp_path / "mine.dl")
    assert sorted(arrow for item in report.items for arrow in arrows(item.drawings[0], "shared")) == [
        ("a", "y"),
        ("b", "y"),
    ]


def test_a_policy_may_use_the_names_of_the_memory_library_and_findings_without_nodes(tmp_path):
    (tmp_path / "mine.dl").write_text(
        '.import "graph.dl"\n.finding note effect(n: Node) "{n}"\neffect(n) :- node(n, "Reshape").\n'
        '.finding note hello() "hello"\nhello().'
    )
    report = report_of(CONFLICT, tmp_path / "mine.dl")
    assert [item.drawings and labels(item.drawings[0], "focus") for item in report.items] == [{"flat"}, ()]
    assert '"hello"' in to_html(report)


def test_a_graph_that_a_pass_refuses_still_has_a_report(tmp_path):
    strict = '.import "safe.dl"\n.pass strict { .phase refuse { unconnected_input(n, i) :- open_input(n, i). } }'
    (tmp_path / "strict.dl").write_text(strict)
    report = report_of(CONFLICT + "y = Relu(_)", tmp_path / "strict.dl")
    assert "not rewritten" in report.notes[-1]
    assert [(item.nodes[0], item.status) for item in report.items] == [
        ("total", "not repaired"),
        ("y", "stops the passes"),
    ]
    assert (report.before.findings, report.after) == ({"error": 2}, None)
    assert [len(item.drawings) for item in report.items] == [1, 1]


def test_every_item_of_random_graphs_is_drawn_with_its_subject():
    for seed in range(4):
        for policy in ("safe", "ge2026"):
            report = report_of(random_graph(seed, races=0.2), policy)
            assert all(labels(item.drawings[0], "focus") | labels(item.drawings[1], "focus") for item in report.items)
            assert to_html(report).count("</script>") == 2


def test_graphviz_shows_names_as_they_are(tmp_path):
    graphlaw("report", write_graph(tmp_path / "g.txt", AWKWARD), "-o", tmp_path / "g.dot")
    picture = pygraphviz.AGraph(tmp_path / "g.dot").draw(format="svg", prog="dot")
    shown = {element.text for element in ElementTree.fromstring(picture).findall(".//{*}text")}
    assert {printable(name).replace("\t", "\\t") for name in AWKWARD_NAMES} <= shown


def test_an_action_that_nothing_implements_is_listed_with_its_proof():
    policy = '.import "safe.dl"\n.action wish(n: Node) "wish {n}"\n.pass p { .phase q { wish(n) :- node(n, "Relu"). } }'
    [item] = report_of("x = Data(); y = Relu(x)", policy).items
    assert (item.status, [each.text for each in item.proof.children]) == ("from a pass", ['node("y", "Relu")'])


def test_a_finding_that_comes_back_with_another_victim_counts_once():
    policy = """.import "safe.dl"
                .finding note fed(n: Node, by: Node) "{by} feeds {n}"
                fed(n, by) :- node(n, "Relu"), edge(by, _, n, 0)."""
    report = report_of("x = Data(); idle = Identity(x); y = Relu(idle)", policy)
    assert [item.status for item in report.items[:2]] == ["not repaired", "only after"]
    assert report.before.findings == report.after.findings == {"note": 1}


def test_names_break_after_scopes_then_separators_then_before_capitals():
    assert wrapped("update_w/ResourceApplyGradientDescent") == ("update_w/ResourceApply", "GradientDescent")
    assert wrapped("a_long_name_of_one_scope/and_of_another") == ("a_long_name_of_one_scope/", "and_of_another")
    lines = wrapped("start" + "x" * 10_000 + "end")
    assert (len(lines), lines[0][:5], "".join(lines)[-3:]) == (8, "start", "end")
