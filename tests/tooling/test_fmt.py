import json
from pathlib import Path

import pytest

from graphlaw.language.source import Source
from graphlaw.tooling.formatter import format_rules

BEFORE, AFTER = (Source.read(Path(__file__).parent / "layout" / name) for name in ("before.dl", "after.dl"))


@pytest.mark.parametrize("source", [BEFORE, AFTER], ids=["untidy", "tidy"])
def test_every_construct_is_laid_out(source):
    assert format_rules(source) == AFTER.text


@pytest.mark.parametrize(("text", "expected"), [("", ""), ("\n \n", ""), ("// only", "// only\n")])
def test_a_file_needs_no_statement(text, expected):
    assert format_rules(Source("test.dl", text)) == expected


def test_check_names_the_files_and_changes_none(graphlaw):
    result = graphlaw("fmt", "--check", files={"tidy.dl": "a(1).\n", "untidy.dl": "a( 1 )."})
    assert (result.exit_code, result.stdout) == (1, "would reformat untidy.dl\n")
    assert json.loads(graphlaw("fmt", "--check", "--format=json").stdout) == ["untidy.dl"]
    assert Path("untidy.dl").read_text() == "a( 1 )."


def test_line_ends_and_a_byte_order_mark_stay(graphlaw):
    assert graphlaw("fmt", files={"a.dl": "\ufeffa( 1 ).\r\na(2).\r\n"}).exit_code == 0
    assert Path("a.dl").read_bytes() == "\ufeffa(1).\r\na(2).\r\n".encode()
    assert graphlaw("fmt", "--check").exit_code == 0


def test_a_broken_file_is_left_alone_and_the_others_are_formatted(graphlaw):
    result = graphlaw("fmt", files={"a.dl": "a( 1 2 ).", "b.dl": "b( 1 )."})
    assert result.exit_code == 2
    assert result.stderr.startswith("a.dl:1:6: error: expected")
    assert (Path("a.dl").read_text(), Path("b.dl").read_text()) == ("a( 1 2 ).", "b(1).\n")
