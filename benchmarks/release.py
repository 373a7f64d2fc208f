"""The last release beside this checkout, on the works that the release had figures for. The two take turns."""

from __future__ import annotations

import compileall
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import graphs
from benchmarks.commands import EXAMPLE, PASSES, graph_file, optimizing
from benchmarks.measure import Measured, agree, best_in_turns, graphlaw, heading, isolated, row
from benchmarks.workloads import WORKLOADS

RELEASE = "d633f20"
ROOT = Path(__file__).parents[1]
LONG_ROUNDS, SHORT_ROUNDS = 4, 9


class Version(NamedTuple):
    checkout: Path
    environment: dict[str, str]


Work = Callable[[Version], Measured]


def run(folder: Path, scale: float) -> None:
    if not (release := _exported(folder / "release")):
        print(f"\nThe release is skipped: this is not a git checkout that has {RELEASE}.")
        return
    versions = Version(ROOT, dict(os.environ)), release
    heading(f"Against the release {RELEASE}", "works", "how many", "time / the release's", "memory / the release's")
    for title, rounds, works in _groups(folder, scale):
        times, peaks = {}, {}
        for name, work in works.items():
            # The first round of short works fills the caches.
            ours, theirs = best_in_turns([partial(work, each) for each in versions], rounds)
            agree(name, ours.answer, theirs.answer)
            times[name], peaks[name] = ours.seconds / theirs.seconds, ours.peak / theirs.peak
        row(title, len(works), _spread(times), _spread(peaks))


def _spread(ratios: dict[str, float]) -> str:
    worst = max(ratios, key=ratios.__getitem__)
    return f"{min(ratios.values()):.2f} to {ratios[worst]:.2f} ({worst})"


def _exported(checkout: Path) -> Version | None:
    archive = checkout.with_suffix(".tar")
    command = ["git", "-C", ROOT, "archive", "--output", archive, RELEASE]
    if not shutil.which("git") or subprocess.run(command, capture_output=True).returncode:
        return None
    shutil.unpack_archive(archive, checkout)
    for data in ("rules", "grammar"):
        shutil.move(checkout / data, checkout / "engine" / "graphlaw")
    compileall.compile_dir(checkout / "engine", quiet=1)
    own = {"PYTHONPATH": str(checkout / "engine"), "XDG_CACHE_HOME": str(checkout / "cache")}
    return Version(checkout, os.environ | own)


def _groups(folder: Path, scale: float) -> Iterator[tuple[str, int, dict[str, Work]]]:
    graphlaw("convert", EXAMPLE, "-o", example := folder / "example.air")
    optimize = _command("optimize", example, "-o", folder / "out.air")
    yield "the example", 2 * SHORT_ROUNDS, {"check": _command("check", example), "optimize": optimize}
    for size, rounds in ((10**4, SHORT_ROUNDS), (10**5, LONG_ROUNDS)):
        file = graph_file(folder, "training", int(size * scale))
        works = {f"{policy}, {name}": _command(*optimizing(policy, name, file)) for policy, name in PASSES}
        works["check"] = _command("check", file)
        works["verify"] = _command("verify", file, file.with_suffix(".safe.rw.air"))
        works["all passes, --verify"] = _command("optimize", file, "--verify", "-o", folder / "out.air")
        yield f"commands on {file.stem}", rounds, works
    for title, share, rounds in (("a tenth of the size", 0.1, SHORT_ROUNDS), ("full size", 1, LONG_ROUNDS)):
        yield f"hostile shapes, {title}", rounds, dict(_hostile(folder, share * scale))
    yield "the evaluator, loading text, a further query", SHORT_ROUNDS, dict(_in_python(folder, scale))


def _hostile(folder: Path, scale: float) -> Iterator[tuple[str, Work]]:
    for shape, (_, full) in graphs.HOSTILE.items():
        file, output = graph_file(folder, shape, max(1, int(full * scale))), folder / "out.air"
        for policy in ("ge2020", "safe"):
            yield f"{shape}, {policy}", _command("optimize", file, "--policy", policy, "-o", output)
        yield f"{shape}, verify", _command("verify", file, output)


def _in_python(folder: Path, scale: float) -> Iterator[tuple[str, Work]]:
    for name, size in [
        ("types and verdicts", 10**4),
        ("types and verdicts", 10**5),
        *((each, 10**6) for each in WORKLOADS),
    ]:
        yield f"{name}, {int(size * scale):,}", _call("evaluator", f"_graphlaw({name!r}, {int(size * scale)})")
    small, large = (graph_file(folder, "training", int(size * scale)) for size in (10**4, 10**5))
    graphlaw("convert", small, "-o", text := small.with_suffix(".txt"))
    yield "loading text", _call("commands", f"_load_text({str(text)!r})")
    yield "a further query", _call("commands", f"_further_query({str(large)!r})")


def _command(*arguments: object) -> Work:
    return lambda version: graphlaw(*arguments, environment=version.environment)


def _call(module: str, call: str) -> Work:
    """A function of the version's own benchmarks."""
    program = f"import benchmarks.{module} as m; found = m.{call}; print(found.seconds, found.peak, found.answer)"
    return lambda version: isolated(_reported, program, version)


def _reported(program: str, version: Version) -> Measured:
    output = subprocess.check_output([sys.executable, "-c", program], cwd=version.checkout, env=version.environment)
    seconds, peak, answer = output.split(maxsplit=2)
    return Measured(float(seconds), int(peak), answer)
