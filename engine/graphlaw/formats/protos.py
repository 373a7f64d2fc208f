"""Protobuf messages of any class, from and to their text and binary forms.

Python's text parser takes over half a second per megabyte, so all but small texts go through protoc in a child process.
"""

import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError, Message

from graphlaw.errors import GraphlawError
from graphlaw.formats.signs import nested_tokens

M = TypeVar("M", bound=Message)

# About the sizes at which Python takes as long as protoc needs to start.
_SMALL_TEXT = 128_000
_SMALL_BINARY = 48_000
_LONGEST_CAUSE = 200
_DEEPEST = 100

_PROTOC = """
import sys
sys.path.append(sys.argv.pop(1))
from grpc_tools import protoc
sys.exit(protoc.main(sys.argv))
"""


def message_class(schema: str, name: str, pool: Any = None) -> Any:
    """The message of that name in a FileDescriptorProto, given as text. The pool holds the files that it imports."""
    encoded = text_format.Parse(schema, descriptor_pb2.FileDescriptorProto()).SerializeToString()
    file = (pool or descriptor_pool.DescriptorPool()).AddSerializedFile(encoded)
    return message_factory.GetMessageClass(file.message_types_by_name[name])


def parse_binary(kind: type[M], data: bytes, path: str) -> M:
    try:
        return kind.FromString(data)
    except DecodeError as error:
        raise damaged(path, error) from None


def damaged(path: str, error: DecodeError) -> GraphlawError:
    if "MaxDepth" in str(error):
        return GraphlawError(f"{path}: messages are nested too deeply")
    return GraphlawError(f"{path}: the file is truncated or damaged: {error}")


def parse_text(kind: type[M], data: bytes, path: str) -> M:
    return parse_binary(kind, encode_text(kind, data, path), path)


def encode_text(kind: type[Message], data: bytes, path: str) -> bytes:
    """The binary form of a message given as text. An unknown field is an error, as it could not be kept."""
    if len(data) > _SMALL_TEXT:
        return _encode_with_protoc(kind, data, path)
    try:
        return text_format.Parse(utf8(data, path), kind()).SerializeToString(deterministic=True)
    except text_format.ParseError:
        # So that a fault reads the same in a file of any size.
        return _encode_with_protoc(kind, data, path)
    except RecursionError:
        raise _too_deep(data, path) or GraphlawError(f"{path}: messages are nested too deeply") from None


def decode_to_text(kind: type[Message], data: bytes) -> bytes:
    """The text form of a binary message. An unknown field appears under its number."""
    if len(data) <= _SMALL_BINARY:
        return text_format.MessageToString(kind.FromString(data), as_utf8=False, print_unknown_fields=True).encode()
    text, complaint = _protoc(kind, data, f"--decode={kind.DESCRIPTOR.full_name}")
    if complaint:
        raise GraphlawError(f"cannot turn the graph into text: {complaint}")
    return text


def utf8(data: bytes, path: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GraphlawError(f"{path}:{line}: the text is not UTF-8") from None


def _encode_with_protoc(kind: type[Message], data: bytes, path: str) -> bytes:
    encoded, complaint = _protoc(kind, data, f"--encode={kind.DESCRIPTOR.full_name}", "--deterministic_output")
    if not complaint:
        return encoded
    found = re.search(r"^input:(\d+):(\d+): (.*)", complaint, re.MULTILINE)
    if not found:
        # protoc has no limit on nesting, and runs out of stack.
        raise _too_deep(data, path) or GraphlawError(f"{path}: cannot parse the text: {complaint[:_LONGEST_CAUSE]}")
    line, column, cause = found.groups()
    cause = cause[:_LONGEST_CAUSE].rstrip().removesuffix(".")
    if int(line) > data.rstrip().count(b"\n") and data.count(b"{") > data.count(b"}"):
        cause = f"the text ends inside a message, so the file seems truncated ({cause})"
    raise GraphlawError(f"{path}:{line}:{column}: {cause}")


def _too_deep(data: bytes, path: str) -> GraphlawError | None:
    for match, depth in nested_tokens(data):
        if depth > _DEEPEST:
            line = data.count(b"\n", 0, match.start()) + 1
            return GraphlawError(f"{path}:{line}: messages are nested too deeply: the limit is {_DEEPEST} levels")
    return None


def _protoc(kind: type[Message], data: bytes, *options: str) -> tuple[bytes, str]:
    """What protoc makes of the data, and its complaint if it fails."""
    import subprocess
    from tempfile import TemporaryDirectory

    package = PathFinder.find_spec("grpc_tools")
    if package is None or package.origin is None:
        raise GraphlawError("large text files need the package grpcio-tools, which is not installed")
    # Without `site`, Python starts several times as fast.
    python = [sys.executable, "-I", "-S", "-c", _PROTOC, str(Path(package.origin).parents[1])]
    try:
        with TemporaryDirectory() as folder:
            Path(folder, "schema").write_bytes(_schema(kind))
            command = [*python, "--descriptor_set_in=schema", *options, kind.DESCRIPTOR.file.name]
            done = subprocess.run(command, input=data, capture_output=True, cwd=folder, check=False)
    except OSError as error:
        return b"", f"protoc did not start: {error}"
    if done.returncode == 0:
        return done.stdout, ""
    return b"", done.stderr.decode(errors="replace").strip() or f"protoc ended with status {done.returncode}"


def _schema(kind: type[Message]) -> bytes:
    """The descriptors of the file that defines that message, and of all that it imports."""
    files = [kind.DESCRIPTOR.file]
    for file in files:
        files.extend(imported for imported in file.dependencies if imported not in files)
    protos = [descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb) for file in files]
    return descriptor_pb2.FileDescriptorSet(file=protos).SerializeToString()
