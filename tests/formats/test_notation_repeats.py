"""Parsing repeated lines once gives the graph, and the lines, that parsing every line gives."""

import random
from pathlib import Path

from graphlaw.formats.notation import reader
from graphlaw.formats.notation.repeats import parse_repeats
from graphlaw.formats.notation.syntax import Fault, parse

NAMES = ["n{}", "a/b.{}", '"x y{}"', '"é, (z) after {}"', '"q\\"{}"', "after{}", "with.{}", "as/{}"]
LINES = [
    "$ = Data()",
    "$ = Const() -> int32[2, 3] with value=float[1], k=[1, 2], s=x",
    "$ = Add(%, %:0) // after %, %",
    "$ = Assign(ref=%, value=% as int8[4] <layout=NCHW, k=v>) -> ref after %, % with a=true",
    '$ = Op<stream_id=2, workspace=[1]>(_, %<s="a, b">) with s=" after x"',
    "\t$  = Relu(%) after %\r",
    "$ = Relu(%); $ = Relu(%)",
    "$ = Relu(%);",
    "$ = Relu(%) after %,\n  %",
    "$ = Mul(%,\n  %)",
    "$ = If(%, %) {\n d = Data()\n e = Data(@0)\n f = Relu(d)\n g = NetOutput(f)\n}",
    "return %",
    "",
]


def read_by(parser, text):
    try:
        reading = reader._reading(parser(text), len(text))
    except Fault:
        return None
    return reading.model, reading.lines


def random_text(rng):
    names, text = ["first"], "first = Data()\n"
    for char in "\n".join(rng.choices(rng.sample(LINES, 3), k=14)):
        if char == "$":
            names.append(rng.choice(NAMES).format(len(names)))
        text += names[-1] if char == "$" else rng.choice(names[:-1] or names) if char == "%" else char
    if rng.random() < 0.4:
        old = rng.choice([", ", ")", " = ", "\n", "(", "first"])
        text = text.replace(
            old, rng.choice([",", ",\n", ") {", "\r", "(\n", "_", "after", " ", "#"]), rng.choice([1, -1])
        )
    return text


def test_random_texts():
    rng, sound, copied = random.Random(0), 0, 0
    for _ in range(150):
        text = random_text(rng)
        expected = read_by(parse, text)
        assert read_by(parse_repeats, text) == expected, text
        if expected:
            sound += 1
            copied += sum(node.model is not None for node in parse_repeats(text).nodes)
    assert sound > 70
    assert copied > 300


def test_the_example():
    text = (Path(__file__).parents[2] / "examples" / "training.graph").read_text()
    assert read_by(parse_repeats, text) == read_by(parse, text) is not None
