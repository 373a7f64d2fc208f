"""The graph of an .om2: a zip archive that holds code in place of a ModelDef, and the ModelDef as JSON for viewers."""

import json
import re
import zlib
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from google.protobuf.descriptor import FieldDescriptor

from graphlaw.errors import GraphlawError
from graphlaw.graph.schema import AttrDef, ListValue, ModelDef
from graphlaw.packing import check_unpacked

_VISUAL = re.compile(r"(^|/)debug/(ge_visual_[^/]*|visual)\.json$")
_FORMAT = ("ge_visual_json", 1)

# The field of an AttrDef, or of its list, that each `type` of the JSON stands for.
_FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "bytes": "bt",
    "tensor_desc": "td",
    "tensor": "t",
    "graph": "g",
    "named_attrs": "na",
    "data_type": "dt",
    "func": "func",
    "expression": "expression",
}
_BARE_FIELDS = {str: "s", int: "i", float: "f", bool: "b"}


def visual_model(data: bytes, path: str) -> ModelDef:
    member, text = _visual_member(data, path)
    try:
        visual = json.loads(text)
        if (found := (visual["format"], visual["format_version"])) != _FORMAT:
            raise GraphlawError(f"{path}: {member} has the format {found}, and graphlaw knows only {_FORMAT}")
        return ModelDef(**_fields(ModelDef.DESCRIPTOR, visual["model"]))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise GraphlawError(f"{path}: {member} is damaged: {error}") from None


def _visual_member(data: bytes, path: str) -> tuple[str, bytes]:
    try:
        with ZipFile(BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if _VISUAL.search(each.filename)]
            if len(members) != 1:
                raise GraphlawError(f"{path}: the .om2 has {len(members)} graphs (debug/ge_visual_*.json), not one")
            check_unpacked(members[0].file_size, members[0].compress_size, "zip", path)
            return members[0].filename, archive.read(members[0])
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise GraphlawError(f"{path}: the .om2 archive is truncated or damaged: {error}") from None


def _fields(kind: Any, visual: Any) -> dict[str, Any]:
    """The arguments that make that message. Fields that are newer than the schema are left out, as are symbols."""
    plain = _attribute(visual) if kind is AttrDef.DESCRIPTOR else visual
    known = kind.fields_by_name
    return {
        name: _value(known[name], value) for name, value in plain.items() if name in known and name != "attr_groups"
    }


def _value(field: FieldDescriptor, visual: Any) -> Any:
    kind = field.message_type
    if isinstance(visual, list):
        return [_value(field, item) for item in visual]
    if kind is None:
        if field.type == field.TYPE_BYTES:
            return visual.encode()
        # JSON has no infinity and no NaN.
        return float("nan") if visual is None else visual
    if kind.GetOptions().map_entry:
        return {key: AttrDef(**_fields(AttrDef.DESCRIPTOR, item)) for key, item in visual.items()}
    return _fields(kind, visual)


def _attribute(visual: Any) -> dict[str, Any]:
    """The fields of an AttrDef, from the short form that the JSON gives it."""
    if type(visual) in _BARE_FIELDS:
        return {_BARE_FIELDS[type(visual)]: visual}
    if isinstance(visual, list):
        if any(isinstance(number, float) for row in visual for number in row):
            return {"list_list_float": {"list_list_f": [{"list_f": row} for row in visual]}}
        return {"list_list_int": {"list_list_i": [{"list_i": row} for row in visual]}}
    if not visual:
        return {} if visual is None else {"list": {}}
    kind = visual["type"].removeprefix("list_")
    value = {_FIELDS[kind]: visual["value"]}
    if kind == visual["type"]:
        return value
    return {"list": {**value, "val_type": getattr(ListValue, f"VT_LIST_{kind.upper()}")}}
