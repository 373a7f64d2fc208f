"""What `optimize` says of the bytes that it copies."""

import pytest

from support.outputs import graphlaw, graphlaw_json, write_graph


@pytest.mark.parametrize(
    ("sizes", "total"),
    [
        (["-1"], "bytes copied: unknown;"),
        (["-1", "2"], "bytes copied: +8 B and 1 of unknown size;"),
        (["1", "2"], "bytes copied: +12 B;"),
    ],
)
def test_an_unknown_size_is_not_taken_for_none(tmp_path, sizes, total):
    lines = (f"w{i} = Variable() -> float[{size}]; sum{i} = HcomAllReduce(w{i})" for i, size in enumerate(sizes))
    command = ("optimize", write_graph(tmp_path / "sums.graph", "\n".join(lines)), "--dry-run")
    text = graphlaw(*command).stdout
    assert total in text
    assert text.count("(size unknown)") == graphlaw_json(*command)["unknown_sizes"] == sizes.count("-1")
