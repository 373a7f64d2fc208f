import pytest

POLICY = """\
.import "graph.dl"
.import "ops.dl"
.enum Size = Small | Large
.table size(type: symbol) -> Size {
    "Relu"    Small
    "MatMul"  Large
}
.decl listed(type: symbol)
listed({"Relu", "Neg"}).
.decl sized(n: Node, size: Size)
.decide sized(n) for node(n, type) {
    Large  if type = "Conv".
    size   if size(type, size).
    Small  if type = "Conv".
}
.finding warning large(n: Node) "{n} is large"
large(n) :- sized(n, Large).
.waive large(n) :- name(n, "known").
.pass copy { .phase all { insert_copy(n, 0) :- listed(type), node(n, type). } }
"""
CONV, LOOKUP = 'sized: Large if type = "Conv".', "sized: size if size(type, size)."
SHADOWED = 'sized: Small if type = "Conv".'
RELU, MATMUL = 'size("Relu") = Small', 'size("MatMul") = Large'
LARGE, WAIVER = "large(n) :- sized(n, Large).", '.waive large(n) :- name(n, "known").'
COPY = "insert_copy(n, 0) :- listed(type), node(n, type)."
EVERYTHING = {CONV, LOOKUP, SHADOWED, RELU, MATMUL, LARGE, WAIVER, COPY}


def unfired(record):
    return {each["text"] for each in record["coverage"]["unfired"]}


@pytest.mark.parametrize(
    ("graph", "steps", "fired"),
    [
        ("a = Relu(); b = Conv()", "expect node(_, _).", set()),
        ("a = Relu()", "expect sized(_, _).", {LOOKUP, RELU}),
        ("a = Conv()", "expect sized(_, _).", {CONV}),
        ("a = Data()", 'expect size("MatMul", Large).', {MATMUL}),
        ("a = MatMul()", 'check finds large("a").', {LOOKUP, MATMUL, LARGE}),
        ("known = Conv()", "check finds nothing.", {CONV, WAIVER}),
        ("x = Data(); a = Relu(x)", "run. expect insert_copy(_, _).", {COPY}),
    ],
)
def test_only_what_a_step_depends_on_fires(record, graph, steps, fired):
    result = record(f'{POLICY}.test "t" {{ graph """{graph}""" {steps} }}', "--coverage")
    assert result["passed"] == 1
    assert result["coverage"]["total"] == len(EVERYTHING)
    assert EVERYTHING - unfired(result) == fired


@pytest.mark.parametrize(
    "body",
    [
        "n(k), !t(k, _)",
        "n(k), !t(k, 20)",
        "n(k), (t(k, 20) ; k = 3)",
        "t(k, 10)",
        "n(k), total = sum v : t(k, v), total > 0",
    ],
)
def test_a_cell_fires_when_it_is_looked_up(record, body):
    rules = f".decl n, r(k: number)\nn({{1, 3}}).\n.table t(k: number) -> number {{ 1 10\n2 20 }}\nr(k) :- {body}.\n"
    assert unfired(record(f'{rules}.test "t" {{ expect r(_). }}', "--coverage")) == {"t(2) = 20"}


def test_an_overridden_cell_of_a_shipped_table_is_the_users_own(record):
    text = '.import "ge2020/types.dl"\n.override verdict(SoftRead, ScopeWriteable) = Copy\n.test "t" { expect true. }'
    assert unfired(record(text, "--coverage")) == {"verdict(SoftRead, ScopeWriteable) = Copy"}


def test_imported_and_untested_files_of_the_user_count(record, tmp_path):
    (tmp_path / "part.dl").write_text("a(2) :- a(5).")
    (tmp_path / "alone.dl").write_text(".decl b(x: number)\nb(1) :- b(2).")
    text = '.import "part.dl"\n.decl a(x: number)\n.test "t" { expect !a(_). }'
    assert unfired(record(text, "--coverage", "rules.dl")) == {"a(2) :- a(5)."}
    assert unfired(record(text, "--coverage")) == {"a(2) :- a(5).", "b(1) :- b(2)."}


def test_incomplete_coverage_fails_only_on_request(graphlaw_test):
    rules = ".decl a, b(x: number)\nb(x) :- a(x).\n"
    idle, busy = (f'{rules}.test "t" {{ {steps} }}' for steps in ("expect !b(_).", "given a(1). expect b(1)."))
    result = graphlaw_test(idle, "--coverage")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "rules.dl:2: this rule never fired: b(x) :- a(x).",
        "fired: 0 of 1 rules",
        "1 test: 1 passed",
    ]
    assert graphlaw_test(idle, "--require-coverage").exit_code == 1
    assert graphlaw_test(busy, "--require-coverage").exit_code == 0
