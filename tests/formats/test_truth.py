"""Real TensorFlow and ONNX files whose truth is known, checked with no flags."""

import pytest

from graphlaw import check, load, optimize
from support.graphs import node_names
from support.shared import SHARED, needs_shared

pytestmark = needs_shared

RACING = """
    tf1_race_resource.meta tf1_ema_unordered.meta first_train_op.meta.pbtxt tf1_while_race.meta tf1_inplace_add.meta
    rng_state.pbtxt geop_race.pbtxt tf1_commuting_adds.meta
"""
RIGHT = """
    tf1_fetched_loss.meta tf1_critical_section.meta tf1_ema_ordered.meta tf2_adam_bn.pb tf2_cond_var.pb tf2_mirrored.pb
    tf2_while_pure.pb tf2_steps_loop.pb tf2_adam_bn_savedmodel counter_savedmodel geop_while_loop.pbtxt
    ghm_graph.pbtxt.gz ../loop11.onnx ../silero_vad_16k_op15.onnx ../kws_lstm.tf.pb
"""


def loaded(name, **options):
    return load(SHARED / "graphs/tensorflow" / name, **options)


@pytest.mark.parametrize("name", RACING.split())
def test_a_program_whose_result_varies_has_a_race_and_nothing_else(name):
    found = check(loaded(name))
    assert found
    assert all(finding.severity == "error" and finding.rule.startswith("race") for finding in found)


@pytest.mark.parametrize("name", RIGHT.split())
def test_a_right_program_has_no_finding(name):
    assert check(loaded(name)) == []


def test_a_summary_races_once_it_is_fetched_with_the_update():
    assert [each.rule for each in check(loaded("tf1_fetched_loss.meta", keep=["step", "weight_mean_1"]))] == ["race"]


@pytest.mark.parametrize(("name", "copy"), [("read_variable.pbtxt", "read"), ("device_identity.pbtxt", "to_dev1")])
def test_a_copy_that_tensorflow_needs_stays(name, copy):
    assert copy in node_names(optimize(loaded(name)).graph)
