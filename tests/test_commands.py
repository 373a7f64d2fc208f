"""optimize, verify, info, convert and policies, as a user runs them."""

import json

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import COMMANDS, main
from support.shared import REPOSITORY, SHARED, needs_shared

EXAMPLE = REPOSITORY / "examples" / "training.graph"
REAL = json.loads((SHARED / "graphs" / "expected.json").read_text()) if SHARED.is_dir() else {}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_optimize_says_what_where_why_and_how_many_bytes(tmp_path):
    done = run("optimize", EXAMPLE, "-o", tmp_path / "out.air", "--verify")
    lines = done.stdout.splitlines()
    assert done.exit_code == 0
    assert lines[1].startswith("    copy input 0 of gradients (+1.5 MiB): ")
    assert "grad_norm" in lines[1] and "[safe/rw.dl:" in lines[1]
    assert lines[-2].endswith(
        "4 actions (2 insert_copy, 1 remove_copy, 1 mark_copy), bytes copied: +8 B; no findings left"
    )
    assert lines[-1] == "the rewrite is sound"
    assert run("check", tmp_path / "out.air").exit_code == run("verify", EXAMPLE, tmp_path / "out.air").exit_code == 0


def test_an_unsound_rewrite_is_not_written_under_verify(tmp_path):
    (out := tmp_path / "out.txt").write_text("earlier")
    done = run("optimize", EXAMPLE, "--policy", "ge2020", "--verify", "-o", out, "--format", "json")
    assert done.exit_code == 1
    assert {finding["nodes"][0] for finding in json.loads(done.stdout)["verify"]} >= {"movement"}
    assert out.read_text() == "earlier"
    assert run("optimize", EXAMPLE, "--policy", "ge2020", "-o", out).exit_code == 0
    assert run("verify", EXAMPLE, out).exit_code == 1


def test_a_dry_run_writes_nothing(tmp_path):
    assert "4 actions" in run("optimize", EXAMPLE, "--dry-run", "-o", tmp_path / "out.txt").stdout
    assert list(tmp_path.iterdir()) == []
    assert run("optimize", EXAMPLE).exit_code == 2


def test_optimize_says_what_it_could_not_repair(tmp_path):
    (path := tmp_path / "race.graph").write_text("w = Variable()\nx = Data()\nread = Relu(w)\nstep = Assign(w, x)")
    done = run("optimize", path, "-o", tmp_path / "out.txt")
    assert done.exit_code == 0
    assert "not repaired\n    error: step writes" in done.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("", "bad.graph"), ("a = Relu(b)", "bad.graph"), ("sum = HcomAllReduce(_)", "input 0 of sum is not connected")],
)
def test_unusable_input_exits_with_2_and_leaves_no_file(tmp_path, text, complaint):
    (path := tmp_path / "bad.graph").write_text(text)
    done = run("optimize", path, "-o", tmp_path / "out.txt")
    assert (done.exit_code, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_names_cannot_control_the_terminal(tmp_path):
    (path := tmp_path / "odd.graph").write_text(
        '"\\u001b[2J\\n权重" = Const()\nsum = HcomAllReduce("\\u001b[2J\\n权重")', "utf-8"
    )
    assert "\\x1b[2J\\n权重" in run("optimize", path, "--dry-run").stdout


def test_the_profile_gives_rows_rounds_and_the_join_order():
    profile = run("query", EXAMPLE, "shared_output(n, _)", "--profile").stderr.splitlines()
    assert profile[0].split() == ["ms", "rows", "rounds", "rule", "relation", "join", "order"]
    assert any("shared_output" in line and "output(n, out) -> " in line for line in profile)


def test_convert_keeps_what_info_counts(tmp_path):
    assert run("convert", EXAMPLE, "-o", tmp_path / "out.txt.gz").exit_code == 0
    before, after = (
        json.loads(run("info", each, "--format", "json").stdout) for each in (EXAMPLE, tmp_path / "out.txt.gz")
    )
    assert (after["format"], after["nodes"], after["subgraphs"]) == ("ge_proto", len(graphlaw.load(EXAMPLE).nodes), 2)
    assert before["types"] == after["types"]


def test_policies_lists_passes_in_pipeline_order():
    listed = {each["name"]: each for each in json.loads(run("policies", "--format", "json").stdout)}
    passes = ["inner", "mutable", "group", "sequence", "tailing", "continuous", "kernels", "moves", "rw", "layout"]
    assert [each["name"] for each in listed["ge2026"]["passes"]] == passes
    assert all(each["description"] for policy in listed.values() for each in (policy, *policy["passes"]))
    assert run("policies").stdout.startswith("safe (default): ")


def test_the_manual_has_every_command_and_option():
    manual = "".join(page.read_text(encoding="utf-8") for page in (REPOSITORY / "docs").glob("*.md"))
    for name in COMMANDS:
        assert f"`{name}" in (REPOSITORY / "docs" / "commands.md").read_text(encoding="utf-8")
        for parameter in main.get_command(None, name).params:
            assert not parameter.opts[0].startswith("-") or any(option in manual for option in parameter.opts)


@needs_shared
@pytest.mark.parametrize("name", REAL)
def test_every_real_file_is_counted_and_soundly_optimized(tmp_path, name):
    path = SHARED / "graphs" / name
    assert json.loads(run("info", path, "--format", "json").stdout).items() >= REAL[name].items()
    assert run("optimize", path, "--verify", "-o", tmp_path / "out.air").exit_code == 0
    assert {finding.rule for finding in graphlaw.check(graphlaw.load(tmp_path / "out.air"))} <= {"race"}


@pytest.mark.parametrize(
    ("name", "arguments", "status"),
    [
        ("g.air", ["optimize"], 0),
        ("g.air", ["optimize", "--keep", "gradients"], 2),
        ("g.graph", ["convert"], 2),
        ("g.air", ["report"], 2),
        ("g.db", ["facts"], 2),
    ],
)
def test_the_input_is_overwritten_only_by_all_of_itself(tmp_path, name, arguments, status):
    graphlaw.save(graphlaw.load(EXAMPLE), path := tmp_path / name)
    before = path.read_bytes()
    assert run(*arguments, path, "-o", path).exit_code == status
    assert (path.read_bytes() == before) == (status == 2)


def test_info_counts_the_whole_file_whatever_is_kept():
    whole, kept = (
        json.loads(run("info", EXAMPLE, "--format", "json", *keep).stdout) for keep in ([], ["--keep", "gradients"])
    )
    assert kept["nodes"] == whole["nodes"] == sum(whole["types"].values()) > sum(kept["types"].values())


def test_a_refusal_of_the_operating_system_is_unusable_input():
    assert run("check", "x" * 5000).exit_code == 2
