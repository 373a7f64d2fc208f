"""The GE options that a graph is compiled with."""

from collections.abc import Mapping

from graphlaw.errors import GraphlawError
from graphlaw.graph.model import Graph

Options = Mapping[str, str | int]

_DONATIONS, _RESULT_PLACES = "ge.exec.inputReuseMemIndexes", "ge.exec.outputReuseInputMemIndexes"
_RESULT_PLACES_ATTRIBUTE = "output_reuse_input_mem_indexes"


def as_text(options: Options) -> tuple[tuple[str, str], ...]:
    """A caller's options as GE holds them."""
    if not isinstance(options, Mapping):
        raise GraphlawError(f"options must be a dict of keys and values, not a {type(options).__name__}")
    for key, value in options.items():
        if not isinstance(key, str):
            raise GraphlawError(f"the key of an option must be a string, unlike {key!r}")
        if not isinstance(value, str | int) or isinstance(value, bool):
            raise GraphlawError(f'the option {key!r} must be a string such as "0,1" or an integer, unlike {value!r}')
    return tuple((key, str(value)) for key, value in options.items())


def in_force(graph: Graph) -> dict[str, str]:
    """Those that it was loaded with, and else the one that a built model records."""
    recorded = graph.model_attrs.get(_RESULT_PLACES_ATTRIBUTE)
    built = {_RESULT_PLACES: recorded.s.decode(errors="backslashreplace")} if recorded and recorded.s else {}
    return built | dict(graph.options)


def shared(first: Graph, second: Graph) -> tuple[tuple[str, str], ...]:
    """The options under which to compare two graphs. One that either has holds for both, and the first's wins."""
    ours, theirs = in_force(first), in_force(second)
    for key in (_DONATIONS, _RESULT_PLACES):
        if key in ours and key in theirs and ours[key] != theirs[key]:
            raise GraphlawError(
                f"{key} is {ours[key]!r} for {first.origin.path} but {theirs[key]!r} for {second.origin.path}; "
                "load both with the same value"
            )
    return as_text(theirs | ours)
