"""Reading kernel stores, and placing nodes by them."""

import gzip
import json

import pytest

import graphlaw
from graphlaw.analysis.facts.stores import store_facts
from support.shared import REPOSITORY, SHARED, needs_shared


def port(dtype=None, layout=None, **more):
    return {key: value for key, value in {"dtype": dtype, "format": layout, **more}.items() if value}


AI_CORE = {
    "Cast": {"input0": port("float16, float32", "ND,ND"), "output0": port("float,float16", "ND, ND")},
    "Relu": {"input0": port("float16"), "output0": port("float16"), "op": {"pattern": "formatAgnostic"}},
    "Concat": {
        "input0": port("float", "ND", paramType="dynamic"),
        "input1": port("int32", "ND"),
        "output0": port("float", "ND"),
    },
    "Neg": {
        "input0": port("float", "ND", unknownshape_format="NCHW"),
        "output0": port("float", "ND", unknownshape_format="NCHW"),
    },
}
ANY_FLOAT = {"type": "DT_FLOAT,DT_FLOAT16"}
AI_CPU = {
    "Cast": {"opInfo": {"opKernelLib": "TFKernel"}, "input0": ANY_FLOAT, "output0": ANY_FLOAT},
    "Tanh": {"opInfo": {"opKernelLib": "AICPUKernel"}},
}
SOURCES = "f = Data() -> float[4]; h = Data() -> float16[4]; i = Data() -> int32[]; u = Data() -> float[-1]\n"


def simple(name, dtype="DT_FLOAT", **more):
    return {"name": name, "engine": name, "supports": {"Relu": [dtype]}, **more}


def marked(node, library="AIcoreEngine"):
    return graphlaw.loads(f'{SOURCES} n = {node} with _node_need_compile=true, _ge_attr_op_kernel_lib_name="{library}"')


def place(graph, stores, policy="ge2020", **options):
    return graphlaw.optimize(graph, policy=policy, passes=["kernels"], kernel_stores=stores, **options)


@pytest.mark.parametrize(
    ("node", "library", "outcome"),
    [
        ("Cast(h) -> float[4]", "AIcoreEngine", "Accepted"),
        ("Cast(h) -> float[4]", "", "Accepted"),
        ("Cast(f) -> float[4]", "AIcoreEngine", "Moved"),
        ("Cast(h<layout=NCHW>) -> float[4]", "AIcoreEngine", "Moved"),
        ("Cast(h<layout=NCHW>) -> float[4]", "", "Accepted"),
        ("Cast(i) -> float[4]", "AIcoreEngine", "Refused"),
        ("Relu(h)", "AIcoreEngine", "Undecidable"),
        ("Relu(f)", "AIcoreEngine", "Refused"),
        ("Tanh(f)", "AIcoreEngine", "Undecidable"),
        ("Concat(f, f, f, i)", "AIcoreEngine", "Accepted"),
        ("Concat(f, i, i)", "AIcoreEngine", "Refused"),
        ("Neg(f)", "AIcoreEngine", "Accepted"),
        ("Neg(u)", "AIcoreEngine", "Refused"),
        ("Neg(f, f)", "AIcoreEngine", "Undecidable"),
        ("Neg(f)", "VectorEngine", "NoStore"),
        ("Neg(f)", "DNN_VM_RTS_OP_STORE", "Undecidable"),
    ],
)
def test_one_column_of_an_entry_must_fit_every_tensor(node, library, outcome):
    rows = graphlaw.query(marked(node, library), 'placement("n", p)', "ge2020", kernel_stores=[AI_CPU, AI_CORE])
    assert rows == [{"p": outcome}]


def test_a_store_that_cannot_answer_gives_a_warning_and_no_guess():
    result = place(marked("Relu(h)"), [AI_CORE])
    assert (result.actions, result.compile_batches) == ([], {})
    [finding] = result.findings
    assert finding.severity == "warning"
    assert finding.message == "cannot tell whether AIcoreEngine supports n: its store gives no format for input 0"


def test_the_pass_asks_for_stores_when_it_is_run_without_any():
    with pytest.raises(graphlaw.GraphlawError, match="no kernel store was given"):
        place(marked("Relu(f)"), None)


def test_a_refusal_gives_the_reason_of_each_library():
    with pytest.raises(graphlaw.GraphlawError) as caught:
        place(
            marked("Cast(f) -> float[4]"), [AI_CORE, simple("mine"), {"name": "ints", "supports": {"Cast": ["int32"]}}]
        )
    assert "AIcoreEngine takes each tensor, but not in this combination" in str(caught.value)
    assert "mine has no Cast" in str(caught.value)
    assert "ints takes no DT_FLOAT at input 0" in str(caught.value)


@pytest.mark.parametrize(("policy", "batch", "recorded"), [("ge2020", "b", "own"), ("safe", "c", "c")])
def test_safe_falls_back_by_priority_and_records_the_move(policy, batch, recorded):
    result = place(marked("Relu(f)", "own"), [simple("own", "DT_INT8"), simple("c"), simple("b")], policy)
    assert result.compile_batches == {batch: ["n"]}
    assert graphlaw.query(result.graph, 'attr_str("n", "_ge_attr_op_kernel_lib_name", s)', policy) == [{"s": recorded}]


@pytest.mark.parametrize(("policy", "library"), [("ge2020", "aicpu_tf_kernel"), ("ge2026", "aicpu_ascend_kernel")])
def test_op_info_files_go_by_the_cost_of_their_engine(policy, library):
    stores = [{"Tanh": {"opInfo": {"opKernelLib": name}}} for name in ("AICPUKernel", "TFKernel")]
    assert graphlaw.query(marked("Tanh(f)", ""), 'own_library("n", s)', policy, kernel_stores=stores) == [
        {"s": library}
    ]


def test_the_callback_gets_each_batch_and_a_failing_store_stops_the_pass_before_it():
    calls = []
    place(marked("Relu(f)", "a"), [simple("a")], compile=lambda *call: calls.append(call))
    with pytest.raises(graphlaw.GraphlawError, match="a fails to compile n"):
        place(marked("Relu(f)", "a"), [simple("a", compile_fails=["Relu"])], compile=lambda *call: calls.append(call))
    assert calls == [("a", ["n"])]


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
@pytest.mark.parametrize("store", [AI_CORE, simple("größe")])
def test_a_file_gives_the_same_facts_as_its_dict(store, encode, tmp_path):
    path = tmp_path / "store.json"
    path.write_bytes(encode(json.dumps(store, indent=2, ensure_ascii=False).replace("\n", "\r\n")))
    assert store_facts([path]) == store_facts([store])


def test_a_lone_store_needs_no_list_and_a_folder_stands_for_its_files(tmp_path):
    first, second = ({"name": name, "supports": {"Relu": ["float"]}} for name in "ab")
    (tmp_path / "a.json").write_text(json.dumps(first))
    (tmp_path / "b [910].json").write_text(json.dumps(second))
    (tmp_path / "._a.json").write_bytes(b"\0")
    assert store_facts(first) == store_facts(str(tmp_path / "a.json")) == store_facts([first])
    assert store_facts(tmp_path) == store_facts([first, second])


def test_an_engine_configuration_adds_nothing_to_other_stores():
    assert store_facts([{"schedule_units": []}, AI_CORE]) == store_facts([AI_CORE])


def test_the_first_entry_of_a_library_for_a_type_holds():
    assert store_facts([simple("a"), simple("a", "DT_INT8")]) == store_facts([simple("a")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "store.json:1:1: a store must be JSON"),
        ('{\n"Relu": }', "store.json:2:9: a store must be JSON"),
        ("[" * 100_000, "a store must be JSON"),
        ("{}", "the store is empty"),
        ("3", "a store must be an object"),
        ('{"version": 3}', "not a kernel store: the entry 'version' must be an object"),
        ('{"scripts": {"test": "x"}}', "not a kernel store: no entry has"),
        ('{"schedule_units": []}', "only configures engines"),
        ('{"name": "a", "suports": {}}', "unknown key 'suports'; did you mean 'supports'?"),
        ('{"name": "a", "supports": {"Relu": "DT_FLOAT"}}', "the dtypes of 'Relu' must be a list of strings"),
        ('{"name": "a", "supports": {"Relu": ["DT_FLAOT"]}}', "not a dtype; did you mean 'DT_FLOAT'?"),
        ('[{"supports": {}}]', "store 0: 'name' must be a string"),
        ('[{"name": "a", "supports": {}}, {"name": "a", "engine": "b", "supports": {}}]', "another engine or form"),
        ('{"Relu": {"input0": {"dtype": 1}}}', "'Relu': 'input0': 'dtype' must be a string"),
        ('{"Relu": {"opInfo": {"opKernelLib": "x"}}}', "'opKernelLib' is 'x', not one of"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_store_is_refused_with_its_place(text, message, tmp_path):
    path = tmp_path / "store.json"
    path.write_text(text)
    with pytest.raises(graphlaw.GraphlawError, match=r"store\.json") as caught:
        store_facts([path])
    assert message in str(caught.value)


@needs_shared
def test_the_real_store_decides_few_nodes_of_resnet_50_and_refuses_none():
    graph = graphlaw.load(SHARED / "graphs" / "aicerr_62_Build.ge_proto.txt.gz")
    stores = sorted((SHARED / "graphs" / "op-info").iterdir())

    result = place(graph, stores, REPOSITORY / "examples" / "place_every_node.dl")

    assert {library: len(nodes) for library, nodes in result.compile_batches.items()} == {"AIcoreEngine": 4}
    assert [each.rule for each in result.findings] == ["undecidable_node"] * 166
