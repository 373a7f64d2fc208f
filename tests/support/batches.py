"""Many random graphs as the disjoint parts of one model, so that they share graphlaw's fixed cost for a call.

The parts share their root's NetOutput, since GE's options number the results of only one.
"""

import re
from bisect import bisect
from collections import defaultdict
from functools import cache

from graphlaw import GraphlawError
from graphlaw.graph.schema import OpDef
from support.operators import operator_of
from support.sketch import Op, Sketch, read_sketch

RESULTS = "results"
_PREFIX = re.compile(r"g\d+_")


class Batch:
    def __init__(self, sketches):
        """The names of each Sketch start with its own "g<number>_", and its root has one NetOutput."""
        self.sketches = sketches
        self.ends = [next(op for op in each.graphs["main"] if op.does.is_result) for each in sketches]
        self.numbers = {_PREFIX.match(end.name)[0]: number for number, end in enumerate(self.ends)}
        root, graphs, ports, returned, self.slots = [], {}, [], [], []
        for sketch, end in zip(sketches, self.ends, strict=True):
            root += [op for op in sketch.graphs["main"] if op is not end]
            graphs |= sketch.graphs
            returned += [(name, len(ports) + slot) for name, slot in sketch.returned]
            self.slots.append(slice(len(ports), len(ports) + len(end.inputs)))
            ports += end.inputs
        results = OpDef(type="NetOutput", input_desc=[desc for end in self.ends for desc in end.does.op.input_desc])
        controls = tuple(name for end in self.ends for name in end.controls)
        root.append(Op(RESULTS, operator_of(results.SerializeToString()), tuple(ports), controls))
        donated = tuple(name for sketch in sketches for name in sketch.donated)
        self.graph = Sketch(graphs | {"main": root}, donated, tuple(returned)).graph()

    def parts(self, graph):
        """A Sketch for each part of a rewrite of the whole."""
        whole = read_sketch(graph)
        number_of = self.numbering(whole)
        graphs = [{"main": []} for _ in self.sketches]
        for name, ops in whole.graphs.items():
            if name != "main":
                graphs[number_of(name)][name] = ops
        controls = defaultdict(list)
        for op in whole.graphs["main"]:
            if op.name == RESULTS:
                results = op
            else:
                # A copy of a result may wait for the results of other parts.
                number = number_of(op.name)
                waits = tuple(name for name in op.controls if number_of(name) == number)
                graphs[number]["main"].append(op if waits == op.controls else op._replace(controls=waits))
        for name in results.controls:
            controls[number_of(name)].append(name)
        for number, (end, slots) in enumerate(zip(self.ends, self.slots, strict=True)):
            graphs[number]["main"].append(end._replace(inputs=results.inputs[slots], controls=tuple(controls[number])))
        return [Sketch(each, old.donated, old.returned) for each, old in zip(graphs, self.sketches, strict=True)]

    def numbering(self, whole):
        """The part that a name belongs to. A new node whose name does not tell belongs with its source."""
        sources = {op.name: op.awaited() for op in whole.graphs["main"] if not _PREFIX.search(op.name)}

        @cache
        def number_of(name):
            return self.numbers[found[0]] if (found := _PREFIX.search(name)) else number_of(sources[name][0])

        return number_of

    def sort(self, items):
        """For each part, the findings or actions that name one of its nodes or results."""
        sorted_items = [[] for _ in self.sketches]
        for item in items:
            if found := _PREFIX.search(" ".join((*item.nodes, item.message))):
                sorted_items[self.numbers[found[0]]].append(item)
            elif found := re.match(rf"input (\d+) of {RESULTS}", item.message):
                sorted_items[bisect([slots.stop for slots in self.slots], int(found[1]))].append(item)
            elif len(self.sketches) == 1:
                sorted_items[0].append(item)
            else:
                raise GraphlawError(f"no one graph of the batch is meant by: {item.message}")
        return sorted_items


def renumbered(sketch, number):
    """The same graph under the prefix of that number, so that several versions of one can share a Batch."""

    def rename(name):
        return _PREFIX.sub(f"g{number}_", name)

    def rename_texts(op):
        for attrs in (op.attr, *(desc.attr for desc in op.output_desc)):
            for key in {"shared_name", "frame_name", "ref_var_src_var_name"}.intersection(attrs):
                attrs[key].s = rename(attrs[key].s.decode()).encode()

    def renamed(op):
        does = op.does.changed(rename_texts) if op.does.shared_name or op.does.lies_in or op.does.flow else op.does
        inputs = tuple(port and (rename(port[0]), port[1]) for port in op.inputs)
        return Op(rename(op.name), does, inputs, tuple(map(rename, op.controls)), tuple(map(rename, op.subgraphs)))

    return Sketch(
        {rename(graph): list(map(renamed, ops)) for graph, ops in sketch.graphs.items()},
        tuple(map(rename, sketch.donated)),
        tuple((rename(name), slot) for name, slot in sketch.returned),
    )
