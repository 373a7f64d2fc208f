"""The prompt, through a pipe and through the line editor."""

import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import graphlaw
from graphlaw.analysis.analysis import Analysis
from graphlaw.cli import main, prompt
from graphlaw.cli.dialogue import Dialogue
from graphlaw.errors import GraphlawError
from graphlaw.tooling.growing_policy import GrowingPolicy

GRAPH = "w = Const(); sum = FusedSum(w); out = NetOutput(sum)"


@pytest.fixture
def policy(tmp_path):
    (path := tmp_path / "policy.dl").write_text('.import "ops.dl"\n')
    return path


@pytest.fixture
def session(tmp_path, policy):
    (graph := tmp_path / "g.graph").write_text(GRAPH)

    def run(text, policy=policy):
        done = CliRunner().invoke(main, ["repl", str(graph), "--policy", str(policy)], text, catch_exceptions=False)
        assert done.exit_code == 0
        return done

    return run


@pytest.fixture
def rules(policy):
    return GrowingPolicy(lambda: Analysis(graphlaw.loads(GRAPH), policy))


@pytest.mark.parametrize("question", ['node(n, "Const").', '?- node(n, "Const").'])
def test_a_question_may_be_typed_as_at_other_prompts(session, question):
    assert session(f"{question}\nrules\n").stdout == "n\nw\n(1 row)\n"


def test_rules_of_several_lines_are_added_asked_and_explained(session):
    text = """\ufeff// A comment.
        /// It has no input.
        .decl source(n: Node)
        source(n) :-
            node(n, _),
            !edge(_, _, n, _).
        source(n)
        help source
        why --depth 1 source("w")
        quit
        source(n)
    """
    assert session(text.replace("\n", "\r\n")).stdout.splitlines() == [
        "added as <entry 1>",
        "added as <entry 2>",
        "n",
        "w",
        "(1 row)",
        "source(n: Node)  [<entry 1>:2]",
        "    It has no input.",
        'source("w") holds  [<entry 2>:1]',
        "│  source(n) :- node(n, _), !edge(_, _, n, _).",
        '├─ node("w", "Const")',
        '└─ !edge(_, _, "w", _)',
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("scope_writer(3).", "nothing was added"),
        (":undo", "nothing to undo"),
        ("scope_writer(type) :- op(_, type), !scope_writer(type).", "depends on itself"),
        ("node(n\n", "expected ')'"),
        ("chek", "did you mean 'check'"),
        ("why", "give a fact"),
        ("why --depth 0 op", "at least 1"),
        ("undo", "nothing to undo"),
        ("missing.dl", "no such policy or file"),
    ],
)
def test_the_session_goes_on_after_a_mistake(session, entry, message):
    done = session(f'{entry}\nrules\nop("w", "Const")\n')
    assert message in done.stderr
    assert done.stdout == "true\n"


def test_a_new_fact_reaches_check_audits_and_passes_until_it_is_undone(session):
    asked = "check\noverwriting_collectives\noptimize\n"
    out = session(f'{asked}scope_writer("FusedSum"). op_class(Collective, "FusedSum").\n{asked}undo\n{asked}', "safe")
    before, _, rest = out.stdout.partition("added as <entry 1>\n")
    during, _, after = rest.partition("took back <entry 1>\n")
    assert before == after and "no findings\n" in before and "(0 rows of" in before and "nothing to do" in before
    assert "1 error\n" in during and "(1 row of" in during and "copy input 0 of sum" in during


def test_what_an_entry_does_not_affect_is_not_evaluated_again(rules):
    before = rules.analysis.database
    rules.add('scope_writer("FusedSum").')
    assert rules.analysis.database.table("is_a") is before.table("is_a")
    assert len(rules.analysis.database.table("scope_writer")) == len(before.table("scope_writer")) + 1


def test_reload_keeps_the_entries_and_survives_a_broken_file(rules, policy):
    rules.add('.decl mine(type: symbol)\nmine(type) :- scope_writer(type), contains("Fused", type).')
    policy.write_text('.import "ops.dl"\nscope_writer("FusedSum").\n')
    rules.reload()
    policy.write_text("scope_writer(")
    with pytest.raises(GraphlawError, match=r"policy\.dl:1:"):
        rules.reload()
    assert len(rules.analysis.database.table("mine")) == 1


def test_a_long_answer_is_cut_on_a_terminal(rules, capsys):
    Dialogue(rules, most_rows=2).hold(["name(_, name)"])
    assert capsys.readouterr().out == "name\nout\nsum\n(the first 2 of 3 rows)\n"


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("wh", ["why", "why-not"]),
        ("why-", ["why-not"]),
        ("why scope_w", ["scope_writer"]),
        ("is_a(n, Cons", ["Constant"]),
        ('edge("w", 0, "s', ['"sum"']),
        ('node(n, "Fu', ['"FusedSum"']),
        ("x = wh", []),
    ],
)
def test_completion(rules, typed, offers):
    assert [each.text for each in prompt.Words(rules).get_completions(Document(typed), CompleteEvent())] == offers


def test_enter_ends_only_a_finished_entry_and_history_outlives_the_session(rules, tmp_path, monkeypatch):
    monkeypatch.setattr(prompt, "user_state_path", lambda *_, **__: tmp_path)
    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        keyboard.send_text("dropped\x03a(x) :-\rb(x).\r\x04")
        assert list(prompt.typed_entries(rules)) == ["a(x) :-\nb(x)."]
    assert list(prompt.FileHistory(tmp_path / "history").load_history_strings()) == ["a(x) :-\nb(x)."]


def test_help_lists_and_defines_the_algorithms(session):
    listing, _, definition = session("help\nhelp components\n").stdout.partition(".algorithm ")
    assert "nearest_before" in listing
    assert definition.startswith("components(edges(src: V, dst: V)) -> (vertex: V, leader: V)\n    For each `vertex`")
