"""Nothing here looks at a clock."""

import subprocess
import sys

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


def test_a_host_program_keeps_its_unflushed_file_and_its_exit_handler(tmp_path):
    program = (
        "import atexit, sys; from graphlaw.cli import main; file = open(sys.argv[1], 'w'); "
        "atexit.register(file.write, 'last'); file.write('first, '); main(['policies'])"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "log"], check=True, capture_output=True)
    assert (tmp_path / "log").read_text() == "first, last"
