"""Reading an FX graph. Its calls are made again on fake tensors, since a pass leaves the recorded ones stale."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import torch
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket
from torch._prims_common import clone_preserve_strides
from torch._subclasses.fake_tensor import FakeTensor
from torch.export._unlift import GuardsFn
from torch.fx.node import map_aggregate, map_arg

from graphlaw.errors import GraphlawError
from graphlaw.formats.assembly import Port
from graphlaw.formats.build import build
from graphlaw.formats.pytorch import updates
from graphlaw.formats.pytorch.calls import (
    AUTOCAST,
    BLOCKS,
    BRANCH,
    INPUT,
    WITH_BODIES,
    Body,
    Call,
    all_bodies,
    place_in,
    reading_of,
)
from graphlaw.formats.pytorch.fakes import (
    SYMBOLIC,
    assumptions,
    faking,
    is_backed,
    is_plain,
    layout_of,
    leaves,
    storage_of,
)
from graphlaw.formats.pytorch.layouts import Layout
from graphlaw.formats.pytorch.schemas import Schema, schema_of
from graphlaw.graph.model import Graph
from graphlaw.graph.names import Names

Memo = dict[Hashable, Any]
T = TypeVar("T")

_SIZE_READERS = (torch.ops.aten.sym_size.int, torch.ops.aten.sym_numel.default)
_ON_NUMBERS = re.compile(r"(_operator|math)\.\w+|torch\._?sym_\w+|builtins\.(round|abs|min|max)")
_ON_LISTS_IN_PLACE = re.compile(r"aten\._foreach_\w+_")
_ITEMS = (torch.ops.aten.item.default, torch.ops.aten._local_scalar_dense.default)
_NO_EXAMPLE = object()
_schema_of = cache(schema_of)


class UntracedError(GraphlawError):
    """The graph does not say what its tensors are."""


@dataclass(eq=False)
class Value:
    """What a call gives. A backed symbolic number has no port: its expression says all."""

    fake: Any
    layout: Layout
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
    memo: Memo | None
    """The outcomes of calls on fake tensors. Layers repeat, and such a call takes longer than all else."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """By name, tensors that some inputs are known to get. They count for more than the examples."""
    setting: str = ""
    """The autocast blocks around it, which change what its calls compute."""
    nested: bool = False
    returned: Any = None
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

    def forget_idle_strides(self) -> None:
        """Those of axes of size 1, on which an op and its form in place disagree. The replay has shown their effect."""
        evened = cache(Layout.evened)
        for body in all_bodies(self.body):
            for call in (*body.inputs, *body.calls):
                call.outputs = list(map(evened, call.outputs))

    def graph(self) -> Graph:
        return build(reading_of(self.body, "<fx>"), "<fx>")

    def read(self, graph: Any) -> Program:
        for node in graph.nodes:
            self._node = node
            try:
                self._read_node(node)
            except (LookupError, AttributeError) as error:  # A pass may leave a list for a tensor, or a wrong index.
                raise UntracedError(f"{node.name} does not fit its arguments: {error!r}") from error
        return self

    def _read_node(self, node: Any) -> None:
        args, kwargs = map_arg((node.args, node.kwargs), self.values.__getitem__)
        if node.op == "output":
            self.returned = args[0]
            self.body.results = [self._result(leaf) for leaf in leaves(args)]
        elif node.op == "placeholder":
            example = self.given[node.name] if node.name in self.given else self._recorded()
            self.values[node] = self._input(example, f"input {len(self.body.inputs)}", self.body.inputs)
        elif node.op == "get_attr":
            held = operator.attrgetter(node.target)(self.module)
            self.values[node] = held if isinstance(held, torch.fx.GraphModule) else self._attribute(held)
        elif node.op == "call_module" and isinstance(operator.attrgetter(node.target)(self.module), GuardsFn):
            self.values[node] = None  # It only checks the sizes of the inputs.
        elif node.target is operator.getitem and isinstance(args[0], list | tuple):
            self.values[node] = args[0][args[1]]
        elif is_backed(node.meta.get("val")) and _is_arithmetic(node.target, (args, kwargs)):
            number = self._on_fakes(node.target, args, kwargs)
            self.values[node] = Value(number, layout_of(number))
        else:
            self.steps[node] = []
            self.values[node] = updates.read(self, node, args, kwargs)

    def call(
        self, target: Any, args: Sequence[Any], kwargs: Mapping[str, Any], role: str = "", tags: Sequence[str] = ()
    ) -> Any:
        """Adds a call. One with a `role` is made up, as a part of what the current node does."""
        node = self._node
        name = self.names.fresh(f"{node.name}/{role}") if role else node.name
        op, named = _op_name(target), _named(target, args, kwargs)
        modules = [each for each in args if op in WITH_BODIES and isinstance(each, torch.fx.GraphModule)]
        if modules:
            handed = leaves(args[args.index(modules[0]) + len(modules) :])
            operands = [("", leaf) for leaf in [*args[: op == BRANCH], *handed]]
        else:
            operands = [(key, leaf) for key, value in named.items() for leaf in leaves(value) if _port(leaf)]
        inner = [self._inner(each, handed, args[:4] if op == AUTOCAST else ()) for each in modules]
        bodies = [each.body for each in inner]

        def replayed() -> tuple[Any, Call]:
            given = [leaf.fake for _, leaf in operands]
            before = [layout_of(each) for each in given]
            is_view = isinstance(target, OpOverload) and target.is_view
            with assumptions(self.mode) if is_view and self.mode.shape_env else nullcontext(()) as assumed:
                fake = self._on_fakes(target, args, kwargs)
            relaid = before != [layout_of(each) for each in given]
            if relaid and self.memo is not None:
                raise UntracedError(f"{node.name} changes the layout of an input")
            noted = [f"assumes that {each}" for each in assumed] + ["changes_layout"] * relaid
            if self.spell_out is updates.Mode.AS_LOWERED and _ON_LISTS_IN_PLACE.fullmatch(op):
                # To Inductor, it returns the list that it writes.
                fake = _fakes(named["self"])
                like = _described(target, named, operands, fake, noted)
                return fake, replace(like, returns=like.writes, shares=like.writes)
            return fake, _described(target, named, operands, fake, noted)

        # Other Python code is never called: it could do anything. A new symbol would not be the graph's own.
        is_op, recorded = isinstance(target, OpOverload), node.meta.get("val")
        from_data = bool(node.meta.get("unbacked_bindings")) or (target in _ITEMS and isinstance(recorded, SYMBOLIC))
        if role or (is_op and not from_data) or _is_arithmetic(target, (args, kwargs)):
            fake, like = self._once((self.setting, target, _outline(list(named.values()))), replayed)
        else:
            fake = _fakes(inner[0].returned) if inner and op in BLOCKS else self._recorded()
            known = not _schema_of(target).returned if is_op else bodies
            like = _described(target, named, operands, fake, ["unknown"] * (not known) + ["data_dependent"] * from_data)
        inputs, place = [_port(leaf) for _, leaf in operands], place_in(node.meta.get("stack_trace") or "")
        call = replace(like, name=name, inputs=inputs, place=place, bodies=bodies, made_up=bool(role))
        call.tags, call.signature = [*like.tags, *tags], self.setting + like.signature
        self.body.calls.append(call)
        outputs = ((layout, Port(name, out)) for out, layout in enumerate(like.outputs))
        result = map_aggregate(fake, lambda leaf: None if leaf is None else Value(leaf, *next(outputs)))
        self.steps[node].append(Step(name, target, args, kwargs, result))
        return result

    def _once(self, key: Hashable, work: Callable[[], T]) -> T:
        memo = {} if self.memo is None else self.memo
        outcome: T = memo[key] if key in memo else memo.setdefault(key, work())
        return outcome

    def overload(self, target: Any, args: Any, kwargs: Any) -> Any:
        """A pass may write `aten.clone` for `aten.clone.default`."""
        if not isinstance(target, OpOverloadPacket):
            return target
        return getattr(target, self._on_fakes(torch._C._jit_resolve_packet, (target._qualified_op_name, *args), kwargs))

    def gives_like_of_clone(self, target: Any, args: Any, kwargs: Any) -> bool:
        """Whether the result has memory of its own, and the layout of a clone of the first argument."""

        def tried() -> bool:
            first, result = args[0].fake, self._on_fakes(target, args, kwargs)
            return storage_of(result) != storage_of(first) and layout_of(first.clone()) == layout_of(result)

        return self._once(("like a clone", target, _outline([args, *kwargs.items()])), tried)

    def _on_fakes(self, target: Any, args: Any, kwargs: Any) -> Any:
        args, kwargs = _fakes((args, kwargs))
        try:
            result = target(*args, **kwargs)
        except Exception as error:  # A fake kernel may raise anything.
            raise UntracedError(f"{self._node.name} fails on fake tensors: {error}") from error
        if not all(is_plain(leaf) for leaf in leaves(result) if isinstance(leaf, torch.Tensor)):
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
        if not is_plain(leaf):
            raise UntracedError(f"{self._node.name} is no plain strided tensor")
        if isinstance(leaf, FakeTensor) and leaf.fake_mode is self.mode:
            return leaf.detach()
        places = leaf.untyped_storage().nbytes() // leaf.element_size()
        storage = torch.empty(places, dtype=leaf.dtype, device=leaf.device)
        fake = storage.as_strided(leaf.shape, leaf.stride(), leaf.storage_offset())
        fake = fake.conj() if leaf.is_conj() else fake
        return fake._neg_view() if leaf.is_neg() else fake

    def _input(self, example: Any, signature: str, among: list[Call]) -> Value:
        if isinstance(example, list | tuple | dict):
            raise UntracedError(f"{self._node.name} is a container; flatten the inputs")
        if isinstance(example, torch.Tensor) and not is_plain(example):
            raise UntracedError(f"{self._node.name} is no plain strided tensor")
        layout = layout_of(example)
        fake = self._once(layout, lambda: self._own(example)) if layout.device else example
        call = Call(self._node.name, INPUT, outputs=[layout], signature=signature, made_up=True)
        # The examples of `make_fx` are detached.
        records = (example, self._node.meta.get("tensor_meta"))
        call.tags = ["requires_grad"] * any(getattr(each, "requires_grad", False) for each in records)
        for key in () if self.nested else map(storage_of, (example, self._node.meta.get("val"))):
            if key and (first := self._storages.setdefault(key, call)) is not call:
                call.constants = {"storage_of": first.name}
        among.append(call)
        return Value(fake, layout, None if is_backed(fake) else Port(call.name, 0))

    def _attribute(self, held: Any) -> Value:
        value = self._input(held, f"attribute {self._node.target}", self.body.calls)
        self.body.calls[-1].tags = [*self.body.calls[-1].tags, *["held_by_subgraph"] * self.nested]
        return value

    def _result(self, leaf: Any) -> Port:
        """A number that is returned gets a node, so that results can be compared."""
        if port := _port(leaf):
            return port
        name, signature = self.names.fresh("result"), repr(_constant(leaf))
        self.body.calls.append(Call(name, "python.constant", (), [Layout("scalar")], signature=signature, made_up=True))
        return Port(name, 0)

    def _inner(self, module: Any, operands: Sequence[Any], autocast: Sequence[Any]) -> Program:
        """A subgraph, on the tensors that it gets. Nothing in it is made an update in place."""
        spell_out = updates.Mode.NOTHING if self.spell_out is updates.Mode.ALL else self.spell_out
        inputs = zip(module.graph.find_nodes(op="placeholder"), _fakes(operands), strict=False)
        inner = _program(module, module.graph, spell_out, self.mode, f"{self._node.name}_body", self.memo)
        inner.given = {node.name: fake for node, fake in inputs if isinstance(fake, torch.Tensor)}
        inner.nested, inner.setting = True, self.setting + f"autocast{autocast} " * bool(autocast)
        with torch.autocast(*autocast) if autocast else nullcontext():
            return inner.read(module.graph)


def read(module: Any, graph: Any, spell_out: updates.Mode, given: Mapping[str, Any]) -> Program:
    """`graph` gets its attributes from `module`, and some of its inputs from `given`."""
    with faking(graph) as mode:
        try:
            return replace(_program(module, graph, spell_out, mode, "main", {}), given=given).read(graph)
        except UntracedError:
            # Equal calls have shared their fake tensors, which will not do if one is changed in place.
            return replace(_program(module, graph, spell_out, mode, "main", None), given=given).read(graph)


def _program(module: Any, graph: Any, spell_out: updates.Mode, mode: Any, name: str, memo: Memo | None) -> Program:
    return Program(module, spell_out, mode, Body(name), Names(node.name for node in graph.nodes), memo)


def _fakes(nest: Any) -> Any:
    return map_aggregate(nest, lambda leaf: leaf.fake if isinstance(leaf, Value) else leaf)


def _described(
    target: Any, named: Mapping[str, Any], operands: Sequence[tuple[str, Any]], fake: Any, tags: Sequence[str]
) -> Call:
    """A call, but for its name and where its inputs come from."""
    op, schema = _op_name(target), _schema_of(target) if isinstance(target, OpOverload) else Schema()
    outputs = [leaf for leaf in leaves(fake) if leaf is not None]
    arguments, layouts = [key for key, _ in operands], [layout_of(leaf) for leaf in outputs]
    given = [storage_of(getattr(leaf, "fake", None)) for _, leaf in operands]
    made = [key for leaf in outputs if (key := storage_of(leaf)) and key not in given]
    constants = sorted(map_aggregate(named, _constant).items())
    return Call(
        "",
        op,
        (),
        layouts,
        arguments,
        schema.writes(arguments),
        schema.returns(arguments, len(outputs)),
        [given.index(key) if (key := storage_of(leaf)) and key in given else -1 for leaf in outputs],
        [*schema.tags, *tags, *["shared_outputs"] * (len(set(made)) < len(made))],
        f"{updates.functional_name(target) or op}{constants} -> {[each.form for each in layouts]}",
        named,
    )


def _outline(nest: Any) -> Hashable:
    """All that a call on fake tensors can tell of its arguments."""
    if isinstance(nest, Value):
        return nest.layout, nest.port is None
    return tuple(map(_outline, nest)) if isinstance(nest, list | tuple) else _constant(nest)


def _is_arithmetic(target: Any, given: Any) -> bool:
    """Whether the call works on sizes and other numbers alone."""
    if _ON_NUMBERS.fullmatch(f"{getattr(target, '__module__', '')}.{getattr(target, '__name__', '')}"):
        return all(isinstance(leaf, (int, float, *SYMBOLIC)) for leaf in leaves(_fakes(given)))
    return target in _SIZE_READERS


def _port(leaf: Any) -> Port | None:
    return leaf.port if isinstance(leaf, Value) else None


def _constant(leaf: Any) -> str:
    if isinstance(leaf, Value):
        return "_" if leaf.port else str(leaf.fake)
    if isinstance(leaf, torch.fx.GraphModule):
        return "subgraph"
    return f"tensor at {id(leaf)}" if isinstance(leaf, torch.Tensor) else repr(leaf)


@cache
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
