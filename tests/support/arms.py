"""When each node runs, as a truth table over the predicates of a model's switches: one bit for each case."""

from support.operators import COPIES


def predicate(switch):
    """The port that decides a switch, behind any copies."""
    producer, out = switch.inputs[1]
    while producer.does.type in COPIES and producer.inputs:
        producer, out = producer.inputs[0]
    return producer, out


class Arms:
    def __init__(self, model, like=None):
        """`like` is another model's Arms, whose cases these share."""
        switches = [node for node in model.nodes.values() if node.does.flow == "Switch" and 1 in node.inputs]
        ports = {node: predicate(node) for node in switches}
        self.names = like.names if like else list(dict.fromkeys((node.key, out) for node, out in ports.values()))
        self.cases = 1 << len(self.names)
        self.always = (1 << self.cases) - 1
        self.true = [sum(1 << case for case in range(self.cases) if case >> i & 1) for i in range(len(self.names))]
        known = {node: port for node, port in ports.items() if (port[0].key, port[1]) in self.names}
        self.number = {switch: self.names.index((node.key, out)) for switch, (node, out) in known.items()}
        self.repeated = {number for switch, number in self.number.items() if _repeats(known[switch][0])}
        self.ending = {
            (number, switch.depth) for switch, number in self.number.items() if known[switch][0].does.type == "LoopCond"
        }
        self.runs = {}  # key: its cases. Those of an Exit are the loop's own.
        self.arrivals = {}  # key of an Exit or a Merge: the cases in which each of its inputs arrives
        self._fill(model, model.root, self.always)

    def _fill(self, model, graph, around):
        for node in model.graphs[graph]:
            cases = around
            if self.names and not node.does.is_trigger:
                arriving = [self.sent(*port) for port in node.inputs.values() if port[0].does.flow != "NextIteration"]
                if node.does.flow in ("Exit", "Merge"):
                    self.arrivals[node.key] = arriving
                    arriving = [_union(arriving)]
                for each in arriving + [self.runs.get(other.key, around) for other in node.controls]:
                    cases &= each
                if node.does.flow == "Exit":
                    cases = self.whatever(cases, [number for number, depth in self.ending if depth == node.depth])
            self.runs[node.key] = cases
            for inner in node.subgraphs:
                self._fill(model, inner, cases)

    def sent(self, node, out):
        """The cases in which an output carries something."""
        if node not in self.number:
            return self.runs[node.key]
        true = self.true[self.number[node]]
        return self.runs[node.key] & (true if out else ~true)

    def whatever(self, cases, numbers):
        """Those cases, with any value for the predicates of those numbers."""
        for number in numbers:
            cases |= (cases & self.true[number]) >> (1 << number) | (cases & ~self.true[number]) << (1 << number)
        return cases

    def exclude(self, first, second, same_round):
        """Two nodes lie behind opposite arms. A predicate inside a loop may change from round to round."""
        cases, others = self.runs[first.key], self.runs[second.key]
        return not (cases if same_round else self.whatever(cases, self.repeated)) & others

    def cases_in_loops(self):
        """The cases in which every loop goes on."""
        return [case for case in range(self.cases) if all(case >> number & 1 for number, _ in self.ending)]


def _repeats(node):
    return bool(min(node.depth, node.inner_depth) or (node.owner and (node.owner.does.is_loop or _repeats(node.owner))))


def _union(tables):
    cases = 0
    for table in tables:
        cases |= table
    return cases
