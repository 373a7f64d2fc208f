"""Random graphs in which only the edges matter, and their order worked out naively."""

import random
from collections import defaultdict

from graphlaw.formats import loads


def random_dag(seed, size=12, nested=True, shuffle=None):
    """Owners, repeated names, back edges and an unowned graph if nested. `shuffle` seeds the file's order alone."""
    rng, listing = random.Random(seed), random.Random(shuffle or seed)

    def body(size, depth):
        lines, reach = [], rng.choice((2, 5, size))
        for i in range(size):
            earlier = [f"n{j}" for j in range(max(0, i - reach), i)]
            inputs = rng.choices(earlier, k=rng.choice((0, 1, 1, 1, 2, 3))) if earlier else []
            awaited = rng.sample(earlier, min(len(earlier), rng.choice((0, 0, 0, 1, 2))))
            if nested and rng.random() < 0.05:
                lines.append(f"back{i} = NextIteration(n{rng.randrange(i, size)})")
                inputs.append(f"back{i}")
            line = f"n{i} = Op({', '.join(inputs)})" + (f" after {', '.join(awaited)}" if awaited else "")
            if nested and depth < 2 and rng.random() < 0.15:
                for _ in range(rng.randint(1, 2)):
                    line += f" g{rng.getrandbits(40)} {{ {body(rng.randint(1, 4), depth + 1)} }}"
            lines.append(line)
        listing.shuffle(lines)
        return "\n".join(lines)

    return loads(body(size, 0) + (f"\nspare {{ {body(3, 1)} }}" if nested else ""))


def rows(columns):
    return list(zip(*(column.tolist() for column in columns), strict=True))


def ordered_pairs(graph):
    """Every (a, b) where a, or an owner around it, has a path within one graph to b, or to an owner around b."""
    successors = defaultdict(set)
    for src, dst in rows((graph.edges.src, graph.edges.dst)) + rows(graph.controls):
        if not graph.loops_back[src]:
            successors[src].add(dst)
    owner_of = dict(rows((graph.subgraphs.graph, graph.subgraphs.owner)))
    within = defaultdict(list)
    for node in graph.nodes.tolist():
        around = node
        while around is not None:
            within[around].append(node)
            around = owner_of.get(graph.graph_of[around])
    pairs = set()
    for start in within:
        reached, pending = set(), [start]
        for node in pending:
            pending += successors[node] - reached
            reached |= successors[node]
        pairs.update((a, b) for a in within[start] for end in reached for b in within[end])
    return pairs
