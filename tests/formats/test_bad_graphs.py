import gzip
import io
import random
import tarfile
from codecs import BOM_UTF8

import pytest

from graphlaw import packing
from graphlaw.errors import GraphlawError
from graphlaw.formats import dumps, load, loads
from graphlaw.formats.ge.writer import to_bytes, to_model
from support.graphs import BRANCHING, refusal

MODEL = to_model(loads(BRANCHING))
TEXT = dumps(loads(BRANCHING)).encode()
BINARY = to_bytes(loads(BRANCHING))
LONG_COMMENT = b"#" + b"-" * 40_000 + b"\n"


def graph(name, *ops):
    return f'graph {{ name: "{name}" {" ".join(ops)} }}\n'


def op(name, *inputs, subgraphs=(), slots=2):
    fields = [f'input: "{entry}"' for entry in inputs] + [f'subgraph_name: "{each}"' for each in subgraphs]
    return f'op {{ name: "{name}" type: "T" {" ".join(fields)} {"input_desc {} " * slots} output_desc {{}} }}'


def archive(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        BOM_UTF8 + TEXT,
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b" "),
        TEXT.replace(b" {", b": <").replace(b"}", b">"),
        "# 图 = op {\n\n".encode() + TEXT,
        BOM_UTF8 + (LONG_COMMENT + TEXT).replace(b"\n", b"\r\n"),
        gzip.compress(TEXT[:100]) + gzip.compress(TEXT[100:]),
        archive({"._dump.txt": b"metadata", "dump.txt": TEXT}),
        BOM_UTF8 + BRANCHING.replace("\n", " // note\r\n").encode(),
        BRANCHING.replace("\n", "\r"),
    ],
    ids=["bom", "crlf", "one line", "angles", "comment", "large", "gzip in parts", "tar", "notation", "notation cr"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert to_model(loads(content)) == MODEL


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (BOM_UTF8 + b" \n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b'{"graph": {"op": []}}', "not a graph"),
        (b"Some notes.\nx = 3\n", "not a graph"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a graph"),
        (b"\x0a\x03abc\x3a\x02\x08\x01", "not a graph"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (b'\x1b[32mnode { name: "a" op: "Const" }\x1b[0m', ":1: the text holds a terminal's colour code"),
        (b'graph {\n name: "a\0" }', ":2: the text holds the control character 0x00"),
        (b"x = Data()\ny = Neg(x)\0", ":2: the text holds the control character 0x00"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (TEXT.replace(b'"flag"', '"标志"'.encode("gbk")), ":5: the text is not UTF-8"),
        (gzip.compress(TEXT)[:-20], "gzip data is truncated"),
        (archive({"a": TEXT, "b": TEXT}), "holds 2 files"),
        (b"graph { " + b"attr { value { g { " * 500 + b"}}}" * 500 + b"}", "too deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            graph("g", op("conv"), op("b", "conw:0")),
            "node 'b' has an input from 'conw', which is not a node of that graph; did you mean 'conv'?",
        ),
        (graph("g", op("a"), op("b", "a")), "node 'b' has the input 'a', which is not of the form"),
        (graph("g", op("a"), op("b", "a:99999999999")), "which is not of the form"),
        (graph("g", op("a"), op("b", "a:1")), "node 'b' reads output 1 of 'a', whose number of outputs is 1"),
        (graph("g", op("a"), op("b", "", "a:0", slots=1)), "node 'b' has an edge into input 1, but only 1"),
        (graph("g", op("a"), op("a")), "node 'a' has the same name"),
        (graph("g", op("a"), 'output: "z:0"'), "graph 'g' lists the output 'z'"),
        (graph("g", op("a")) + graph("g"), "two graphs are named 'g'"),
        (graph("g", op("a", subgraphs=["s"])), "node 'a' names the subgraph 's', which is missing"),
        (graph("g", op("a", subgraphs=["s"])) + graph("s", op("b", "a:0")), "node 'b' of graph 's' has an input"),
        (graph("g", op("a", subgraphs=["g"])), "node 'a' makes the graph 'g' contain itself"),
        (graph("g", op("a", subgraphs=["s"])) + graph("s", op("b", subgraphs=["s"])), "'s' contain itself"),
        (graph("g") + graph("s", op("a", subgraphs=["t"])) + graph("t", op("b", subgraphs=["s"])), "contain itself"),
        (graph("g", op("a", subgraphs=["s"]), op("b", subgraphs=["s"])) + graph("s"), "already belongs to node 'a'"),
        (graph("g", op("a", "a:-1")), "cycle: 'a' -> 'a'"),
        (graph("g", op("z", "c:0"), op("a", "c:-1"), op("b", "a:0"), op("c", "b:0")), "'a' -> 'b' -> 'c' -> 'a'"),
        (graph("g", *(op(i, f"{(i - 1) % 20}:0") for i in range(20))), "'11' -> (8 more) -> '0'"),
        (graph("g", op(r"\033[2J", "x:0")), r"node '\x1b[2J'"),
    ],
    ids=lambda value: "" if value.startswith("graph {") else value,
)
def test_a_broken_graph_is_refused_with_the_place(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("preamble", [b"\n", LONG_COMMENT], ids=["small", "large"])
def test_an_unknown_field_in_text_is_refused_with_its_line(preamble):
    message = refusal(preamble + b'graph {\n  op {\n    colour: "red"\n  }\n}\n')
    assert message.startswith("<bytes>:4:")
    assert '"colour"' in message


@pytest.mark.parametrize(
    "back", ["NextIteration(body)", "RefNextIteration(body)", "FrameworkOp(body) with original_type=NextIteration"]
)
def test_the_back_edge_of_a_loop_is_no_cycle(back):
    loaded = loads(f"x = Data(); merge = Merge(x, back); body = Relu(merge); back = {back}")
    assert loaded.loops_back.tolist() == [False, False, False, True]


def test_a_node_may_name_its_subgraphs_twice():
    text = graph("g", op("a", subgraphs=["s", "t", "s", "t"])) + graph("s") + graph("t")
    assert loads(text).subgraphs.branch.tolist() == [0, 1]


def test_a_repeated_field_may_be_a_list():
    assert loads('op [{ name: "a" }, { name: "b" }]').names == ["a", "b"]


def test_a_cycle_inside_a_loop_is_still_refused():
    assert "'merge' -> 'body' -> 'merge'" in refusal(
        "merge = Merge(back) after body; body = Relu(merge); back = NextIteration(body)"
    )


def test_a_binary_file_cut_anywhere_is_refused():
    for size in range(1, len(BINARY)):
        assert "truncated" in refusal(BINARY[:size]) or not BINARY[:size].strip()


def test_a_text_cut_short_is_refused():
    between_graphs = TEXT.rindex(b"\ngraph {")
    for size in [between_graphs, len(TEXT) - 2, *random.Random(1).sample(range(1, len(TEXT) - 1), 12)]:
        assert "truncated" in refusal(TEXT[:size])


def test_damaged_bytes_either_load_or_are_refused():
    rng, refused = random.Random(2), 0
    for _ in range(1000):
        damaged = bytearray(BINARY)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            to_model(loads(damaged))
        except GraphlawError:
            refused += 1
    assert 0 < refused < 1000


def test_content_past_the_limit_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(packing, "MAX_BYTES", len(TEXT))
    assert to_model(loads(gzip.compress(TEXT))) == MODEL
    assert "larger than the limit" in refusal(gzip.compress(TEXT + b"\n"))
    (tmp_path / "g.txt").write_bytes(TEXT + b"\n")
    with pytest.raises(GraphlawError, match="larger than the limit"):
        load(tmp_path / "g.txt")


def test_a_gzip_bomb_is_told_from_a_large_file_by_its_ratio(monkeypatch):
    monkeypatch.setattr(packing, "FREELY_UNPACKED_BYTES", 100_000)
    noise = b"#" + random.Random(4).randbytes(100_000).hex().encode()
    assert to_model(loads(gzip.compress(TEXT + noise))) == MODEL
    assert "unpack it first" in refusal(gzip.compress(TEXT + b" " * 10_000_000))


@pytest.mark.parametrize("name", ["absent.txt", "."])
def test_an_unreadable_path_is_refused(tmp_path, name):
    with pytest.raises(GraphlawError, match="cannot read"):
        load(tmp_path / name)
