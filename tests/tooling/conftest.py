import pytest
from click.testing import CliRunner

from graphlaw.cli import main


@pytest.fixture
def graphlaw(tmp_path, monkeypatch):
    """Runs the command in an empty folder, after writing `files` there."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None, stdin=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    return run
