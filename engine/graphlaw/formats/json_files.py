"""Reading the JSON files that users write or keep."""

import json
from typing import Any

from graphlaw.errors import GraphlawError
from graphlaw.files import StrPath
from graphlaw.packing import read_file, unpack


def read_json(path: StrPath, kind: type, form: str) -> Any:
    """`form` says what the file should hold, and ends each refusal."""
    try:
        value = json.loads(unpack(read_file(str(path)), str(path)))
    except json.JSONDecodeError as error:
        raise GraphlawError(f"{path}:{error.lineno}:{error.colno}: {error.msg}; {form}") from None
    except (ValueError, RecursionError) as error:
        raise GraphlawError(f"{path}: {error}; {form}") from None
    if not isinstance(value, kind):
        raise GraphlawError(f"{path}: this is JSON of another shape; {form}")
    return value
