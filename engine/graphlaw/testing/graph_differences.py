"""How a rewritten graph differs from the one that a test expects. Meant for small graphs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from graphlaw.formats.notation.printer import spell_name, spell_value, split_attributes
from graphlaw.formats.notation.syntax import Value
from graphlaw.graph.model import Graph

_CONTROL = -1

_Colours = dict[int, int]


def differences(expected: Graph, actual: Graph, original: Graph | None = None) -> list[str]:
    """One line for each difference in nodes, op types, edges, subgraphs and attributes; none if the graphs agree.

    Nodes are matched by name, but those that `original` lacks by their edges alone. An attribute that `expected` does
    not mention counts only if it differs from the one in `original`. Port names and tensor types are not compared.
    """
    before = _View(original) if original else None
    wanted, found = _View(expected, before), _View(actual, before)
    _pair_new_nodes(wanted, found)
    wanted_facts, found_facts = Counter(wanted.facts()), Counter(found.facts())
    return [
        *(f"missing: {fact}" for fact in wanted_facts - found_facts),
        *(f"unexpected: {fact}" for fact in found_facts - wanted_facts),
        *_attribute_differences(wanted, found, before),
    ]


class _Link(NamedTuple):
    incoming: bool
    out: int
    slot: int
    other: int


class _View:
    """A graph whose nodes have labels. Equal labels in two views mean the same node."""

    def __init__(self, graph: Graph, original: "_View | None" = None) -> None:
        self.graph = graph
        # The root's name is of no account.
        self.prefixes = ["", *(f"{spell_name(name)}::" for name in graph.graph_names[1:])]
        self.labels = {
            node: self.prefixes[graph.graph_of[node]] + spell_name(graph.names[node]) for node in graph.nodes.tolist()
        }
        old = set((original or self).labels.values())
        self.unpaired = [node for node, label in self.labels.items() if label not in old]
        self.edges = list(zip(*(column.tolist() for column in graph.edges), strict=True))
        controls = zip(*(column.tolist() for column in graph.controls), strict=True)
        self.edges += [(src, _CONTROL, dst, _CONTROL) for src, dst in controls]
        self.links: defaultdict[int, list[_Link]] = defaultdict(list)
        for src, out, dst, slot in self.edges:
            self.links[src].append(_Link(False, out, slot, dst))
            self.links[dst].append(_Link(True, out, slot, src))

    def facts(self) -> Iterator[str]:
        for node, label in self.labels.items():
            yield f"node {label} = {spell_name(self.graph.types[node])}"
        for src, out, dst, slot in self.edges:
            if out == _CONTROL:
                yield f"control edge {self.labels[src]} -> {self.labels[dst]}"
            else:
                yield f"edge {self.labels[src]}:{out} -> {self.labels[dst]}:{slot}"
        for owner, branch, number in zip(*(column.tolist() for column in self.graph.subgraphs), strict=True):
            yield f"subgraph {branch} of {self.labels[owner]} is {spell_name(self.graph.graph_names[number])}"

    def attributes(self) -> dict[str, dict[str, Value]]:
        return {label: split_attributes(self.graph.ops[node])[2] for node, label in self.labels.items()}

    def kind(self, node: int) -> Hashable:
        return self.prefixes[self.graph.graph_of[node]], self.graph.types[node]

    def surroundings(self, node: int, colours: _Colours, with_controls: bool) -> Hashable:
        """The node's colour and edges. A neighbour appears by its colour or, once it is paired, by its label."""
        links = (
            (*link[:3], colours.get(link.other, self.labels[link.other]))
            for link in self.links[node]
            if with_controls or link.out != _CONTROL
        )
        return colours[node], frozenset(Counter(links).items())


def _pair_new_nodes(wanted: _View, found: _View) -> None:
    """Gives each new node of `found` the label of the new node of `wanted` that it is most like."""
    for node in found.unpaired:
        found.labels[node] += " (new)"
    while pair := _most_alike(wanted, found):
        wanted.unpaired.remove(pair[0])
        found.unpaired.remove(pair[1])
        found.labels[pair[1]] = wanted.labels[pair[0]]


def _most_alike(wanted: _View, found: _View) -> tuple[int, int] | None:
    """Two unpaired nodes that keep the same colour longest, as colours take in ever wider surroundings."""
    views = (wanted, found)
    colours = _recolour([{node: view.kind(node) for node in view.unpaired} for view in views])
    best = None
    for with_controls in (False, True):
        count = 0
        while count < (count := len({*colours[0].values(), *colours[1].values()})):
            best = _same_colour(*colours) or best
            colours = _recolour(
                [
                    {node: view.surroundings(node, own, with_controls) for node in own}
                    for view, own in zip(views, colours, strict=True)
                ]
            )
    return best


def _recolour(signatures: list[Mapping[int, Hashable]]) -> list[_Colours]:
    palette: dict[Hashable, int] = {}
    return [{node: palette.setdefault(each, len(palette)) for node, each in side.items()} for side in signatures]


def _same_colour(left: _Colours, right: _Colours) -> tuple[int, int] | None:
    by_colour = {colour: node for node, colour in reversed(right.items())}
    return next(((node, by_colour[colour]) for node, colour in left.items() if colour in by_colour), None)


def _attribute_differences(wanted: _View, found: _View, before: _View | None) -> Iterator[str]:
    originals, actuals = before.attributes() if before else {}, found.attributes()
    for label, stated in wanted.attributes().items():
        if label not in actuals:
            continue
        actual, expected = actuals[label], originals.get(label, actuals[label]) | stated
        for key in sorted(actual.keys() | expected.keys()):
            has, should = (spell_value(side[key]) if key in side else "not set" for side in (actual, expected))
            if has != should:
                yield f"attribute {spell_name(key)} of {label}: expected {should}, found {has}"
