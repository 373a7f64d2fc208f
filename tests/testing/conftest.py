import json

import pytest
from click.testing import CliRunner

from graphlaw.cli import main


@pytest.fixture
def graphlaw_test(tmp_path, monkeypatch):
    """Writes rules.dl, and runs `graphlaw test` in its folder."""
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments):
        (tmp_path / "rules.dl").write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["test", *arguments], catch_exceptions=False)

    return run


@pytest.fixture
def record(graphlaw_test):
    return lambda text, *arguments: json.loads(graphlaw_test(text, "--format", "json", *arguments).stdout)
