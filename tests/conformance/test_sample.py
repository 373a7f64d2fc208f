"""The recorded results that a clone holds.

recorded/generated.jsonl.xz has what GE's C++ of 2020 made of generated graphs: every case for which the first byte of
the SHA-256 of its name is a multiple of 8. recorded/unit_tests.jsonl.xz has all the cases that a model transcribed from
GE's unit tests of 2026. Each graph is a binary ModelDef in hex, which is much quicker to read than text.
"""

import json
import lzma
import operator
from hashlib import sha256
from pathlib import Path

import pytest

import graphlaw
from support.plain_model import CONTROL, encoded, graphs_in, shape_of, sources
from support.recorded import DEPARTURES, has_cycle, optimized
from support.shared import SHARED, cases, needs_shared


def recorded(name):
    with lzma.open(Path(__file__).with_name("recorded") / f"{name}.jsonl.xz") as lines:
        each = list(map(json.loads, lines))
    return [case | {key: bytes.fromhex(case[key]) for key in {"input", "expected"} & case.keys()} for case in each]


GENERATED, UNIT_TESTS = recorded("generated"), recorded("unit_tests")
COMPARISONS = {"is": operator.eq, "is_not": operator.ne, "at_least": operator.ge}


def title(case):
    return f"{case['pass']}-{case['name']}"


def errors(case, policy):
    return [each for each in graphlaw.check(graphlaw.loads(case["input"]), policy) if each.severity == "error"]


@pytest.mark.parametrize("case", [case for case in GENERATED if case["pass"] != "check"], ids=title)
def test_ge2020_gives_ges_graph(case):
    result = optimized(case)
    assert (result is None) == (case["status"] == "failed")
    if result and case["pass"] == "tailing" and has_cycle(case["expected"]):
        assert result.findings
    elif result:
        same = shape_of(encoded(result.graph), case["input"]) == shape_of(case["expected"], case["input"])
        assert same != (case["name"] in DEPARTURES.get(case["pass"], ()))
        assert result.compile_batches == case.get("compiled", {})


def test_ge2020_finds_the_conflicts_that_ge_finds():
    """Not the other way round, since GE's check stops early."""
    faulty = [case for case in GENERATED if case.get("has_conflict")]
    assert faulty
    assert [case["name"] for case in faulty if not errors(case, "ge2020")] == []


@pytest.mark.parametrize(
    "other",
    [
        "a = Data(); b = Data(); x = Identity(b); y = Identity(a); c = Sub(x, y)",
        "a = Data(); b = Data(); x = Identity(a) after b; y = Identity(b); c = Sub(x, y)",
        "a = Data(); b = Data(); x = Identity(a) -> int8[]; y = Identity(b); c = Sub(x, y)",
        "a = Data(); b = Data(); x = Identity(a) with imply_type=1; y = Identity(b); c = Sub(x, y)",
        "a = Data(); b = Data(); x = Identity(a); c = Sub(x, b)",
    ],
)
def test_the_comparison_sees_all_but_the_names_of_new_nodes(other):
    def shape(notation):
        texts = (notation, "a = Data(); b = Data(); c = Sub(a, b)")
        return shape_of(*(encoded(graphlaw.loads(each)) for each in texts))

    copied = shape("a = Data(); b = Data(); x = Identity(a); y = Identity(b); c = Sub(x, y)")
    assert copied == shape("b = Data(); a = Data(); x = Identity(b); y = Identity(a); c = Sub(y, x)") != shape(other)


@pytest.mark.parametrize("case", UNIT_TESTS, ids=title)
def test_ge2026_meets_what_ges_test_expects(case):
    if case["pass"] == "check":
        assert case["expect"] == [{"has_conflict": bool(errors(case, "ge2026"))}]
    elif not (result := optimized(case, "ge2026")):
        assert case["expect"] == [{"fails": True}]
    else:
        graphs = graphs_in(encoded(result.graph))
        for expectation in case["expect"]:
            (kind, subject), *_ = expectation.items()
            values = observed(graphs[expectation.get("graph", next(iter(graphs)))], kind, subject)
            how = next((how for how in COMPARISONS if how in expectation), "is")
            assert values
            assert all(COMPARISONS[how](value, expectation.get(how, True)) for value in values), expectation


def observed(ops, kind, subject):
    """The value that an expectation is about, for each node that it means."""

    def meant(node):
        match node:
            case {"each": type_}:
                return [op for op in ops.values() if op.type == type_]
            case {"producer": [consumer, slot]}:
                return [ops[name] for op in meant(consumer) for name, _, fed in sources(op) if fed == slot]
        return [ops[node]]

    def waits_for(op):
        return sorted(name for name, out, _ in sources(op) if out == CONTROL)

    def consumers(op):
        return [each for each in ops.values() for name, out, _ in sources(each) if name == op.name and out != CONTROL]

    match kind, subject:
        case "node_count", count:
            return [len(ops) == count]
        case "count_type", type_:
            return [len(meant({"each": type_}))]
        case "producer_type", port:
            return [op.type for op in meant({"producer": port})]
        case "consumer_types", node:
            return [sorted(each.type for each in consumers(op)) for op in meant(node)]
        case "control_inputs", node:
            return list(map(waits_for, meant(node)))
        case "control_edge", [source, node]:
            return [source in waits_for(op) for op in meant(node)]
        case "attr", [node, key]:
            return [op.attr[key].s.decode() if key in op.attr else None for op in meant(node)]
        case "tensor_has", [node, side, slot, key]:
            tensors = (getattr(op, f"{side}_desc")[slot] for op in meant(node))
            return [key in each.attr or bool(getattr(each, key, False)) for each in tensors]
    pytest.fail(f"the pass ran, and cannot meet {kind}")


@needs_shared
def test_the_sample_follows_its_rule():
    def every(folder):
        paths = sorted((SHARED / "cases" / folder).glob("*.jsonl*"))
        return [case for path in paths for case in cases(path)]

    chosen = (case for case in every("seed") if sha256(case["name"].encode()).digest()[0] % 8 == 0)
    assert list(map(title, chosen)) == list(map(title, GENERATED))
    assert list(map(title, every("upstream"))) == list(map(title, UNIT_TESTS))
