"""Reading an FX graph. Its calls are made again on fake tensors, since a pass leaves the recorded ones stale."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher, no_python_dispatcher
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket
from torch._prims_common import clone_preserve_strides
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols, has_free_symbols
from torch.fx.node import map_aggregate, map_arg

from graphlaw.errors import GraphlawError
from graphlaw.formats.assembly import Port
from graphlaw.formats.build import build
from graphlaw.formats.pytorch import updates
from graphlaw.formats.pytorch.calls import BRANCH, INPUT, WITH_BODIES, Body, Call, place_in, reading_of
from graphlaw.formats.pytorch.layouts import Layout, Size, fills
from graphlaw.formats.pytorch.schemas import Schema, schema_of
from graphlaw.graph.model import Graph
from graphlaw.graph.names import Names

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_LAYOUT_READERS = (torch.ops.aten.sym_stride.int, torch.ops.aten.sym_storage_offset.default, "stride", "storage_offset")
_NO_EXAMPLE = object()
_schema_of = cache(schema_of)


class UntracedError(GraphlawError):
    """The graph does not say what its tensors are."""


@dataclass(eq=False)
class Value:
    """What a call gives. A backed symbolic number has no port: its expression says all."""

    fake: Any
    port: Port | None = None


@dataclass
class Step:
    """A call as FX would make it. Its arguments and its result hold `Value`s."""

    name: str
    target: Any
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    result: Any


@dataclass
class Program:
    """One FX graph as calls, with the way back."""

    module: Any
    spell_out: updates.Mode
    mode: Any
    body: Body
    names: Names
    values: dict[Any, Any] = field(default_factory=dict)
    """By FX node."""
    steps: dict[Any, list[Step]] = field(default_factory=dict)
    """By FX node, the calls that it stands for."""
    _storages: dict[int, Call] = field(default_factory=dict)
    _node: Any = None

    def forget_results(self, places: Collection[int]) -> None:
        if places:
            nothing = self._result(None)
            self.body.results = [nothing if i in places else port for i, port in enumerate(self.body.results)]

    def graph(self) -> Graph:
        return build(reading_of(self.body, "<fx>"), "<fx>")

    def read(self, graph: Any) -> None:
        for node in graph.nodes:
            self._node = node
            args, kwargs = map_arg((node.args, node.kwargs), self.values.__getitem__)
            if node.op == "output":
                self.body.results = [self._result(leaf) for leaf in leaves(args)]
            elif node.op == "placeholder":
                self.values[node] = self._input(self._recorded(), f"input {len(self.body.inputs)}", self.body.inputs)
            elif node.op == "get_attr":
                held = operator.attrgetter(node.target)(self.module)
                self.values[node] = held if isinstance(held, torch.fx.GraphModule) else self._attribute(held)
            elif node.target is operator.getitem and isinstance(args[0], list | tuple):
                self.values[node] = args[0][args[1]]
            elif _is_backed(recorded := node.meta.get("val")) and node.target not in _LAYOUT_READERS:
                self.values[node] = Value(recorded)
            else:
                self.steps[node] = []
                self.values[node] = updates.read(self, node, args, kwargs)

    def call(
        self, target: Any, args: Sequence[Any], kwargs: Mapping[str, Any], role: str = "", tags: Sequence[str] = ()
    ) -> Any:
        """Adds a call. One with a `role` is made up, as a part of what the current node does."""
        node = self._node
        name = self.names.fresh(f"{node.name}/{role}") if role else node.name
        op = _op_name(target)
        bodies = [self._body(each) for each in args if op in WITH_BODIES and isinstance(each, torch.fx.GraphModule)]
        named = _named(target, args, kwargs)
        if bodies:
            last = max(i for i, each in enumerate(args) if isinstance(each, torch.fx.GraphModule))
            operands = [("", leaf) for leaf in leaves([*args[: op == BRANCH], *args[last + 1 :]])]
        else:
            operands = [(key, leaf) for key, value in named.items() for leaf in leaves(value) if _port(leaf)]
        fake, known = self._run(target, args, kwargs, bool(role))
        schema = _schema_of(target) if isinstance(target, OpOverload) else Schema()
        outputs: list[Any] = []

        def output(leaf: Any) -> Any:
            if leaf is None:
                return None
            outputs.append(leaf)
            return Value(leaf, Port(name, len(outputs) - 1))

        result = map_aggregate(fake, output)
        arguments, layouts = [key for key, _ in operands], [layout_of(leaf) for leaf in outputs]
        storages = [_storage(getattr(leaf, "fake", None)) for _, leaf in operands]
        scalar = not isinstance(target, OpOverload) and not any(storages) and isinstance(fake, _SYMBOLIC)
        tags = [*schema.tags, *tags, *["unknown"] * (not (known or scalar or bodies))]
        tags += ["data_dependent"] * bool(node.meta.get("unbacked_bindings"))
        constants = map_aggregate(named, _constant)
        call = Call(
            name,
            op,
            [_port(leaf) for _, leaf in operands],
            layouts,
            arguments,
            schema.writes(arguments),
            schema.returns(arguments, len(outputs)),
            [storages.index(key) if (key := _storage(leaf)) and key in storages else -1 for leaf in outputs],
            tags,
            f"{updates.functional_name(target) or op}{sorted(constants.items())} -> {[each.form for each in layouts]}",
            named,
            place_in(node.meta.get("stack_trace") or ""),
            bodies,
            bool(role),
        )
        self.body.calls.append(call)
        self.steps[node].append(Step(name, target, args, kwargs, result))
        return result

    def _run(self, target: Any, args: Any, kwargs: Any, made_up: bool) -> tuple[Any, bool]:
        """The result, and whether the call is understood. Python code is never called: it could do anything."""
        if not isinstance(target, OpOverload) and target is not clone_preserve_strides:
            return self._recorded(), False
        if self._node.meta.get("unbacked_bindings") and not made_up:
            return self._recorded(), not _schema_of(target).returned
        return self._on_fakes(target, args, kwargs), True

    def overload(self, target: Any, args: Any, kwargs: Any) -> Any:
        """A pass may write `aten.clone` for `aten.clone.default`."""
        if not isinstance(target, OpOverloadPacket):
            return target
        return getattr(target, self._on_fakes(torch._C._jit_resolve_packet, (target._qualified_op_name, *args), kwargs))

    def gives_layout_of_clone(self, fake: Any, target: Any, args: Any, kwargs: Any) -> bool:
        return layout_of(fake.clone()) == layout_of(self._on_fakes(target, args, kwargs))

    def _on_fakes(self, target: Any, args: Any, kwargs: Any) -> Any:
        args, kwargs = map_aggregate((args, kwargs), lambda leaf: leaf.fake if isinstance(leaf, Value) else leaf)
        try:
            result = target(*args, **kwargs)
        except Exception as error:  # A fake kernel may raise anything.
            raise UntracedError(f"{self._node.name} fails on fake tensors: {error}") from error
        if not all(_is_plain(leaf) for leaf in leaves(result) if isinstance(leaf, torch.Tensor)):
            raise UntracedError(f"{self._node.name} is no plain strided tensor")
        return result

    def _recorded(self) -> Any:
        meta = self._node.meta
        recorded = meta.get("val", meta.get("example_value", _NO_EXAMPLE))
        if recorded is _NO_EXAMPLE and self._node.users:
            raise UntracedError(f"{self._node.name} has no example value; trace with torch.export or make_fx")
        if self._node.op == "placeholder":
            return recorded
        return None if recorded is _NO_EXAMPLE else map_aggregate(recorded, self._own)

    def _own(self, leaf: Any) -> Any:
        """A fake tensor of the same layout, which a call may change."""
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if not _is_plain(leaf):
            raise UntracedError(f"{self._node.name} is no plain strided tensor")
        if isinstance(leaf, FakeTensor) and leaf.fake_mode is self.mode:
            return leaf.detach()
        places = leaf.untyped_storage().nbytes() // leaf.element_size()
        storage = torch.empty(places, dtype=leaf.dtype, device=leaf.device)
        return storage.as_strided(leaf.shape, leaf.stride(), leaf.storage_offset())

    def _input(self, example: Any, signature: str, among: list[Call]) -> Value:
        if isinstance(example, list | tuple | dict):
            raise UntracedError(f"{self._node.name} is a container; flatten the inputs")
        fake = self._own(example)
        call = Call(self._node.name, INPUT, outputs=[layout_of(fake)], signature=signature, made_up=True)
        call.tags = ["requires_grad"] * bool(getattr(example, "requires_grad", False))
        if (key := _storage(example)) and (first := self._storages.setdefault(key, call)) is not call:
            call.constants = {"storage_of": first.name}
        among.append(call)
        return Value(fake, None if _is_backed(fake) else Port(call.name, 0))

    def _attribute(self, held: Any) -> Value:
        return self._input(held, f"attribute {self._node.target}", self.body.calls)

    def _result(self, leaf: Any) -> Port:
        """A number that is returned gets a node, so that results can be compared."""
        if port := _port(leaf):
            return port
        name, signature = self.names.fresh("result"), repr(_constant(leaf))
        self.body.calls.append(Call(name, "python.constant", (), [Layout("scalar")], signature=signature, made_up=True))
        return Port(name, 0)

    def _body(self, module: Any) -> Body:
        inner = _program(module, module.graph, updates.Mode.NOTHING, self.mode, f"{self._node.name}_body")
        return inner.body


def read(module: Any, graph: Any, spell_out: updates.Mode) -> Program:
    """`graph` gets its attributes from `module`."""
    examples = [leaf for node in graph.nodes for leaf in leaves(node.meta.get("val", node.meta.get("example_value")))]
    modes = [leaf.fake_mode for leaf in examples if isinstance(leaf, FakeTensor)]
    symbolic = any(has_free_symbols(leaf) for leaf in examples if isinstance(leaf, (FakeTensor, *_SYMBOLIC)))
    with _faking(modes[0] if modes else FakeTensorMode(), symbolic) as mode:
        return _program(module, graph, spell_out, mode, "main")


def _program(module: Any, graph: Any, spell_out: updates.Mode, mode: Any, name: str) -> Program:
    program = Program(module, spell_out, mode, Body(name), Names(node.name for node in graph.nodes))
    program.read(graph)
    return program


@contextmanager
def _faking(mode: Any, symbolic: bool) -> Iterator[Any]:
    """Leaves no guard or symbol behind in a compilation that is under way."""
    with ExitStack() as stack:
        stack.enter_context(mode)
        stack.enter_context(torch.no_grad())
        # Symbols need the decompositions in Python, though those can copy where eager mode does not.
        stack.enter_context(enable_python_dispatcher() if symbolic else no_python_dispatcher())
        if mode.shape_env:
            stack.enter_context(mode.shape_env.suppress_guards())
            stack.enter_context(mode.shape_env.ignore_fresh_unbacked_symbols())
        yield mode


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    map_aggregate(nest, found.append)
    return found


def layout_of(fake: Any) -> Layout:
    if not isinstance(fake, torch.Tensor):
        return Layout(f"scalar {fake}" if isinstance(fake, (int, float, *_SYMBOLIC)) else "scalar")
    sizes, strides = tuple(map(_size, fake.shape)), tuple(map(_size, fake.stride()))
    offset, places = _size(fake.storage_offset()), _size(fake.untyped_storage().nbytes() // fake.element_size())
    example = (size if isinstance(size, int) else size.node.hint for size in fake.shape)
    device = str(fake.device) + " conjugated" * fake.is_conj() + " negated" * fake.is_neg()
    dtype, whole = str(fake.dtype).removeprefix("torch."), offset == 0 and fills(sizes, strides, places)
    return Layout(dtype, device, sizes, strides, offset, tuple(-1 if n is None else int(n) for n in example), whole)


def _size(size: Any) -> Size:
    expression = size if isinstance(size, int) else size.node.expr
    return int(expression) if getattr(expression, "is_Integer", True) else expression


def _is_plain(tensor: Any) -> bool:
    own = type(tensor) in (torch.Tensor, torch.nn.Parameter, FakeTensor)
    return own and tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_quantized


def _is_backed(value: Any) -> bool:
    return isinstance(value, _SYMBOLIC) and not free_unbacked_symbols(value)


def _storage(fake: Any) -> int:
    return int(fake.untyped_storage()._cdata) if isinstance(fake, torch.Tensor) else 0


def _port(leaf: Any) -> Port | None:
    return leaf.port if isinstance(leaf, Value) else None


def _constant(leaf: Any) -> str:
    if isinstance(leaf, Value):
        return "_" if leaf.port else str(leaf.fake)
    return f"tensor at {id(leaf)}" if isinstance(leaf, torch.Tensor) else repr(leaf)


def _op_name(target: Any) -> str:
    if isinstance(target, OpOverload):
        return str(target.overloadpacket)
    if isinstance(target, HigherOrderOperator):
        return f"higher_order.{target.name()}"
    if target is clone_preserve_strides:
        return "prims.clone_preserve_strides"
    return f"python.{getattr(target, '__name__', target)}"


def _named(target: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """In the order of the schema, with its defaults."""
    if not isinstance(target, OpOverload):
        return {**{str(place): value for place, value in enumerate(args)}, **kwargs}
    declared = target._schema.arguments
    return {
        each.name: args[place] if place < len(args) else kwargs.get(each.name, each.default_value)
        for place, each in enumerate(declared)
    }
