import struct

import pytest

from graphlaw.formats import loads
from graphlaw.formats.ge.writer import to_bytes
from support.damage import mutants, outcomes
from support.graphs import node_names, refusal

MODEL = to_bytes(loads("x = Data(); y = Relu(x)"))
widths = pytest.mark.parametrize("wide", [False, True])


def om(*, wide=False, version=2, encrypted=0, model_type=0, models=1, partitions=((1, b"weights"), (0, MODEL))):
    body = struct.pack("<I4x" if wide else "<I", len(partitions))
    offset = 0
    for kind, content in partitions:
        body += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(content))
        offset += len(content)
    body += b"".join(content for _, content in partitions)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, version << 28)
    struct.pack_into("<IBxB", header, 76, 0 if wide else len(body), encrypted, model_type)
    struct.pack_into("<I", header, 156, models)
    struct.pack_into("<Q", header, 184, len(body) if wide else 0)
    return bytes(header) + body


@widths
@pytest.mark.parametrize("version", [1, 2])
def test_either_header_goes_with_either_table(version, wide):
    graph = loads(om(version=version, wide=wide))
    assert (graph.origin.format, node_names(graph)) == ("om", ["x", "y"])


def test_only_the_second_header_has_a_model_count():
    assert "3 models" in loads(om(models=3)).origin.notes[-1]
    assert "3 models" not in loads(om(models=3, version=1)).origin.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encrypted": 1}, "encrypted"),
        ({"model_type": 5}, "bundle model"),
        ({"partitions": [(1, b"weights")]}, "no partition with a graph"),
        ({"partitions": [(1, b"")] * 2000}, "claims 2000 partitions"),
        ({"partitions": [(0, MODEL[:-3])]}, "truncated or damaged"),
    ],
)
def test_a_refusal_names_its_cause(options, cause):
    assert cause in refusal(om(**options))


@widths
def test_a_file_cut_anywhere_is_refused_as_truncated(wide):
    whole = om(wide=wide)
    for size in range(4, len(whole)):
        assert "truncated" in refusal(whole[:size])


@widths
def test_a_damaged_file_is_loaded_or_refused(wide):
    assert outcomes(mutants(om(wide=wide), 2000)) == {"loaded", "refused"}
