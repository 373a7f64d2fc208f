"""An op's outline is its encoding without what identifies it. Models repeat their layers, so most ops share theirs."""

from graphlaw.graph.schema import op_outline

IDENTIFYING_FIELDS = ("name", "id", "input", "input_name", "src_name", "dst_name")
_, _Outlines, _Encoded = op_outline(without=IDENTIFYING_FIELDS)


def outlines_of(ops: list[bytes]) -> list[bytes]:
    return outlines(_Encoded(op=ops).SerializeToString())


def outlines(ops: bytes) -> list[bytes]:
    """Of all ops in an encoded GraphDef, without a step in Python for each."""
    parsed = _Outlines.FromString(ops)
    parsed.DiscardUnknownFields()
    each: list[bytes] = _Encoded.FromString(parsed.SerializeToString()).op[:]
    return each
