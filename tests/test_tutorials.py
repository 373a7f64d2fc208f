"""The manual's commands and programs run, and print what it says."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from graphlaw.cli import main
from support.shared import REPOSITORY


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def blocks(page):
    """Each fenced block's language, file name and text."""
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", (REPOSITORY / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pattern(shown):
    """`...` stands for anything: within a line, or any lines if it stands alone."""
    lines = ("(?:.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n" for line in shown)
    return "".join(lines)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial-audit.md",
        "docs/tutorial-rules.md",
        "docs/queries.md",
        "docs/torchair.md",
        "docs/safe.md",
    ],
)
def test_the_commands_of_a_page_print_what_it_shows(page):
    commands = 0
    for language, name, text in blocks(page):
        if name:
            Path(name).write_text(text, "utf-8")
        for session in text.split("$ graphlaw ")[1:] if language == "console" else ():
            command, *shown = session.splitlines()
            done = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
            assert done.exit_code == any(line.startswith("error:") for line in shown), done.output
            assert re.fullmatch(pattern(shown), done.stdout), f"{command}\n{done.stdout}"
            commands += 1
    assert commands


def test_the_programs_of_the_api_page_run():
    names = {}
    for language, name, text in blocks("docs/api.md"):
        if name:
            Path(name).write_text(text, "utf-8")
        if language == "python":
            exec(text, names)
    assert "the copy dense1/read takes 420 µs" in [finding.message for finding in names["findings"]]


def test_every_link_of_the_manual_leads_to_a_file():
    for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
