"""Floats, tensors, digests, options, and the attributes of ports, graphs and the model."""

import pickle

import numpy as np
import pytest

import graphlaw
from graphlaw.formats.build import from_model
from graphlaw.graph.schema import ModelDef
from graphlaw.language.shipped import RULES

POLICY = RULES / "options.dl"
DONATE, PAIR = "ge.exec.inputReuseMemIndexes", "ge.exec.outputReuseInputMemIndexes"
TWO_INPUTS = "a = Data() with index=0; b = Data() with index=1; c = Identity(b); d = Neg(c); out = NetOutput(d, a)"
LARGEST = 2**63 - 1


def rows(graph, body):
    return [tuple(row.values()) for row in graphlaw.query(graph, body, POLICY)]


def constants(*attrs):
    ops = [{"name": f"n{i}", "type": "Const", "attr": attr} for i, attr in enumerate(attrs)]
    return from_model(ModelDef(graph=[{"name": "g", "op": ops}]))


def tensor(dtype, storage, elements, dims=None):
    desc = {"dtype": dtype, "shape": {"dim": [len(elements)] if dims is None else dims}}
    return {"value": {"t": {"desc": desc, "data": np.array(elements, storage).tobytes()}}}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0.1, ("0.1", 100_000_000)),
        (0.0, ("0.0", 0)),
        (-1e-12, ("-1e-12", -1)),
        (1e30, ("1e+30", LARGEST)),
        (float("-inf"), ("-inf", -LARGEST)),
        (float("nan"), ("nan", LARGEST)),
    ],
)
def test_a_float_has_a_text_and_an_order(value, expected):
    graph = constants({"k": {"f": value}, "l": {"list": {"f": [value]}}})
    assert rows(graph, 'attr_float(_, "k", text, size)') == [expected]
    assert rows(graph, 'attr_floats(_, "l", 0, text, size)') == [expected]


@pytest.mark.parametrize(
    ("attr", "expected"),
    [
        (tensor("DT_INT32", "<i4", [-1, 7]), [-1, 7]),
        (tensor("DT_INT64", "<i8", [2**40], []), [2**40]),
        (tensor("DT_BOOL", "u1", [1, 0]), [1, 0]),
        (tensor("DT_UINT8", "u1", range(256), [16, 16]), list(range(256))),
        (tensor("DT_INT32", "<i4", range(257)), []),
        (tensor("DT_UINT64", "<u8", [1, 2**63]), []),
        (tensor("DT_INT32", "<i4", [1], [2]), []),
        (tensor("DT_INT32", "<i4", [1], [-1, -1]), []),
        (tensor("DT_FLOAT", "<f4", [1]), []),
    ],
)
def test_a_small_constant_gives_all_its_integers_or_none(attr, expected):
    assert rows(constants(attr), "const_int(_, i, value)") == list(enumerate(expected))


def test_a_small_constant_gives_its_floats():
    floats = [tensor(name, kind, [0.1]) for name, kind in (("DT_FLOAT16", "<f2"), ("DT_FLOAT", "<f4"))]
    graph = constants(*floats, tensor("DT_DOUBLE", "<f8", [0.1]), tensor("DT_BF16", "<u2", [0x3FC0]))
    assert [text for _, text in rows(graph, "const_float(n, 0, text, _)")] == ["0.1", "0.1", "0.1", "1.5"]


def test_digests_are_equal_exactly_where_attributes_are():
    different = [
        {},
        {"k": {"i": 1}},
        {"k": {"b": True}},
        {"l": {"i": 1}},
        {"k": {"f": 0.1}},
        {"k": {"f": 0.2}},
        tensor("DT_INT32", "<i4", [0] * 20_000),
        tensor("DT_INT32", "<i4", [0] * 19_999 + [1]),
    ]
    recorded = {"_src_out_peer_index_for_ge_txt_load": {"list": {"i": [3]}}}
    digests = dict(rows(constants(*different, *(attr | recorded for attr in different)), "attr_digest(n, digest)"))
    assert len(set(digests.values())) == len(different)
    assert all(digests[f"n{i}"] == digests[f"n{i + len(different)}"] for i in range(len(different)))


def test_port_digests_tell_descriptors_apart():
    graph = graphlaw.loads("x = Op(); a = Op(x); b = Op(x) with k=1; c = Op(x<k=1>); d = Op(x) -> int8[256]")
    assert rows(graph, 'port_digest("a", _d), port_digest(n, _d)') == [("a",), ("b",)]


def test_ports_graphs_and_the_model_have_attributes():
    attr = {"i": {"b": True}, "s": {"s": b"x"}, "is": {"list": {"i": [5]}}, "ss": {"list": {"s": [b"y"]}}}
    op = {"name": "n", "type": "Op", "input_desc": [{"attr": attr}], "output_desc": [{"attr": attr}]}
    graph = from_model(ModelDef(attr=attr, graph=[{"name": "g", "attr": attr, "op": [op]}]))
    for holder, key in (("model", ""), ("graph", '"g", '), ("input", '"n", 0, '), ("output", '"n", 0, ')):
        kinds = ("int({}a, b)", "str({}c, d)", 'ints({}"is", 0, e)', 'strs({}"ss", 0, f)')
        body = ", ".join(f"{holder}_attr_{kind.format(key)}" for kind in kinds)
        assert rows(graph, body) == [("i", 1, "s", "x", 5, "y")]


def test_options_stay_with_rewrites_and_pickles():
    graph = graphlaw.loads(TWO_INPUTS, keep="out", options={DONATE: 1, PAIR: " 0, 1 |"})
    result = graphlaw.optimize(graph)
    assert result.actions
    later = pickle.loads(pickle.dumps(result.graph))
    assert rows(later, "donated(a), result_lies_in(sink, slot, b)") == [("b", "out", 1, "a")]
    assert graphlaw.check(later, POLICY) == []


def test_a_built_model_brings_its_option_unless_one_is_given():
    text = graphlaw.dumps(graphlaw.loads(TWO_INPUTS))
    text += 'attr { key: "output_reuse_input_mem_indexes" value { s: "1,0" } }'
    assert rows(graphlaw.loads(text), "result_lies_in(_, slot, data)") == [(0, "b")]
    assert rows(graphlaw.loads(text, options={PAIR: "0,1"}), "result_lies_in(_, slot, data)") == [(1, "a")]


def test_both_sides_of_a_comparison_have_the_options_of_either():
    from graphlaw.analysis.verify import comparison
    from graphlaw.datalog.database import Settings
    from graphlaw.language.cache import load_policy

    plain, paired = graphlaw.loads(TWO_INPUTS), graphlaw.loads(TWO_INPUTS, options={PAIR: "0,1"})
    for sides in ((plain, paired), (paired, plain)):
        database, _ = comparison(*sides, load_policy(POLICY), "numpy", Settings(graphlaw.Budget(), None), {})
        assert sorted(database.table("result_lies_in")) == [(4, 1, 0), (9, 1, 5)]
    with pytest.raises(graphlaw.GraphlawError, match="load both with the same value"):
        graphlaw.verify(paired, graphlaw.loads(TWO_INPUTS, options={PAIR: "1,1"}))


@pytest.mark.parametrize(
    "options", [{DONATE: "abc"}, {DONATE: "-1"}, {DONATE: "9" * 30}, {DONATE: "0|1"}, {PAIR: "0"}, {PAIR: "0,1,1"}]
)
def test_a_malformed_option_is_an_error(options):
    [finding] = graphlaw.check(graphlaw.loads(TWO_INPUTS, options=options), POLICY)
    assert (finding.rule, finding.severity) == ("malformed_option", "error")


@pytest.mark.parametrize("options", ["a=1", {1: "a"}, {DONATE: [0]}, {DONATE: None}, {DONATE: True}])
def test_options_that_are_not_text_are_refused(options):
    with pytest.raises(graphlaw.GraphlawError, match="option"):
        graphlaw.loads(TWO_INPUTS, options=options)
