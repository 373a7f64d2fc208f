import tomllib
from pkgutil import resolve_name

import pytest
import torch

import graphlaw
from graphlaw.torch import backend, optimize, verify
from support.shared import REPOSITORY
from support.torch_runs import as_written, exported, function, functional, inputs, observed, ops, random_program

VIEWS = {"slice", "select", "t", "view", "diagonal", "as_strided", "expand", "getitem"}


def work(module):
    return " ".join(op for op in ops(module) if op not in VIEWS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x.mul_(2).add_(y); return x.sum()", "mul_ add_ sum"),
        ("x.t()[1].mul_(2); return x.sum()", "mul_ sum"),
        ("x[1:][:, 2].add_(1); return x.sum()", "add_ sum"),
        ("x.view(2, 4, 2)[1][i] = y[:2, :2]; return y @ x", "index_put_ mm"),
        ("t = x @ y; step_(t[:2]); step_(t[2:]); return t @ y", "mm step_ step_ mm"),
        ("o = x.clone(); x.copy_(y); y.copy_(o); return x.sum()", "clone copy_ copy_ sum"),
        ("t = x @ y; return t - t[:1].expand(4, 4)", "mm sub"),
        ("t = x @ y; u = t.clone(); both_(u, x); return u + t", "mm clone both_ add_"),
    ],
)
def test_functional_updates_go_in_place(text, expected):
    before = functional(text)
    code, after = before.code, optimize(before)
    assert work(after) == expected
    assert observed(after) == observed(function(text))
    assert before.graph.python_code("self").src.strip() in code


@pytest.mark.parametrize(
    ("text", "clones"),
    [
        ("return x.clone() @ y", 0),
        ("return (x @ y).clone()", 0),
        ("return x.clone().clone()", 1),
        ("t = x @ y; return t.clone(), t.clone()", 1),
        ("t = x @ y; return t, t.clone().t()", 1),
        ("return x.t().clone(memory_format=torch.contiguous_format).view(-1) * 2", 1),
        ("return x[2:].clone().as_strided((2, 2), (1, 2), 0) * 2", 1),
        ("t = x @ y; blend_(t, t.clone()); return t", 1),
        ("t = x.clone(); t.t_(); return t @ x", 1),
        (
            "t, u = x * 2, y * 2; t.t_(); return u.clone().view(-1) + 1, "
            "t.clone(memory_format=torch.contiguous_format).view(-1)",
            1,
        ),
    ],
)
def test_a_clone_stays_only_if_someone_could_tell(text, clones):
    after = optimize(as_written(text))
    assert ops(after).count("clone") == clones
    assert observed(after) == observed(function(text))


@pytest.mark.parametrize("seed", range(20))
def test_a_random_program_runs_as_it_did(seed):
    text = random_program(seed)
    before = (functional if seed % 3 else as_written)(text)
    after = optimize(before)
    assert observed(after) == observed(before), text


def test_inputs_that_share_memory_are_one_buffer():
    def shared():
        x, _, i = inputs()
        return [x, x.t(), i]

    program = function("o = x.clone(); y.add_(1); return o @ o")
    traced = torch.fx.experimental.proxy_tensor.make_fx(program, tracing_mode="fake")(*shared())
    assert observed(optimize(traced), shared()) == observed(program, shared())


def test_the_result_holds_for_other_symbolic_sizes():
    text = "t = (x @ y).clone(); x.copy_((x + t).index_put((i,), y[0])); return t[1:] * x.shape[0]"
    after = optimize(as_written(text, "symbolic"))
    assert "clone" not in ops(after)
    assert "copy_" not in ops(after)

    def larger():
        return [torch.arange(36.0).reshape(6, 6), torch.eye(6) * 2, torch.tensor([0, 1])]

    assert observed(after, larger()) == observed(function(text), larger())


def test_symbolic_windows_that_overlap_are_not_written():
    text = "return torch.empty(4, 3, 2).copy_((x * 3).unfold(1, 2, 1) + 1)"
    assert observed(optimize(as_written(text, "symbolic"))) == observed(function(text))


def test_a_copy_at_the_traced_size_may_be_a_view_at_another():
    text = "return (x[:, :2].contiguous() + 1).sum()"
    after = optimize(exported(text, axis=1)).graph_module
    assert observed(after, [torch.ones(4, 2), *inputs()[1:]])[0][0] == [[1, 1]] * 4


def test_a_number_that_is_known_in_advance_is_still_read():
    text = "o = i.clone(); i.add_(1); n = o[0].item(); torch._check(n == 3); return x * n"
    assert observed(optimize(exported(text)).module()) == observed(function(text))


def test_an_op_that_returns_its_input_is_no_update():
    text = "return (torch.conj_physical(x) + 1).sum(), torch.conj_physical(y).mul_(2).sum()"
    assert observed(optimize(exported(text)).module()) == observed(function(text))


def test_nothing_is_rewritten_under_a_setting_that_is_not_known():
    text = "with torch.autocast('cpu'): t = x @ y\n    return t + x"
    traced = torch.fx.experimental.proxy_tensor.make_fx(function(text), pre_dispatch=True)(*inputs())
    assert observed(optimize(traced)) == observed(function(text))


class Halves(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.zeros(4, 4))
        self.register_buffer("lower", self.rows[2:])

    def forward(self, x, y, i):
        old = self.lower.clone()
        self.rows.add_(x)
        return old @ y


def test_buffers_share_memory_in_a_program_that_was_saved(tmp_path):
    torch.export.save(torch.export.export(Halves(), tuple(inputs())), tmp_path / "model.pt2")
    assert observed(optimize(torch.export.load(tmp_path / "model.pt2")).module()) == observed(Halves())


class Cache(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.eye(4) / 50)
        self.register_buffer("rows", torch.zeros(4, 4))

    def forward(self, x, y, i):
        self.rows.copy_(self.rows.index_copy(0, i, y[:2]))
        return (x @ self.weight).tanh().mul(2).clone() @ self.rows


@pytest.mark.parametrize("decomposed", [False, True])
def test_an_exported_program_stays_one(decomposed):
    program = torch.export.export(Cache(), tuple(inputs()))
    program = program.run_decompositions({}) if decomposed else program
    with torch.no_grad():
        after = optimize(program)
        assert isinstance(after, torch.export.ExportedProgram)
        assert "clone" not in ops(after.graph_module)
        assert ("index_copy_" in ops(after.graph_module)) is not decomposed
        assert observed(after.module()) == observed(Cache())
    assert verify(program, after) == []


def test_what_autograd_keeps_is_not_overwritten():
    program = torch.export.export(Cache(), tuple(inputs()))
    modules = [Cache(), optimize(program).module()]
    for module in modules:
        module(*inputs()).sum().backward()
    assert torch.equal(modules[0].weight.grad, modules[1].weight.grad)


def test_an_input_of_make_fx_may_require_a_gradient():
    x = torch.ones(2, requires_grad=True)
    optimize(torch.fx.experimental.proxy_tensor.make_fx(lambda a: (a.exp() + 1).sum())(x))(x).backward()
    assert torch.equal(x.grad, x.exp())


def test_a_clone_may_get_its_input_by_name():
    before = as_written("return x.clone() @ y")
    (clone,) = before.graph.find_nodes(op="call_function", target=torch.ops.aten.clone.default)
    clone.args, clone.kwargs = (), {"self": clone.args[0]}
    assert ops(optimize(before)) == ["mm"]


def test_a_graph_without_examples_is_left_with_a_warning():
    traced = torch.fx.symbolic_trace(function("return x.clone() + y"))
    with pytest.warns(UserWarning, match="x has no example value"):
        assert optimize(traced).code == traced.code


def test_a_plain_module_is_refused():
    with pytest.raises(graphlaw.GraphlawError, match="not Cache"):
        optimize(Cache())


def test_the_backend_trains_as_eager_does():
    def trained(compile):
        torch.manual_seed(0)
        layers = torch.nn.Conv2d(2, 3, 1), torch.nn.BatchNorm2d(3), torch.nn.ReLU(inplace=True)
        net = torch.nn.Sequential(*layers)
        compile(net)(torch.randn(2, 2, 3, 3)).square().sum().backward()
        return [each.tolist() for each in (*net.buffers(), *(weight.grad for weight in net.parameters()))]

    assert trained(lambda net: torch.compile(net, backend=backend, fullgraph=True)) == trained(lambda net: net)


STALE = "o = y.clone(); x.add_(1); return o * 2"


def sharing_inputs():
    x, _, i = inputs()
    return [x, x[:], i]


def test_the_backend_notices_when_inputs_come_to_share_memory():
    compiled = torch.compile(function(STALE), backend=backend, fullgraph=True)
    compiled(*inputs())
    assert observed(compiled, sharing_inputs()) == observed(function(STALE), sharing_inputs())


def test_a_trace_that_has_lost_the_sharing_of_its_inputs_is_not_trusted(tmp_path):
    module = type("Program", (torch.nn.Module,), {"forward": staticmethod(function(STALE))})()
    torch.export.save(torch.export.export(module, tuple(sharing_inputs())), tmp_path / "model.pt2")
    real = torch.fx.experimental.proxy_tensor.make_fx(function(STALE))(*sharing_inputs())
    for before in (real, torch.export.load(tmp_path / "model.pt2")):
        after = optimize(before)
        assert "clone" in ops(getattr(after, "graph_module", after))
        assert "lost which inputs share memory" in verify(before, after)[0].message


def test_the_module_of_an_exported_program_with_a_constant_is_optimized_and_proved():
    before = exported("return x.clone() @ (y * torch.tensor([2.0]))").module()
    after = optimize(before)
    assert "clone" not in ops(after)
    assert observed(after) == observed(before)
    assert verify(before, after) == []


def test_a_batched_tensor_is_left_with_a_warning():
    with pytest.warns(UserWarning, match="no plain strided tensor"):
        optimize(exported("return torch.vmap(lambda a: a + 1)(x)"))


def test_the_caller_may_update_a_result_of_the_backend():
    x, y, _ = inputs()
    compiled = torch.compile(lambda a: (a @ y).t() + 1, backend=backend, fullgraph=True)
    compiled(x.requires_grad_()).mul_(2).sum().backward()
    assert torch.equal(x.grad, torch.full((4, 4), 2.0) @ y.t())


def test_the_backend_has_an_entry_point():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    assert resolve_name(project["entry-points"]["torch_dynamo_backends"]["graphlaw"]) is backend
