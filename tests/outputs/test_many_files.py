import gzip
import os
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest

from graphlaw import GraphlawError, check, check_files, load, query_files
from graphlaw.language.shipped import audits
from support.outputs import CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph

VARIABLES = 'node(n, "Variable")'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_graph(tmp_path / "job/a.txt", CLEAN)
    write_graph(tmp_path / "job/deeper/b.air", CONFLICT)
    return tmp_path / "job"


def test_a_folder_is_searched_at_any_depth_and_each_finding_names_its_file(folder):
    [alone] = graphlaw_json("check", "job/deeper/b.air")
    assert "file" not in alone
    assert graphlaw_json("check", "job") == [{"file": "job/deeper/b.air", **alone, "first_stage": ""}]


def test_the_exit_status_tells_the_worst_outcome(folder):
    assert graphlaw("check", "job/a.txt", "job/a.txt").exit_code == 0
    assert graphlaw("check", "job").exit_code == 1
    assert graphlaw("check", "job", "missing.txt").exit_code == 2


def test_a_bad_file_is_named_and_stops_no_other(folder):
    (folder / "0.txt").write_text('graph { op { name: "x"')
    result = graphlaw("check", "job")
    assert result.exit_code == 2
    assert result.stderr.startswith("job/0.txt:")
    assert "job/deeper/b.air: 1 error" in result.stdout
    assert result.stdout.endswith("2 files checked: 1 error; 1 unusable\n")


def test_one_bad_file_alone_prints_no_result(folder):
    for arguments in (["check", "missing.txt"], ["query", "missing.txt", VARIABLES]):
        result = graphlaw(*arguments, "--format", "json")
        assert (result.exit_code, result.stdout) == (2, "")


def test_a_graph_in_a_folder_is_found_by_its_content(folder):
    (folder / "a.txt").rename(folder / "a.dump")
    (folder / "deeper/b.air").rename(folder / "b")
    (folder / "c.gz").write_bytes(gzip.compress((folder / "b").read_bytes()))
    (folder / "run.log").write_text("INFO: graph: 3 op { name }")
    (folder / "weights.gz").write_bytes(b"\x1f\x8b\0")
    assert [(file.path, file.error) for file in check_files("job")] == [
        ("job/a.dump", ""),
        ("job/b", ""),
        ("job/c.gz", ""),
    ]


def test_other_text_is_skipped_only_among_the_dumps_of_ge(folder):
    (folder / "requirements.txt").write_text("numpy==2.0\n")
    (folder / "fusion_result.json").write_text("{}")
    (folder / "._a.txt").write_bytes(b"\0\5\26\7")
    assert graphlaw("check", "job").exit_code == 2
    write_graph(folder / "deeper/ge_proto_00001_Build.txt", CLEAN)
    result = graphlaw("check", "job")
    assert result.exit_code == 1
    assert result.stderr == "job/requirements.txt: note: skipped, since it does not look like a graph\n"


def test_a_file_that_is_named_or_is_named_as_a_dump_is_never_skipped(folder):
    (folder / "notes.txt").write_text("hello")
    (folder / "ge_proto_00000003_Build.txt").touch()
    errors = [file.path for file in check_files(["job/notes.txt", "job"]) if file.error]
    assert errors == ["job/notes.txt", "job/ge_proto_00000003_Build.txt"]


def test_a_pipe_in_a_folder_is_not_waited_for(folder):
    os.mkfifo(folder / "log.txt")
    assert len(check_files("job")) == 2


def test_a_folder_without_graphs_is_unusable(tmp_path):
    result = graphlaw("check", tmp_path)
    assert result.exit_code == 2
    assert "found no graph" in result.stderr


def test_a_file_is_checked_once_however_it_is_reached(folder):
    assert [file.path for file in check_files(["job/a.txt", folder])] == ["job/a.txt", str(folder / "deeper/b.air")]


def test_jobs_change_nothing_in_the_output(folder):
    (folder / "bad.om").write_bytes(b"IMOD")
    alone, together = graphlaw("check", "job"), graphlaw("check", "job", "--jobs", 2)
    assert (together.stdout, together.stderr, together.exit_code) == (alone.stdout, alone.stderr, 2)


def test_query_rows_name_their_file(folder):
    assert graphlaw_json("query", "job/a.txt", VARIABLES) == [{"n": "w"}]
    assert graphlaw_json("query", "job", VARIABLES) == [
        {"file": "job/a.txt", "n": "w"},
        {"file": "job/deeper/b.air", "n": "w"},
    ]


def test_a_variable_called_file_keeps_its_name(folder):
    assert graphlaw_json("query", "job", 'node(file, "Relu")') == [{"_file": "job/a.txt", "file": "y"}]


def test_a_bad_question_is_refused_once(folder):
    result = graphlaw("query", "job", "nod(n, _)")
    assert result.exit_code == 2
    assert result.stderr.count("did you mean 'node'") == 1
    with pytest.raises(GraphlawError, match="nod"):
        query_files("job", "nod(n, _)")


@pytest.mark.parametrize("arguments", [["--list"], [], ["job/a.txt"]])
def test_without_a_question_the_audits_are_listed(folder, arguments):
    listed = graphlaw_json("query", *arguments)
    assert [each["name"] for each in listed] == list(audits()) != []
    assert all(each["description"].endswith(".") for each in listed)


def test_a_question_without_a_graph_is_refused():
    assert graphlaw("query", VARIABLES).exit_code == 2


class Dying(Executor):
    def submit(self, function, path, *rest):
        future = Future()
        if path.endswith("a.txt"):
            future.set_exception(RuntimeError("killed"))
        else:
            future.set_result(function(path, *rest))
        return future


def test_a_worker_that_dies_costs_only_its_file(folder):
    lost, other = check_files("job", executor=Dying())
    assert lost.error == "job/a.txt: the worker failed: RuntimeError('killed')"
    assert len(other.items) == 1


def test_workers_need_no_rule_file(folder, tmp_path):
    rules = {
        "mine.dl": '.import "safe.dl"\n.import "ops/relu.dl"',
        "ops/relu.dl": '.import "ops.dl"\nscope_writer("Relu").',
        "ask.dl": ".decl spoiler(n: Node)\nspoiler(n) :- effect(n, _, Clobbers).\n.output spoiler",
    }
    (tmp_path / "ops").mkdir()
    for name, text in rules.items():
        (tmp_path / name).write_text(text)

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *arguments):
            for name in rules:
                (tmp_path / name).unlink(missing_ok=True)
            return super().submit(*arguments)

    with Elsewhere(2) as executor:
        files = query_files("job", "ask.dl", "mine.dl", executor=executor)
    assert [file.items for file in files] == [[{"n": "y"}], [{"n": "total"}]]


def test_a_dask_cluster_gives_what_one_process_gives(folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "mine.dl").write_text('.import "safe.dl"\nscope_writer("Relu").')
    (folder / "bad.om").write_bytes(b"IMOD")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "local_directory": tmp_path}
    any_port = {"dashboard_address": "127.0.0.1:0"}  # The scheduler serves HTTP even without a dashboard.
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, scheduler_kwargs=any_port, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        checked = check_files("job", "mine.dl", executor=client.get_executor())
        queried = query_files("job", VARIABLES, executor=client.get_executor())
    assert checked == check_files("job", "mine.dl")
    assert checked[0].items == check(load("job/a.txt"), "mine.dl") != []
    assert [file.items for file in queried] == [[{"n": "w"}], [], [{"n": "w"}]]
