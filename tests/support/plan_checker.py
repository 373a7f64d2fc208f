"""A built graph without subgraphs, judged by brute force: all ancestors of each node, and all pairs of tensors."""

from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import combinations

STORED = {"Const", "Constant", "Variable", "Data"}
CLEAN = "AtomicAddrClean"


@dataclass
class Tensor:
    maker: str
    start: int
    end: int
    writers: set[str]
    users: set[str] = field(default_factory=set)
    is_input: bool = False
    is_result: bool = False


class Plan:
    def __init__(self, model):
        self.ops = {op.name: op for op in model.graph[0].op}
        self.edges = [
            (source, int(port), op.name) for op in self.ops.values() for entry in op.input if entry
            for source, port in [entry.rsplit(":", 1)]
        ]  # fmt: skip
        self.tasks = [op for op in self.ops.values() if op.stream_id >= 0 and (op.type not in STORED or any(op.input))]
        self.ancestors = self._ancestors()

    def _ancestors(self):
        signals = {op.attr["event_id"].i: op.name for op in self.tasks if op.type == "Send"}
        awaited, tails, starters = {name: set() for name in self.ops}, {}, {}
        for op in self.tasks:
            signal = signals.get(op.attr["event_id"].i) if op.type == "Recv" else None
            awaited[op.name] = {tails.get(op.stream_id) or starters.get(op.stream_id), signal} - {None}
            if "active_stream_list" in op.attr:
                starters |= dict.fromkeys(op.attr["active_stream_list"].list.i, op.name)
            tails[op.stream_id] = op.name
        ancestors = {}
        for name in TopologicalSorter(awaited).static_order():
            ancestors[name] = awaited[name].union(*(ancestors[other] for other in awaited[name]))
        return ancestors

    def unsynchronised(self):
        tasks = {op.name for op in self.tasks}
        return {(a, b) for a, _, b in self.edges if {a, b} <= tasks and a not in self.ancestors[b]}

    def unanswered(self):
        sent = {op.attr["event_id"].i for op in self.tasks if op.type == "Send"}
        return {op.name for op in self.tasks if op.type == "Recv" and op.attr["event_id"].i not in sent}

    def feature_maps(self):
        """By node and output."""
        variables = {op.output_i[0] for op in self.ops.values() if op.type in ("Variable", "Constant")}
        tensors = {
            (op.name, out): Tensor(op.name, start, start + op.output_desc[out].size, {op.name})
            for op in self.ops.values()
            for out, start in enumerate(op.output_i)
            if op.type != "Const" and start not in variables
        }
        for tensor in tensors.values():
            tensor.is_input, tensor.is_result = (self.ops[tensor.maker].type == each for each in ("Data", "NetOutput"))
        for source, out, user in self.edges:
            if tensor := tensors.get((source, out)):
                tensor.users.add(user)
                tensor.is_result |= self.ops[user].type == "NetOutput"
        return tensors

    def overlaps(self):
        """Pairs of the nodes whose tensors or workspaces can be alive in the same bytes."""
        tensors, scratch = self.feature_maps(), list(self._workspaces())
        for key in self._atomic() & tensors.keys():
            tensor = tensors[key]
            tensor.writers |= {
                each.maker
                for each in scratch
                if self.ops[each.maker].type == CLEAN and each.maker in self.ancestors[tensor.maker]
                if each.start <= tensor.start and tensor.end <= each.end
            }
        return {
            frozenset((a.maker, b.maker))
            for a, b in combinations([*tensors.values(), *scratch], 2)
            if a.start < b.end and b.start < a.end
            if not any(self._dies_before(x, y) or self._zeroes(x, y) for x, y in ((a, b), (b, a)))
        }

    def _workspaces(self):
        for op in self.tasks:
            shared = "workspace_reuse_flag" not in op.attr  # The files have it only to say no.
            for start, size in zip(op.workspace, op.workspace_bytes, strict=True):
                if shared and size > 0:
                    yield Tensor(op.name, start, start + size, {op.name})

    def _atomic(self):
        gathering = {name for name, op in self.ops.items() if "atomic_input_index" in op.attr}
        adding = [op for op in self.ops.values() if "atomic_output_index" in op.attr]
        return {(source, out) for source, out, user in self.edges if user in gathering} | {
            (op.name, out) for op in adding for out in op.attr["atomic_output_index"].list.i
        }

    def _zeroes(self, a, b):
        return self.ops[a.maker].type == CLEAN and a.maker in b.writers

    def _dies_before(self, a, b):
        users = a.users if a.is_input else a.users | a.writers
        return not a.is_result and not b.is_input and all(users <= self.ancestors[writer] for writer in b.writers)
