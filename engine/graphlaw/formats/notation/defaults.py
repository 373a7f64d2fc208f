"""What the notation fills in where the text says nothing. The printer leaves out the same."""

from collections.abc import Container, Sequence

from graphlaw.formats.notation.syntax import DTYPES, TensorType

ROOT_NAME = "main"
TYPE = TensorType(DTYPES["float"], (256,))
LAYOUT = "ND"

PARAMETER, RESULT = "Data", "NetOutput"
PARENT_INDEX = "_parent_node_index"

OP_FIELDS = ("stream_id", "input_i", "output_i", "workspace", "workspace_bytes")
"""What a build gives a node. All but the first are lists."""


def output_count(op_type: str) -> int:
    return 0 if op_type in (RESULT, "NoOp") else 1


def typing_slot(output_name: str, input_names: Sequence[str], connected: Container[int]) -> int | None:
    """The input whose type an output takes: that of the same name, or else the first connected one."""
    if output_name and output_name in input_names:
        return input_names.index(output_name)
    return next((slot for slot in range(len(input_names)) if slot in connected), None)
