"""Running a case for which GE's result was recorded."""

import graphlaw

JOIN_BY_SUM = "GE joins input types by adding their codes, and loses a conflict that spans two branches"
RECORDS_BY_NAME = "GE keeps one record for each bare node name, so subgraphs that reuse a name share it"
NODE_ORDER = "GE's result depends on which of two unrelated nodes the file lists first"

# Every case in which the result differs from GE's, with the accident of GE's code that explains it.
DEPARTURES = {
    "rw": {
        "identity_fanout_into_if_that_reduces_or_does_both": JOIN_BY_SUM,
        "dead_identity_listed_first": NODE_ORDER,
        "same_data_name_in_two_subgraphs": RECORDS_BY_NAME,
        "same_output_name_in_two_subgraphs": RECORDS_BY_NAME,
        "same_output_name_with_fewer_results": RECORDS_BY_NAME,
        "data_named_like_an_output": RECORDS_BY_NAME,
        "random_0110_shared_names": RECORDS_BY_NAME,
    },
    "group": {},
    "continuous": {},
    "kernels": {},
}


def optimized(case, policy="ge2020", engine="numpy"):
    """The result, or None if the pass refuses the graph."""
    graph = graphlaw.loads(case["input"])
    try:
        return graphlaw.optimize(graph, policy, [case["pass"]], case.get("kernel_stores"), engine)
    except graphlaw.GraphlawError:
        return None


def has_cycle(text):
    try:
        graphlaw.loads(text)
    except graphlaw.GraphlawError as error:
        assert "cycle" in str(error)
        return True
    return False
