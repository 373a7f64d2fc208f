"""The commands in docs/debugging.md print what it shows."""

import re
import shlex

from click.testing import CliRunner

from graphlaw.cli import main
from support.shared import REPOSITORY


def test_the_manual_shows_real_output(tmp_path, monkeypatch):
    page = (REPOSITORY / "docs" / "debugging.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"`([\w.]+)`[^`]*:\n\n```(?:graph|dl)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    examples = re.findall(r"```console\n\$ graphlaw ([^\n]*)\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```console") > 0
    for command, output in examples:
        assert CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).stdout == output
