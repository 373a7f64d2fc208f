"""Rules and questions that run, but cannot do what they seem to say."""

import warnings

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import main
from graphlaw.errors import RuleWarning

TEXT = "v = Variable(); sum = HcomAllReduce(v); r = Relu(sum); out = NetOutput(r)"
GRAPH = graphlaw.loads(TEXT)
SAFE = '.import "safe.dl"\n'
NARROW = """
.action narrow(n: Node) "make {n} smaller"
.pass narrow { .phase go repeat {
    narrow(n) :- node(n, "Relu"), !has_attr(n, "narrow").
} }
"""


def doubts(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(GRAPH, *arguments, **options)
    return list(dict.fromkeys(str(each.message) for each in caught if each.category is RuleWarning))


def test_an_action_that_nothing_implements_is_not_done():
    result = graphlaw.optimize(GRAPH, SAFE + NARROW, ["narrow"])
    assert result.actions == []
    assert [(each.rule, each.severity, each.message) for each in result.findings] == [
        ("narrow", "warning", "not done, since nothing implements narrow: make r smaller")
    ]


def test_an_action_that_is_spelt_out_is_done():
    result = graphlaw.optimize(GRAPH, SAFE + NARROW + 'set_bool(n, "narrow", true) :- narrow(n).', ["narrow"])
    assert ([each.kind for each in result.actions], result.findings) == (["narrow"], [])


@pytest.mark.parametrize(
    ("function", "rules", "expected"),
    [
        (graphlaw.optimize, '.veto insert_copy("summ", _).', "there is no node named 'summ'; did you mean 'sum'?"),
        (graphlaw.optimize, '.veto insert_copy(n, _) :- name(n, "zzz").', "there is no node named 'zzz'"),
        (graphlaw.check, '.waive race({"sum", "zzz"}, _).', "there is no node named 'zzz'"),
        (graphlaw.check, '.waive race(n, _) :- in_graph(n, "zzz").', "there is no graph named 'zzz'"),
        (graphlaw.check, '.waive race(n, _) :- input_dtype(n, 0, "float16").', "GE has no dtype 'float16'; did you"),
        (graphlaw.check, '.waive race(n, _) :- input_format(n, 0, f), f != "nchw".', "GE has no format 'nchw'; did"),
    ],
)
def test_a_string_that_names_nothing_is_warned_of(function, rules, expected):
    (doubt,) = doubts(function, SAFE + rules)
    assert doubt.startswith(f"<policy>:2: {expected}")


def test_a_node_that_a_pass_makes_or_a_comment_allows_is_not():
    rules = '.veto remove_copy("v_Identity").\n.waive race("zzz", _).  // allow: unknown-name'
    assert doubts(graphlaw.optimize, SAFE + rules) == []


def test_verify_warns_too():
    policy = SAFE + '.decide input_rw(n, slot) { ScopeWriteable if name(n, "zzz"). }'
    assert doubts(graphlaw.verify, GRAPH, policy) == ["<policy>:2: there is no node named 'zzz'"]


def test_asking_for_an_action_says_where_to_ask():
    (doubt,) = doubts(graphlaw.query, "insert_copy(n, slot)")
    assert "'insert_copy' has rows only in a phase" in doubt and "rw.protect" in doubt
    assert doubts(graphlaw.query, "insert_copy(n, slot)", at="rw.protect") == []
    assert doubts(graphlaw.query, 'output_dtype("r", 0, "DT_FLOAT16"), file_format("air")') == []


@pytest.mark.parametrize("command", [["check"], ["optimize", "--dry-run"]])
def test_commands_warn_on_standard_error(tmp_path, command):
    (graph := tmp_path / "g.graph").write_text(TEXT)
    (policy := tmp_path / "mine.dl").write_text(SAFE + '.waive race("zzz", _).')
    run = CliRunner().invoke(main, [*command, str(graph), "--policy", str(policy)])
    assert run.stderr.count("mine.dl:2: there is no node named 'zzz'") == 1


@pytest.mark.parametrize("spelling", ["{}", '"{}"'])
def test_a_buffer_can_be_pasted_from_query(spelling):
    graph = graphlaw.loads('v = Variable(); "a/b:c" = Relu(v); r = Neg("a/b:c")')
    rows = graphlaw.query(graph, "output_buffer(n, 0, buffer)")
    assert len(rows) == 3
    for row in rows:
        buffer = spelling.format(row["buffer"])
        assert graphlaw.why(graph, f'output_buffer("{row["n"]}", 0, {buffer})').holds
        assert graphlaw.query(graph, f"output_buffer(n, 0, {buffer})") == [{"n": row["n"]}]
