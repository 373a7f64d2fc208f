"""The schemas of other projects' formats, which are installed as extras."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from graphlaw.errors import GraphlawError


def tensorflow_schema(module: str, path: str) -> ModuleType:
    _locate("tensorboard", "tensorflow", path)
    return import_module(f"tensorboard.compat.proto.{module}")


def onnx_schema(path: str) -> ModuleType:
    return _run_alone(_locate("onnx", "onnx", path) / "onnx_ml_pb2.py")


def _locate(package: str, extra: str, path: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise GraphlawError(f"{path}: this format needs the package {package}: pip install 'graphlaw[{extra}]'")
    return Path(spec.origin).parent


@cache
def _run_alone(file: Path) -> ModuleType:
    """A generated module without its package, whose import takes a second. Protobuf lets both define the schema."""
    spec = spec_from_file_location(file.stem, file)
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
