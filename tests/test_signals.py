"""A command that is stopped from outside leaves nothing behind, and does not claim to have found an error."""

import os
import signal
import subprocess
import sys

import pytest

from support.outputs import CONFLICT, write_graph

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")


def start(*arguments, program=("-m", "graphlaw"), stdout=subprocess.PIPE):
    def as_from_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, *program, *arguments]
    return subprocess.Popen(
        command, stdout=stdout, stderr=subprocess.PIPE, process_group=0, preexec_fn=as_from_a_terminal
    )


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGTERM, 143), (os.kill, signal.SIGKILL, -signal.SIGKILL)],
)
def test_no_worker_outlives_the_command(tmp_path, send, number, status):
    pipes = [tmp_path / name for name in "abcdefgh"]
    for pipe in pipes:
        os.mkfifo(pipe)
    process = start("check", *pipes, "--jobs", "2")
    # These open once both workers are reading.
    with pipes[0].open("w"), pipes[1].open("w"):
        send(process.pid, number)
        # This returns once every process has let go of standard error.
        _, errors = process.communicate(timeout=60)
    assert process.returncode == status
    assert b"Traceback" not in errors


def test_a_signal_ends_it_while_the_workers_are_still_starting(tmp_path):
    stopped_once_all_is_queued = """if True:
        import concurrent.futures, signal, time
        from graphlaw.cli import main
        def stop(futures):
            while sum(future.running() for future in futures) < 3:
                time.sleep(0.001)
            signal.raise_signal(signal.SIGTERM)
        concurrent.futures.as_completed = stop
        main()"""
    process = start(
        "check", *(tmp_path / name for name in "abcdefgh"), "-j2", program=("-c", stopped_once_all_is_queued)
    )
    try:
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 143)
    finally:
        process.kill()


def test_sigterm_leaves_nothing_beside_the_output(tmp_path):
    dies_while_saving = """if True:
        import pathlib, signal
        from graphlaw.cli import main
        pathlib.Path.replace = lambda *_: signal.raise_signal(signal.SIGTERM)
        main()"""
    source = write_graph(tmp_path / "in.graph", CONFLICT)
    process = start("convert", source, "-o", tmp_path / "out.air", program=("-c", dies_while_saving))
    process.communicate()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [source])


@pytest.mark.parametrize("arguments", [["--help"], ["policies"]])
def test_a_closed_pipe_ends_it_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(*arguments, stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


@pytest.mark.parametrize("format_", ["text", "json"])
def test_a_pipe_that_closes_within_an_unbuffered_write_is_noticed(tmp_path, format_):
    source = write_graph(tmp_path / "in.graph", ";".join(f"node{i} = Data()" for i in range(200)))
    process = start("query", source, "node(a, _), node(b, _)", "--format", format_, program=("-um", "graphlaw"))
    process.stdout.read(10)
    process.stdout.close()
    process.communicate(timeout=60)
    assert process.returncode == 141
