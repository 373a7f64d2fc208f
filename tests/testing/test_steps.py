"""Each step passes when it is true, fails when it is false, and is refused when it means nothing."""

import pytest

POLICY = """\
.import "graph.dl"
.import "stores.dl"
.enum Heat = Cold | Hot
.decl marked(n: Node)
.input marked
.decl hot_type(type: symbol)
hot_type("Fused").
.decl heat(n: Node, heat: Heat)
.decide heat(n) for node(n, type) {
    Hot   if hot_type(type) ; marked(n).
    Cold  otherwise.
}
.finding error burnt(src: Node, slot: number) "{src} is burnt" remedy "copy it"
burnt(src, slot) :- edge(src, _, dst, slot), heat(dst, Hot), node(src, "Const").
.finding fatal bomb(n: Node) "{n} explodes"
.finding note copied(n: Node) "{n} was copied"
.pass cool {
    .phase copy {
        /// {dst} is hot.
        insert_copy(dst, slot) :- burnt(src, slot), edge(src, _, dst, slot).
        copied(src) :- burnt(src, _).
        bomb(n) :- node(n, "Bomb").
    }
    .phase tidy { remove_copy(n) :- node(n, "Spare"). }
}
.pass knot { .phase tie { add_control(dst, src) :- edge(src, _, dst, _), node(dst, "Knot"). } }
"""
GRAPH = 'graph """ w = Const(); f = Fused(w); r = Relu(f) """'
COPIED = '""" w = Const(); c = Identity(w); f = Fused(c); r = Relu(f) """'
FIRST_LINE = POLICY.count("\n") + 1

TRUE = [
    'expect heat("f", Hot), !heat("w", Hot).',
    'expect heat(n, heat) exactly { {"w", "r"} Cold \n "main::f" Hot }',
    "expect marked(n) exactly { }",
    'given marked("r"). expect heat("r", Hot).',
    'given hot_type("Const"). given hot_type("Relu"). expect !heat(_, Cold).',
    'expect !marked(_). given marked("r"). graph """ w = Const(); r = Relu(w) """ run. expect insert_copy("r", 0).',
    'store """ {"name": "core", "supports": {"Relu": ["DT_FLOAT"]}} """ expect store("core", _, 0).',
    'check finds burnt("w", 0).',
    'check finds burnt(_, {0, 1}), "is burnt", "copy it".',
    "check finds burnt.",
    "run. check finds nothing.",
    f"run cool. result {COPIED}",
    "run cool. run cool. result unchanged.",
    'run cool. expect insert_copy("f", 0), copied("w"), inserted_bytes("f", 0, 1024), !edge("w", _, "f", _).',
    'run. expect add_node(copy_before("f", 0), "Identity", name, _, _), name(n, name), edge(n, _, "f", 0).',
    'graph """ x = Data(); s = Spare(x) """ run. expect remove_copy("s"), !node("s", _).',
    'graph """ b = Bomb() """ run fails with bomb("b").',
    'graph """ b = Bomb() """ run cool fails with "b explodes".',
    'graph """ x = Data(); k = Knot(x) """ run knot fails with "cycle".',
]
FALSE = [
    ('expect heat("f", Hot), heat("r", Hot).', 'heat("r", Cold)  (holds instead)'),
    ("expect !heat(_, Hot).", 'heat("f", Hot) holds'),
    ('expect node(n, "Relu"), !heat(n, Cold).', 'heat("r", Cold)'),
    ('expect heat(n, Hot) exactly { "r" }', 'missing: heat("r", Hot)\nunexpected: heat("f", Hot)'),
    ("expect heat(n, Hot) exactly { }", 'unexpected: heat("f", Hot)'),
    ('run. expect insert_copy("r", 0).', "In phase cool.copy:"),
    ("run. expect !insert_copy(_, _).", "copy input 0 of f (+1.0 KiB): f is hot."),
    ('run. expect heat("f", Hot), burnt("w", _).', 'burnt("w", _) does not hold'),
    ("run. result unchanged.", "missing: edge w:0 -> f:0"),
    (f"run knot. result {COPIED}", "missing: node c = Identity"),
    ("check finds nothing.", 'unexpected: burnt("w", 0)'),
    ('check finds burnt("w", 0), burnt("f", 0).', 'burnt("f", 0) does not hold'),
    ('check finds burnt("w", 1).', 'missing: burnt("w", 1)'),
    ("run. check finds burnt.", "burnt(_, _) does not hold"),
    ('check finds "frozen".', 'missing: "frozen"'),
    ("run fails with bomb(_).", "missing: bomb(_)"),
    ('run fails with "cycle".', 'missing: "cycle"'),
    ('graph """ b = Bomb() """ run. result unchanged.', "b explodes"),
    ('graph """ a = Bomb(); b = Bomb() """ run fails with bomb("a").', 'unexpected: bomb("b")'),
    ('graph """ x = Data(); k = Knot(x) """ run fails with bomb(_).', "the run fails in another way"),
]
MEANINGLESS = [
    ("expect !heet(_, _).", "did you mean 'heat'?"),
    ('expect !heat("ff", Cold).', 'there is no node named "ff"'),
    ('run. expect !heat({"w", "ff"}, Hot).', 'there is no node named "ff"'),
    ('given marked("ff"). expect heat(_, _).', 'there is no node named "ff"'),
    ("given marked(n). expect heat(_, _).", "'n'"),
    ("expect heat(r, Hot).", 'write "r" for the node'),
    ('expect heat("f", Hott).', "Hott"),
    ('expect heat("f", heat) exactly { Hott }', "did you mean 'Hot'?"),
    ("expect heat(n, Hot) exactly { f }", "expected a string in quotes"),
    ('expect heat(n, heat) exactly { "f" }', "a row has 2 values here (n, heat), not 1"),
    ("expect !insert_copy(_, _).", "'insert_copy' holds only in a phase"),
    ("expect !copied(_).", "'copied' holds only in a phase"),
    ("run col. result unchanged.", "did you mean 'cool'?"),
    ("result unchanged.", "put a 'run' before this"),
    ("check finds heat(_, _).", "'heat' is not a finding"),
    ("check finds burn.", "did you mean 'burnt'?"),
    ("check finds burnt(_).", "'burnt' takes 2"),
    ("run.", "nothing is expected of this"),
    ("", "nothing is expected of this"),
    (f"{GRAPH} {GRAPH} expect node(_, _).", "nothing is expected of this"),
    ('graph "absent.txt" expect node(_, _).', 'there is no file "absent.txt"'),
    ('store """ {"name": "a", "suports": {}} """ expect node(_, _).', "did you mean 'supports'?"),
]


def one_test(steps):
    return f'{POLICY}.test "t" {{ {"" if steps.startswith("graph") else GRAPH} {steps} }}'


@pytest.fixture
def outcomes(record):
    """Runs many tests in one file, so that the policy is compiled once."""

    def run(bodies, *arguments):
        tests = (one_test(steps).removeprefix(POLICY).replace('"t"', f'"{i}"', 1) for i, steps in enumerate(bodies))
        return record(POLICY + "\n".join(tests), *arguments)["tests"]

    return run


@pytest.mark.parametrize("engine", ["numpy", "pydatalog"])
def test_true_steps_pass(outcomes, engine):
    assert [(each["status"], each["report"]) for each in outcomes(TRUE, "--engine", engine)] == [("passed", "")] * len(
        TRUE
    )


@pytest.mark.parametrize(("cases", "status"), [(FALSE, "failed"), (MEANINGLESS, "broken")])
def test_other_steps_say_what_is_wrong(outcomes, cases, status):
    for (steps, words), outcome in zip(cases, outcomes([steps for steps, _ in cases]), strict=True):
        assert outcome["status"] == status, steps
        assert words in outcome["report"], steps


@pytest.mark.parametrize(
    ("steps", "line", "column"),
    [
        ('graph """\n  a = Data()\n  b = Relu(c)\n""" expect node(_, _).', 2, 12),
        ('graph """\n  a = Data(\n""" expect node(_, _).', 1, 11),
        ('store """\n  {"name": }\n""" expect node(_, _).', 1, 12),
        ('\n\n  expect node(_, _),\n    heat("w", Warm).', 3, 15),
    ],
)
def test_an_error_points_into_the_rule_file(record, steps, line, column):
    [outcome] = record(one_test(steps))["tests"]
    assert outcome["report"].startswith(f"rules.dl:{FIRST_LINE + line}:{column}:")


def test_a_graph_may_hold_comments_braces_and_quotes(record):
    graph = 'graph """\n/// not a doc }\n"a /* b" = Data() with k="x"""" expect node("a /* b", "Data").'
    assert record(one_test(graph))["passed"] == 1


def test_a_graph_and_a_store_can_be_files_beside_the_test(record, tmp_path):
    (tmp_path / "g.graph").write_text("x = Data()")
    (tmp_path / "s.json").write_text('{"name": "core", "supports": {}}')
    assert record(one_test('graph "g.graph" store "s.json" expect node("x", _), store("core", _, _).'))["passed"] == 1


def test_the_words_of_tests_are_not_reserved(record):
    names = ["graph", "store", "given", "expect", "run", "result", "check", "verify", "fails", "nothing", "exactly"]
    rules = "".join(f".decl {name}(x: number)\n.output {name}\n{name}(1).\n.facts {name} {{ 2 }}\n" for name in names)
    steps = " ".join(f"expect {name}(x) exactly {{ {{1, 2}} }}" for name in names)
    assert record(f'{rules}.test "t" {{ {steps} }}\nresult(1).')["passed"] == 1


def test_verify_judges_a_given_rewrite_under_the_given_facts(record):
    sound = f'given scope_writer("Fused"). verify {COPIED} finds nothing.'
    unsound = f'given scope_writer("Fused"). verify {GRAPH.removeprefix("graph")} finds nothing.'
    text = f'.import "ops.dl"\n.test "sound" {{ {GRAPH} {sound} }}\n.test "unsound" {{ {GRAPH} {unsound} }}'
    assert [each["status"] for each in record(text)["tests"]] == ["passed", "failed"]
