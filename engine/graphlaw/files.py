"""Writing a file so that it is either complete or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graphlaw.errors import GraphlawError

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends well.

    A symbolic link is followed, and a file that exists keeps its permissions. A device or a pipe cannot be replaced,
    and is written directly.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)
            return
        target = Path(os.path.realpath(path))
        with TemporaryDirectory(prefix=".graphlaw-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise GraphlawError(f"{path}: cannot write: {error.strerror or error}") from error


def write_text(path: StrPath, text: str) -> None:
    """Replace the file with the text in UTF-8, with its line ends as they are."""
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
