import copy
import operator
import warnings

import pytest
import torch

from graphlaw.torch import guard, verify
from support.torch_runs import as_written, by_inductor, exported, function, functional, inputs, observed, random_program

SWAP = "o = x.clone(); x.copy_(y); y.copy_(o); return x.sum()"


def rules(before, after):
    return sorted({finding.rule for finding in verify(as_written(before), as_written(after))})


@pytest.mark.parametrize(
    "text",
    [
        "x[1:][:, 2].add_(1); return x.sum()",
        "x.view(2, 4, 2)[1][i] = y[:2, :2]; return y @ x",
        "t = x @ y; step_(t[:2]); blend_(t[2:], y[2:]); return t @ y",
        "x.diagonal().copy_(y[0]); x[::2, 1:] = y[:2, :3]; return x.sum()",
        SWAP,
    ],
)
def test_a_program_is_its_functional_form(text):
    assert verify(functional(text), as_written(text)) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("o = x.clone(); x.add_(1); return o * 2", "x.add_(1); return x * 2", "wrong_read"),
        ("x.add_(1); return x * 2", "o = x.clone(); x.add_(1); return o * 2", "wrong_read"),
        ("t = x.clone(); t[0].add_(1); return t * 2", "x[0].add_(1); return x * 2", "wrong_read"),
        ("blend_(x, x.clone())", "blend_(x, x)", "reads_while_writing"),
        ("t = x + y; return t - t[:1]", "t = x + y; return t.sub_(t[:1])", "reads_while_writing"),
        ("return x.clone()", "return x", "changed_sharing"),
        ("return (x + y).t().contiguous()", "return (x + y).t()", "changed_strides"),
        ("return x + x", "return x * 2", "undecided"),
        ("return x + 1", "return x + 2", "undecided"),
        ("return x + 1, 1", "return x + 1, 2", "undecided"),
        ("return torch.rand(4) - torch.rand(4)", "r = torch.rand(4); return r - r", "undecided"),
        ("x[i] = 5.0", "x[i] = 6.0", "undecided"),
        (
            "return torch.as_strided_copy(x[1].clone(), (2,), (1,), 0)",
            "return torch.as_strided_copy(x[1], (2,), (1,), 0)",
            "undecided",
        ),
        ("return x.t().contiguous().uniform_() @ y", "return x.t().clone().uniform_() @ y", "undecided"),
        ("return {'a': x + 1, 'b': y + 1}", "return {'b': x + 1, 'a': y + 1}", "undecided"),
        ("t = torch.empty(0); torch.add(x, y, out=t); return t", "return x + y", "undecided"),
        (
            "return torch.ops.aten.resize(x.t().contiguous(), (8,))",
            "return torch.ops.aten.resize(x.t(), (8,))",
            "undecided",
        ),
        ("return (x + 1, x + 2), x + 3", "return x + 1, (x + 2, x + 3)", "undecided"),
        ("x[0].add_(1)", "x[1].add_(1)", "undecided"),
        ("x.clone().t_(); return y + 1", "x.t_(); return y + 1", "undecided"),
    ],
)
def test_a_rewrite_that_is_not_proved(before, after, expected):
    assert rules(before, after) == [expected]


def test_the_stride_of_an_axis_of_size_one_does_not_count():
    text = "t = (x * 2).view(1, 4, 4).transpose(0, 1); return t.add{}(y[:, None]).expand(4, 2, 4).sum()"
    assert rules(text.format(""), text.format("_")) == []


def test_sizes_are_worked_out_again_after_a_pass():
    before = as_written("return x[: x.shape[0] - 1] * 2", "symbolic")
    after = torch.fx.GraphModule(before, copy.deepcopy(before.graph))
    assert verify(before, after) == []
    (node,) = after.graph.find_nodes(op="call_function", target=operator.sub)
    node.update_arg(1, 2)
    assert verify(before, after)


def test_a_slice_that_is_whole_only_at_the_traced_size_is_not_proved():
    before = as_written("return x[:] * 2", "symbolic")
    after = torch.fx.GraphModule(before, copy.deepcopy(before.graph))
    view = after.graph.output_node().prev.prev
    view.target, view.args = torch.ops.aten.slice.Tensor, (view.args[0], 0, 0, 5)
    for _ in range(2):
        assert "holds for the traced sizes" in verify(before, after)[0].message


def test_a_program_for_fewer_sizes_is_not_the_same():
    wide, narrow = exported("return x * 2", axis=0), exported("return x[:8] * 2", axis=0)
    assert "holds only if" in verify(wide, narrow)[0].message
    assert verify(narrow, wide) == []


def test_a_graph_that_cannot_run_is_undecided():
    before = as_written("return x.split(2)[1] + 1")
    after = torch.fx.GraphModule(before, copy.deepcopy(before.graph))
    after.graph.find_nodes(op="call_function", target=operator.getitem)[-1].update_arg(1, 2)
    assert [each.rule for each in verify(before, after)] == ["undecided"]


@pytest.mark.parametrize(("old", "new", "findings"), [("0.0", "-0.0", 1), ("nan", "nan", 0)])
def test_constants_are_compared_bit_for_bit(old, new, findings):
    assert len(verify(*(as_written(f"return x / torch.tensor([float('{c}')])") for c in (old, new)))) == findings


def test_a_program_with_another_input_is_not_the_same():
    before = as_written("return x + 1")
    after = torch.fx.GraphModule(before, copy.deepcopy(before.graph))
    after.graph.erase_node(after.graph.find_nodes(op="placeholder")[-1])
    assert [each.message for each in verify(before, after)] == [
        "undecided: i_1 is an input of only one of the programs"
    ]


def test_an_idle_dropout_draws_no_numbers():
    assert verify(exported("return torch.dropout(x, 0.5, False) + 1"), exported("return x + 1")) == []


def test_a_wrong_read_names_the_write():
    before = functional(SWAP)
    (finding,) = verify(before, by_inductor(before))
    assert finding.message == "input 1 of copy__1 now sees what copy_ writes, and so gets another value"


def test_inductor_is_accepted_only_where_it_is_right():
    verdicts = []
    for text in (SWAP, "x[i] = 5; o = x.clone(); x.add_(1); return o", *map(random_program, range(20))):
        before = functional(text)
        after = by_inductor(before)
        verdicts.append((observed(before) == observed(after), not verify(before, after)))
    assert (False, True) not in verdicts
    assert (False, False) in verdicts
    assert verdicts.count((True, True)) >= 9 * verdicts.count((True, False))


class Lowering(Exception):
    pass


def compile_up_to_lowering(text, monkeypatch):
    """No C++ compiler is needed for the passes before it."""

    def stop(*_, **__):
        raise Lowering("reached")

    monkeypatch.setattr("torch._inductor.graph.GraphLowering.run", stop)
    torch._dynamo.reset()
    with guard(), torch.no_grad():
        torch.compile(function(text), fullgraph=True)(*inputs())


def test_the_guard_explains_the_swap(monkeypatch):
    with pytest.raises(Exception, match=r"(?s)remove_noop_ops changes what.*now sees what copy_ writes.*program\.py:2"):
        compile_up_to_lowering(SWAP, monkeypatch)


@pytest.mark.parametrize(
    "text",
    [
        "step_(x); x[i] = y[:2]; return x.clone() @ y",
        "x[i] = 5.0; return x[1], y.clone() + 1",
        "torch._foreach_add_([x, y], 1)",
    ],
)
def test_the_guard_lets_a_sound_rewrite_pass(text, monkeypatch):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "graphlaw")
        with pytest.raises(Exception, match="Lowering: reached"):
            compile_up_to_lowering(text, monkeypatch)
