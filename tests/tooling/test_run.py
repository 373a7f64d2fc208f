import gzip
import json
from pathlib import Path

import pytest

from graphlaw.datalog.engines import ENGINES

PATHS = """
.decl edge(from: symbol, to: symbol, cost: number)
.input edge
.decl path(from: symbol, to: symbol, cost: number)
.output path
.printsize path
path(a, b, c) :- edge(a, b, c).
path(a, c, x + y) :- path(a, b, x), edge(b, c, y).
"""
EDGES = "a b\t名\t-2\n名\tc\t10\n"
RESULT = "a b\tc\t8\na b\t名\t-2\n名\tc\t10\n"


def copying(reading="", writing="", columns="s: symbol, n: number"):
    return f".decl r({columns})\n.input r({reading})\n.output r({writing})\n"


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_reads_facts_and_writes_sorted_rows(graphlaw, engine):
    files = {"p.dl": PATHS, "in/edge.facts": EDGES}
    result = graphlaw("run", "p.dl", "-F", "in", "-D", "new/out", "--engine", engine, files=files)
    assert (result.exit_code, result.stdout) == (0, "path\t3\n")
    assert Path("new/out/path.csv").read_bytes() == RESULT.encode()


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + EDGES.replace("\n", "\r\n"),
        EDGES.rstrip(),
        EDGES + "\n  \n" + EDGES,
        EDGES.replace("\n", "\textra\n"),
        gzip.compress(EDGES.encode()),
    ],
    ids=["windows", "no last line end", "repeated, with a blank line", "extra field", "gzip"],
)
def test_how_facts_were_saved_changes_nothing(graphlaw, saved):
    graphlaw("run", "p.dl", files={"p.dl": PATHS, "edge.facts": saved})
    assert Path("path.csv").read_text(encoding="utf-8") == RESULT


def test_a_dash_prints_every_output_with_its_heading(graphlaw):
    result = graphlaw("run", "p.dl", "-D-", files={"p.dl": PATHS, "edge.facts": EDGES})
    assert result.stdout == f"{'-' * 15}\npath\nfrom\tto\tcost\n{'=' * 15}\n{RESULT}{'=' * 15}\npath\t3\n"
    assert not Path("path.csv").exists()


def test_what_is_printed_can_be_json(graphlaw):
    result = graphlaw("run", "p.dl", "-D-", "--format=json", files={"p.dl": PATHS, "edge.facts": "a\tb\t1\n"})
    assert json.loads(result.stdout) == [
        {"relation": "path", "size": 1, "rows": [{"from": "a", "to": "b", "cost": 1}]},
        {"relation": "path", "size": 1, "rows": None},
    ]


@pytest.mark.parametrize(
    ("program", "facts", "expected"),
    [
        (copying('delimiter=", "', 'delimiter=":"'), "b, 10\nb, 9\n", "b:9\nb:10\n"),
        (copying("headers=true", "headers=true"), "x\ty\na\t1\n", "s\tn\na\t1\n"),
        (copying('columns="2:0"'), "1\tskipped\ta\n", "a\t1\n"),
        (copying("rfc4180=true", "rfc4180=true"), '"a,""b""\nc",1\r\nplain,"2"\r\n', '"a,""b""\nc",1\n"plain",2\n'),
        (copying(), '"quotes stay"\t+1\n\t2\n', '\t2\n"quotes stay"\t1\n'),
        (copying(columns="s: symbol"), "a\n\n", "\na\n"),
        (copying(columns=""), "()\n", "()\n"),
        (copying(columns=""), "", ""),
        (copying() + 'r("fact", 0).', "", "fact\t0\n"),
        (copying() + '.input r(filename="r.facts", columns="0:2")', "a\t1\t2\n", "a\t1\na\t2\n"),
        (copying() + ".decl unread(x: number)\n.input unread", "", ""),
    ],
)
def test_options_and_corners_of_fact_files(graphlaw, program, facts, expected):
    assert graphlaw("run", "p.dl", files={"p.dl": program, "r.facts": facts}).exit_code == 0
    assert Path("r.csv").read_bytes() == expected.encode()


def test_files_can_be_named_compressed_or_replaced_by_streams(graphlaw):
    program = copying("IO=stdin", 'IO=file, filename="sub/x.tsv"') + ".output r(IO=stdout)\n.output r(compress=true)"
    result = graphlaw("run", "p.dl", "-D", "out", files={"p.dl": program}, stdin="a\t1\n")
    assert result.stdout.split("\n")[1:4] == ["r", "=" * 15, "a\t1"]
    assert Path("out/sub/x.tsv").read_bytes() == gzip.decompress(Path("out/r.csv.gz").read_bytes()) == b"a\t1\n"


@pytest.mark.parametrize(
    ("program", "facts", "message"),
    [
        (copying(), "a\t1\nb 2\n", "r.facts:2: 'r' needs 2 fields divided by tabs, but this line has 1"),
        (copying(), "a\t1\n\nb\t1.5\n", "r.facts:3: 'n' is a whole number of at most 64 bits, unlike '1.5'"),
        (copying(), f"a\t{1 << 63}\n", "r.facts:1: 'n' is a whole number of at most 64 bits"),
        (copying(), "s\tn\n", "unlike 'n'; if this line is a heading, add headers=true to the .input"),
        (copying(), '"a"\t"1"\n', "to read quotes, add rfc4180=true to the .input"),
        (copying(), b"a\t1\n\xe9\t2\n", "r.facts:2: this is not UTF-8"),
        (copying("rfc4180=true"), 'a,1\n"b"c,2\n', "r.facts:2: this is not valid CSV"),
        (copying(columns="k: E") + ".enum E = A", "A\nB\n", "r.facts:2: 'k' is a member of E, unlike 'B'"),
        (copying('filename="gone"'), "", "gone: cannot read: No such file or directory"),
        (copying('delimeter=","'), "", "p.dl:2:8: error: .input has no option 'delimeter'; did you mean 'delimiter'?"),
        (copying(writing="IO=sqlite"), "", "IO=sqlite is not supported; IO is file or stdout"),
        (copying('columns="1"'), "", "columns gives a field for each of the 2 columns"),
        (copying('delimiter=""'), "", "'' cannot be a delimiter"),
        (copying(columns="t: T") + ".opaque T", "", "'t' is a T, which is opaque"),
        (copying() + ".decl up(n: number) .output up up(0). up(n + 1) :- up(n).", "", "after 50 rounds"),
    ],
)
def test_bad_input_is_named_and_no_output_is_touched(graphlaw, program, facts, message):
    result = graphlaw("run", "p.dl", "--max-rounds", "50", files={"p.dl": program, "r.facts": facts, "r.csv": "old"})
    assert result.exit_code == 2
    assert message in result.stderr
    assert Path("r.csv").read_text() == "old"


def test_the_profile_names_each_rule(graphlaw):
    result = graphlaw("run", "p.dl", "--profile", files={"p.dl": PATHS, "edge.facts": EDGES})
    assert "p.dl:7" in result.stderr
    assert "p.dl:8" in result.stderr
