"""Each errors/NAME.dl must give exactly the text of errors/NAME.txt. Adding a pair adds a test."""

from pathlib import Path

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.language.compiler import compile_query
from graphlaw.language.source import RuleError, Source
from support.datalog import compiled

CASES = sorted((Path(__file__).parent / "errors").glob("*.dl"))


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_one_run_reports_every_error_and_no_other(case):
    with pytest.raises(RuleError) as caught:
        compiled(Source.read(case).text)
    assert f"{caught.value}\n" == case.with_suffix(".txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("query", "first_line"),
    [
        ("", "<query>:1:1: error: this is not finished; expected a condition"),
        ("edge(a, ", "<query>:1:8: error: this is not finished; expected a value"),
        ("edge(a b)", "<query>:1:8: error: expected ')' or ',', found 'b'"),
        ("egde(a, b)", "<query>:1:1: error: unknown relation 'egde'; did you mean 'edge'?"),
        ("!edge(a, 1)", "<query>:1:7: error: 'a' has no value here; bind it by a positive atom or by '='"),
        ("edge(a, 'b')", '<query>:1:9: error: strings are written in straight double quotes: "..."'),
    ],
)
def test_a_query_is_explained_like_a_rule(query, first_line):
    with pytest.raises(RuleError) as caught:
        compile_query(query, compiled(".decl edge(a: number, b: number)"))
    assert str(caught.value).split("\n")[0] == first_line


def test_the_caret_follows_tabs_and_a_long_line_is_cut():
    with pytest.raises(RuleError) as caught:
        compiled(".decl a(x: number)\n" + "a(1). " * 1000 + "\ta(y).")
    _, excerpt, carets = str(caught.value).split("\n")
    assert len(excerpt) < 200
    assert excerpt[carets.index("^")] == "y"
    assert "\t" in carets


def test_a_file_in_another_encoding_is_refused_at_its_line(tmp_path):
    path = tmp_path / "latin.dl"
    path.write_bytes(".decl a()\n// café\n".encode("latin-1"))
    with pytest.raises(GraphlawError, match=r"latin\.dl:2: this is not UTF-8"):
        Source.read(path)
