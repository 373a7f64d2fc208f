import pytest

from graphlaw import dumps, loads
from support.outputs import CONFLICT, graphlaw

WHOLE = dumps(loads(CONFLICT))
BUILT = WHOLE.replace('type: "Reshape"', 'type: "Reshape" output_i: 512')
WITHOUT_WEIGHTS = dumps(loads("c = Const(); out = NetOutput(c)"))
TENSORFLOW = 'node { name: "x" op: "NoOp" }'


@pytest.mark.parametrize("command", ["optimize", "convert"])
@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (WHOLE, None),
        (BUILT, "already built: a rewrite leaves its memory offsets and streams stale"),
        (WITHOUT_WEIGHTS, "advisory only: its constants have no values"),
        (TENSORFLOW, "advisory only: a graph read from tf_graphdef"),
    ],
    ids=["whole", "built", "without weights", "tensorflow"],
)
def test_writing_a_graph_warns_of_what_keeps_ge_from_running_it(tmp_path, command, text, warning):
    (tmp_path / "in.txt").write_text(text)
    result = graphlaw(command, tmp_path / "in.txt", "-o", tmp_path / "out.air")
    warnings = [line for line in result.stderr.splitlines() if ": warning: " in line]
    assert result.exit_code == 0
    assert [warning in line for line in warnings] == ([True] if warning else [])
