import pytest
import torch

import graphlaw
from graphlaw.torch import optimize, verify
from support.torch_runs import exported, observed, ops


def branch(first="a.sin()", second="a.cos()", operand="y"):
    return f"torch.cond(x.sum() > 0, lambda a: {first}, lambda a: {second}, ({operand},))"


def loop(body="a + b, b * 2", operands="x, y"):
    return f"torch.while_loop(lambda a, b: a.sum() < 999, lambda a, b: ({body}), ({operands}))[0]"


def block(setting, inside):
    return f"with torch.{setting}: {inside}\n    "


BRANCH, LOOP = (f"return ({each} + 1).clone() * 2" for each in (branch(), loop()))
AUTOCAST = block("autocast('cpu')", "t = x @ y") + "return (t + x).clone() * 2"
WRITING_LOOP = f"return {loop('a + y[0].add_(1), b + 1', 'x, i')}"


@pytest.mark.parametrize("text", [BRANCH, LOOP])
def test_subgraphs_are_read(read, text):
    graph = read(exported(text))
    assert len(graphlaw.query(graph, "subgraph(_, branch, _)")) == 2
    assert graphlaw.check(graph) == []
    assert graphlaw.query(graph, 'writer(_buffer, _), origin(_buffer, n, 0), op(n, "Data")') == []


def test_a_write_in_a_loop_reaches_its_operand(read):
    rows = graphlaw.query(read(exported(WRITING_LOOP)), 'writer(_buffer, "while_loop"), origin(_buffer, n, 0)')
    assert rows == [{"n": "y"}]


def test_a_conflict_within_a_branch_is_found(read):
    inside = "(lambda t: t[1:].add_(t[:3]).sum())(a * 2)"
    findings = graphlaw.check(read(exported(f"return {branch(inside, 'a.sum()')}")))
    assert [each.rule for each in findings] == ["reads_what_it_writes"]


def test_a_branch_that_returns_its_operand_is_found_and_not_trusted(read):
    program = exported(f"{branch('a')}.add_(1); return y + 1")
    assert [each.rule for each in graphlaw.check(read(program))] == ["branch_result_overwritten"]
    assert "undecided: cond may return an operand, or one tensor twice" in messages(program, program)


@pytest.mark.parametrize("text", [BRANCH, LOOP, AUTOCAST])
def test_the_program_around_a_subgraph_is_optimized_and_proved(text):
    program = exported(text)
    after = optimize(program)
    assert "clone" not in ops(after.graph_module)
    assert observed(after.module()) == observed(program.module())
    assert verify(program, after) == []


def test_a_branch_may_read_a_tensor_that_it_is_not_given():
    held = torch.zeros(2)

    def step(x):
        new = held + 1
        (old,) = torch.ops.higher_order.cond(x.sum() > 0, lambda a: (a * a,), lambda a: (-a,), (x,))
        held.copy_(new)
        return old

    before = torch.fx.experimental.proxy_tensor.make_fx(step, tracing_mode="fake", _allow_non_fake_inputs=True)(
        torch.ones(2)
    )
    inner = before.true_graph_0
    inner.register_buffer("held", held)
    product = inner.graph.output_node().prev
    with inner.graph.inserting_before(product):
        product.update_arg(1, inner.graph.get_attr("held"))
    inner.recompile()
    after = optimize(before)
    held.fill_(3)
    assert after(torch.ones(2)).tolist() == [3, 3]


def messages(before, after):
    return [finding.message for finding in verify(before, after)]


def test_a_copy_within_a_branch_may_go():
    assert verify(exported(BRANCH.replace("a.sin", "a.clone().sin")), exported(BRANCH)) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BRANCH, BRANCH.replace("cos", "sin")),
        (BRANCH, BRANCH.replace("(y,)", "(x,)")),
        (LOOP, LOOP.replace("b * 2", "a * 2")),
        (LOOP, LOOP.replace("999", "9")),
        (AUTOCAST, AUTOCAST.replace("'cpu'", "'cpu', enabled=False")),
        (WRITING_LOOP, WRITING_LOOP),
    ],
)
def test_a_subgraph_that_differs_or_writes_is_not_proved(before, after):
    assert {finding.rule for finding in verify(exported(before), exported(after))} == {"undecided"}


def test_a_write_within_a_block_is_followed():
    text = "o = x.clone()\n    " + block("enable_grad()", "x.add_(1)") + "return o * 2"
    after = exported(text.replace(".clone()", ""))
    assert after.graph.find_nodes(op="call_function", target=torch.ops.higher_order.wrap_with_set_grad_enabled)
    (message,) = messages(exported(text), after)
    assert message.startswith("input 0 of mul now sees what add__body::add_ writes")
