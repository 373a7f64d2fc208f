"""Holds a policy, `check` and `verify` to the brute-force check and the executor, on fresh random graphs.

    PYTHONPATH=tests python tests/safe/fresh_graphs.py --count 100000 --policy lean --always round_trips,views,donation
    PYTHONPATH=tests python tests/safe/fresh_graphs.py --count 10000 --edits 4

It prints how many graphs fail in each way, and writes the smallest of each to a folder, as NAME.graph and
NAME.after.graph. The exit status is 1 if any fails, other than by a needless copy or a reported error that no copy
mends.
"""

import argparse
import gc
import random
import re
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from support.batches import renumbered
from support.rich_graphs import FEATURES, rich_graph
from support.shrinking import shrunk
from support.trials import QUESTIONS, Trial


def parse(words):
    def some_of(choices):
        def convert(text):
            if unknown := set(names := tuple(filter(None, text.split(",")))) - set(choices):
                raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not among {', '.join(choices)}")
            return names

        return {"type": convert, "metavar": "A,B"}

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--count", type=int, default=1000, help="how many graphs")
    add("--seed", type=int, default=random.randrange(10**9), help="that of the first graph; the others count up")
    add("--policy", default="safe")
    add("--passes", type=lambda text: text.split(","), metavar="A,B", help="by default all")
    add("--features", **some_of(FEATURES), default=tuple(FEATURES), help=f"a graph has some of {', '.join(FEATURES)}")
    add("--always", **some_of(FEATURES), default=(), help="features that every graph has")
    add("--size", type=int, default=6, help="the generator's moves for one graph")
    add("--racy", type=float, default=0.15, help="the share of graphs that may have races")
    add("--only", **some_of(QUESTIONS), default=QUESTIONS, help=f"some of {', '.join(QUESTIONS)}")
    add("--schedules", type=int, default=2, help="runs of the executor for one graph")
    add("--edits", type=int, default=0, help="judge `verify` on this many random edits of each graph instead")
    add("--batch", type=int, default=1000, help="graphs in one call of graphlaw")
    add("--out", type=Path, default=Path("build/fresh-graphs"), help="the folder for failing graphs")
    add("--keep", type=int, default=3, help="graphs to write for each kind of failure")
    add("--shrink", action="store_true", help="make them as small as they get, at some seconds each")
    return parser.parse_args(words)


def graph_of(seed, options):
    races = 0.3 * (random.Random(f"races {seed}").random() < options.racy)
    return rich_graph(seed, options.features, always=options.always, races=races, size=options.size)


def smallest_like(failure, trial):
    def failures(sketches):
        found = (
            trial.apart(trial.rewrites, [renumbered(each, i) for i, each in enumerate(sketches)]) if sketches else []
        )
        return [each for each in found if each.kind == failure.kind]

    small = shrunk(failure.before, lambda sketches: [each.before for each in failures(sketches)])
    return [*failures([small]), failure][0]


def write(failure, path):
    comments = [failure.kind, *(" ".join(detail.split()) for detail in failure.details[:4])]
    failure.before.save(path.with_suffix(".graph"), comments)
    if failure.after:
        failure.after.save(path.with_suffix(".after.graph"))


def main(words=None):
    options, start = parse(words), time.process_time()
    trial = Trial(options.policy, options.passes, options.only, options.schedules)
    counts, smallest = Counter(), defaultdict(list)
    last = options.seed + options.count
    print(f"seeds {options.seed} to {last - 1}", flush=True)
    for first in range(options.seed, last, options.batch):
        sketches = [graph_of(seed, options) for seed in range(first, min(first + options.batch, last))]
        judge = partial(trial.edits, each=options.edits, seed=first) if options.edits else trial.rewrites
        for failure in trial.apart(judge, sketches):
            counts[failure.kind] += 1
            kept = sorted([*smallest[failure.kind], failure], key=lambda each: each.before.size())
            smallest[failure.kind] = kept[: options.keep]
        gc.collect()
    print("\n".join(f"{name}: {count}" for name, count in sorted(trial.totals.items())))
    print(f"CPU seconds: {time.process_time() - start:.0f}")
    for kind, count in sorted(counts.items()):
        stem = re.sub(r"\W+", "_", kind).strip("_")
        print(f"{count:7} {kind}: {options.out / stem}_*.graph", flush=True)
        options.out.mkdir(parents=True, exist_ok=True)
        for number, failure in enumerate(smallest[kind]):
            small = smallest_like(failure, trial) if options.shrink and not options.edits else failure
            write(small, options.out / f"{stem}_{number}")
    print("" if counts else "no graph fails")
    return int(any(not kind.startswith(("needless", "beyond repair")) for kind in counts))


if __name__ == "__main__":
    gc.disable()  # Once for each batch is enough, and much cheaper.
    sys.exit(main())
