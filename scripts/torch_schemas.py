"""Writes the table by which .pt2 files are read without torch. Run it with the torch of the extra installed."""

from collections.abc import Iterator
from pathlib import Path

import torch
import torch.distributed._functional_collectives

from graphlaw.formats.pytorch import schemas

TABLE = Path(schemas.__file__).with_suffix(".txt")


def lines() -> Iterator[str]:
    yield "# Made by scripts/torch_schemas.py. Overload; written arguments; the argument behind each result; tags."
    found = {}
    for declared in torch._C._jit_get_all_schemas():
        namespace, _, name = declared.name.partition("::")
        if namespace in schemas.NAMESPACES and any("Tensor" in str(each.type) for each in declared.arguments):
            overload = declared.overload_name or "default"
            op = getattr(getattr(getattr(torch.ops, namespace), name, None), overload, None)
            if isinstance(op, torch._ops.OpOverload):
                found[f"{namespace}.{name}.{overload}"] = schemas.schema_of(op)
    for name, schema in sorted(found.items()):
        if schema.written or schema.returned:
            yield ";".join([name, *map(" ".join, schema)])


if __name__ == "__main__":
    TABLE.write_text("".join(f"{line}\n" for line in lines()), "utf-8")
