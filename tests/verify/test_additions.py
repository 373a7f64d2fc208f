"""`verify` takes a policy's additions to the model, and nothing else. rules/tests/verify_policy.dl has more cases."""

import pytest

import graphlaw
from graphlaw.language.compiler import examine
from graphlaw.language.shipped import JUDGE, RULES
from graphlaw.language.source import Diagnostics, Source

TAKING_AWAY = """
.import "safe.dl"
.import "verify.dl"
.decide input_rw(n, slot) { ReadOnly if node(n, "HcomAllReduce"). }
.decide effect(n, slot) { Passes if node(n, "HcomAllReduce"). }
.waive garbage_value(_, _, _).
.veto scope_writer(_).
.override removed_node
op_class(Variable, _) <= op_class(Constant, _).
op_class(Broadcast, "HcomAllReduce").
mere_copy(n) :- node(n, "Relu").
"""


@pytest.mark.parametrize("engine", ["numpy", "pydatalog"])
def test_no_construct_takes_a_fault_away(engine):
    before = graphlaw.loads("v = Variable(); sum = HcomAllReduce(v); d = Data(); r = Relu(d)")
    after = graphlaw.loads("v = Variable(); sum = HcomAllReduce(v); d = Data()")
    findings = graphlaw.verify(before, after, TAKING_AWAY, engine)
    assert findings == graphlaw.verify(before, after)
    assert {each.rule for each in findings} == {"garbage_value", "removed_node"}


def test_a_copy_that_a_policy_teaches_may_go():
    before = graphlaw.loads("d = Data(); c = MyCopy(d); r = Relu(c)")
    after = graphlaw.loads("d = Data(); r = Relu(d)")
    assert graphlaw.verify(before, after, '.import "safe.dl"\nop_class(Copy, "MyCopy").') == []
    assert graphlaw.verify(before, after)


@pytest.mark.parametrize(("roots", "default"), [([], 2), ([RULES / "verify.dl", JUDGE], 1)])
def test_a_policy_gives_no_parameter_of_the_model_another_default(roots, default):
    model = (RULES / "ops.dl").resolve()
    policy = Source("mine.dl", '.import "ops.dl"\n.param depth: number = 2\nscope_writer("Mine") :- depth > 0.')
    diagnostics = Diagnostics()
    edited = {model: model.read_text(encoding="utf-8") + "\n.param depth: number = 1"}
    compiled = examine([policy, *map(Source.read, roots)], diagnostics, edited)
    diagnostics.raise_errors()
    assert compiled.scope.parameters["depth"].default == default
