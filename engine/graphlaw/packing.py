"""Getting at the content of a file that may be gzipped, or be the one member of a tar archive."""

import gzip
import zlib
from io import BytesIO
from pathlib import Path

from graphlaw.errors import GraphlawError

MAX_BYTES = 2**31 - 1
"""Protobuf's own limit on a message, as text or binary."""

FREELY_UNPACKED_BYTES = 2**29
"""Up to this size the ratio does not mark a bomb: a real dump with zero weights packs 800 to 1."""

GZIP_MAGIC = b"\x1f\x8b"
_TAR_MAGIC, _TAR_MAGIC_OFFSET = (b"ustar\x00", b"ustar  \x00"), 257
_MAX_RATIO = 200
_CHUNK = 1 << 16


def read_file(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            _check_size(Path(path).stat().st_size, path)
            # A pipe has no size to check beforehand.
            data = file.read() if Path(path).is_file() else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GraphlawError(f"{path}: cannot read: {error.strerror}") from None
    _check_size(len(data), path)
    return data


def unpack(data: bytes, path: str) -> bytes:
    if data.startswith(GZIP_MAGIC):
        data = _gunzip(data, path)
    if data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
        data = _only_member(data, path)
    return data


def check_unpacked(size: int, packed_size: int, packing: str, path: str) -> None:
    _check_size(size, path)
    if size > max(FREELY_UNPACKED_BYTES, _MAX_RATIO * packed_size):
        raise GraphlawError(
            f"{path}: the {packing} data unpacks to more than the limit of 512 MiB, at over {_MAX_RATIO} to 1; "
            "if it is a graph, unpack it first"
        )


def _gunzip(data: bytes, path: str) -> bytes:
    packed, unpacked = BytesIO(data), BytesIO()
    try:
        with gzip.open(packed) as stream:
            while chunk := stream.read(_CHUNK):
                unpacked.write(chunk)
                check_unpacked(unpacked.tell(), packed.tell(), "gzip", path)
    except (OSError, EOFError, zlib.error) as error:
        raise GraphlawError(f"{path}: the gzip data is truncated or damaged: {error}") from None
    return unpacked.getvalue()


def _only_member(data: bytes, path: str) -> bytes:
    import tarfile

    try:
        with tarfile.open(fileobj=BytesIO(data), mode="r:") as archive:
            # macOS adds a member named ._x with the metadata of each file x.
            members = [each for each in archive if each.isfile() and not Path(each.name).name.startswith("._")]
            if len(members) != 1:
                raise GraphlawError(f"{path}: the archive holds {len(members)} files, not one; unpack it first")
            _check_size(members[0].size, path)
            content = archive.extractfile(members[0])
            assert content is not None
            return content.read()
    except tarfile.TarError as error:
        raise GraphlawError(f"{path}: the tar archive is truncated or damaged: {error}") from None


def _check_size(size: int, path: str) -> None:
    if size > MAX_BYTES:
        raise GraphlawError(f"{path}: the content is larger than the limit of 2 GiB")
