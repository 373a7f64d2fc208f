"""This counts page faults, and looks at no clock."""

import pytest

from graphlaw.interpreter import with_room_for_frames

resource = pytest.importorskip("resource")
CALLS = 1000


def faults_of_calls_at(depth):
    if depth:
        return faults_of_calls_at(depth - 1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(CALLS):
        nothing()
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before


def nothing():
    pass


def test_at_no_depth_does_each_call_map_memory():
    assert max(map(with_room_for_frames(faults_of_calls_at), range(400))) < CALLS // 2
