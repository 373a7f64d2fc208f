import re
import subprocess
import sys
from pathlib import Path

import pytest

import graphlaw

RULES = ".decl a(x: number)\na(1).\n"
GOOD, BAD = '.test "one is there" { expect a(1). }\n', '.test "two is there" { expect a(2). }\n'
BROKEN = '.test "misspelt" { expect b(1). }\n'


@pytest.mark.parametrize(
    ("text", "arguments", "status", "words"),
    [
        (GOOD, [], 0, "1 test: 1 passed"),
        (GOOD, ["-v"], 0, "PASSED  one is there  [rules.dl:3]"),
        (GOOD, [".", "rules.dl"], 0, "1 test: 1 passed"),
        (GOOD + BAD, [], 1, "FAILED  two is there  [rules.dl:4]"),
        (GOOD + BAD, ["-k", "ONE"], 0, "1 test: 1 passed"),
        (GOOD + BAD + BROKEN, [], 2, "3 tests: 1 passed, 1 failed, 1 broken"),
        (GOOD, ["-k", "one", "-k", "thre"], 2, "no test has 'thre' in its name; did you mean 'there'?"),
        ("", ["rules.dl"], 2, "rules.dl: there is no test here"),
        ("", [], 2, "there is no test here"),
        (GOOD, ["absent.dl"], 2, "absent.dl"),
        (GOOD + GOOD, [], 2, "the test in line 3 has this name too"),
        (GOOD + '.tset "x" { expect a(2). }', [], 2, "did you mean '.test'?"),
        (GOOD + '.test "x" { expct a(2). }', [], 2, "found 'expct'"),
        (GOOD + '.test "x" { graph """ a = Data() }', [], 2, 'never closed with """'),
        (GOOD + "a(x).", [], 2, "rules.dl:4"),
        ('.test "x" { }', [], 2, "this test is empty"),
    ],
)
def test_exit_status_and_message(graphlaw_test, text, arguments, status, words):
    result = graphlaw_test(RULES + text, *arguments)
    assert result.exit_code == status
    assert words in result.output


def test_the_tests_of_an_imported_file_run_once_under_their_own_rules(record, tmp_path):
    (tmp_path / "base.dl").write_text(RULES + '.test "no two" { expect !a(2). }')
    result = record(f'.import "base.dl"\na(2).\n{BAD}')
    assert [(each["file"], each["status"]) for each in result["tests"]] == [
        ("base.dl", "passed"),
        ("rules.dl", "passed"),
    ]


def test_a_virtual_environment_is_passed_over(record, tmp_path):
    (tmp_path / "venv").mkdir()
    (tmp_path / "venv/pyvenv.cfg").touch()
    (tmp_path / "venv/other.dl").write_text(RULES + BAD)
    assert len(record(RULES + GOOD)["tests"]) == 1


def test_using_a_policy_does_not_look_into_its_tests(tmp_path):
    policy = tmp_path / "policy.dl"
    policy.write_text(f'{RULES}{BROKEN}.test "given" {{ graph """ nonsense """ given a(2). }}')
    assert graphlaw.query(graphlaw.loads("x = Data()"), "a(x)", policy) == [{"x": 1}]


def test_the_examples_of_the_manual_pass(graphlaw_test):
    manual = (Path(__file__).parents[2] / "docs/testing.md").read_text()
    result = graphlaw_test("\n".join(re.findall(r"```dl\n(.*?)```", manual, re.DOTALL)))
    assert result.output == "2 tests: 2 passed\n"


def test_pytest_gives_each_test_an_item(tmp_path):
    (tmp_path / "rules.dl").write_text(RULES + GOOD + BAD)
    command = [sys.executable, "-m", "pytest", "-p", "graphlaw.testing.plugin", "-rA", "-q"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert "PASSED rules.dl::one is there" in output
    assert "FAILED rules.dl::two is there" in output
    assert "a(2) does not hold" in output
    assert "Traceback" not in output
