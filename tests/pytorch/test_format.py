import runpy

import pytest
import torch

import graphlaw
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.torch import modules, optimize, to_graph
from support.shared import REPOSITORY
from support.torch_runs import as_written, blend_, exported, function, functional, observed, random_program


def sharing(graph, name):
    rows = graphlaw.query(graph, f'output_buffer("{name}", 0, _buffer), output_buffer(n, _, _buffer)')
    return {row["n"] for row in rows} - {name}


def test_views_are_those_that_run_as_views(read):
    text = (
        "return x.reshape(-1), x.contiguous(), torch.dropout(x, 0.5, False), y.t().reshape(-1), y.double(), y.split(2)"
    )
    graph = read(exported(text))
    assert sharing(graph, "x") >= {"reshape", "dropout"}
    assert sharing(graph, "y") == {"t", "split"}


@pytest.mark.parametrize("axis", [None, 0])
def test_a_write_through_an_idle_dropout_stays_off_the_input(axis):
    text = "t = x.clone(); torch.dropout(t, 0.5, False).add_(1); return t * 2, (torch.dropout(x, 0.0, True) + 1).sum()"
    assert observed(optimize(exported(text, axis)).module()) == observed(function(text))


def test_each_result_of_meshgrid_is_a_view_of_its_own_input(read):
    graph = read(exported("return torch.meshgrid(x[0], y[0], indexing='xy')"))
    rows = graphlaw.query(graph, 'output_buffer("meshgrid", out, _buffer), origin(_buffer, n, 0)')
    assert rows == [{"out": 0, "n": "x"}, {"out": 1, "n": "y"}]


def test_batch_norm_writes_its_statistics_only_in_training(read):
    call = "torch.batch_norm(x, None, None, y[0], y[1], {}, 0.1, 0.1, False)"
    graph = read(exported(f"return {call.format(True)}, {call.format(False)}"))
    assert graphlaw.query(graph, "writer(_, n)") == [{"n": "batch_norm"}]


@pytest.mark.parametrize(
    ("call", "found"),
    [
        ("x[1:].add_(x[:3])", True),
        ("x[:2].add_(x[2:])", False),
        ("x[:, 0].add_(x[:, 1])", False),
        ("x.mul_(x)", False),
        ("torch.where(x > 0, x, y, out=x)", False),
    ],
)
def test_only_parts_that_meet_conflict(read, call, found):
    findings = graphlaw.check(read(exported(f"{call}; return y + 1")))
    assert [each.rule for each in findings] == ["reads_what_it_writes"] * found


class Overlapping(torch.nn.Module):
    def forward(self, x):
        x[1:].add_(x[:3])
        return x + 1


def test_a_finding_gives_the_source_line(read):
    (finding,) = graphlaw.check(read(torch.export.export(Overlapping(), (torch.ones(4),))))
    assert finding.framework_names == {"add_": (f"{__file__}:{Overlapping.forward.__code__.co_firstlineno + 1}",)}


def test_symbolic_sizes_count_as_their_examples(read):
    graph = read(exported("return (x * 2).reshape(x.shape[0] * 4)", axis=0))
    assert graphlaw.query(graph, 'output_bytes("mul", 0, bytes)') == [{"bytes": 64}]
    assert graphlaw.memory(graph).peak_bytes >= 128


def test_a_file_knows_a_custom_op_only_once_it_is_functional(tmp_path):
    program = exported("blend_(x, y); return x + 1")
    for each, unknown in ((program, {"graphlaw_tests.blend_": 1}), (program.run_decompositions({}), {})):
        torch.export.save(each, tmp_path / "model.pt2")
        assert graphlaw.check(graphlaw.load(tmp_path / "model.pt2")).coverage.may_write == unknown
        assert graphlaw.query(to_graph(each), "writer(_, n), op(n, type)")[0]["type"] == str(
            blend_._opoverload.overloadpacket
        )


@pytest.mark.parametrize(
    ("rest", "expected"),
    [("return wait(g) + 1", []), ("return g + 1", ["missing_wait"]), ("x.add_(1); return wait(g)", ["race"])],
)
def test_a_collective_runs_until_its_wait(rest, expected):
    start = "c = torch.ops._c10d_functional; wait = c.wait_tensor; g = c.all_gather_into_tensor(x, 2, '0')"
    assert [each.rule for each in graphlaw.check(to_graph(as_written(f"{start}; {rest}")))] == expected


def test_equal_calls_are_replayed_once_to_the_same_effect(monkeypatch):
    def calls():
        bodies = (modules.read(functional(random_program(seed)), Mode.ALL).body for seed in (1, 2, 4, 5))
        return [(call.signature, call.outputs, call.shares, call.tags) for body in bodies for call in body.calls]

    once = calls()
    monkeypatch.setattr(fx.Program, "_once", lambda _, key, work: work())
    assert calls() == once


def test_the_table_of_schemas_is_current():
    script = runpy.run_path(REPOSITORY / "scripts" / "torch_schemas.py")
    assert set(script["TABLE"].read_text("utf-8").splitlines()) <= set(script["lines"]())
