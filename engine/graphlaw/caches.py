"""Where parser tables and compiled policies are kept between runs. Any of these files may vanish, or be unwritable."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MAX_FILES = 48


def cache_file(name: str) -> Path:
    """Makes room for the file if it is new, by removing those that were written longest ago."""
    path = user_cache_path("graphlaw") / name
    with suppress(OSError):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in sorted(path.parent.glob("*.pickle"), key=lambda file: -file.stat().st_mtime)[MAX_FILES:]:
                old.unlink()
    return path
