from pathlib import Path

import pytest

from graphlaw import check_files
from graphlaw.formats.folders import Dump, dump_of
from support.outputs import CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph

TWO_CONFLICTS = CONFLICT + "v = Variable(); more = HcomAllReduce(v)"


def first_stages(folder, dumps):
    for name, notation in dumps.items():
        write_graph(folder / name, notation)
    return {
        Path(file.path).relative_to(folder).as_posix(): {each.nodes[0]: each.first_stage for each in file.items}
        for file in check_files(folder)
    }


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("ge_proto_00000062_graph_11_OptimizeStage1_2.txt", Dump("proto", 62, 11, "OptimizeStage1_2")),
        ("ge_proto_00001_Build.txt.gz", Dump("proto", 1, None, "Build")),
        ("ge_onnx_00012_graph_0_Build.pbtxt.tar.gz", Dump("onnx", 12, 0, "Build")),
        ("model.txt", None),
    ],
)
def test_the_name_of_a_dump_gives_its_place_graph_and_stage(name, dump):
    assert dump_of(f"job/{name}") == dump


def test_a_finding_is_traced_to_the_earliest_dump_of_its_own_graph(tmp_path):
    dumps = {
        "ge_proto_8_graph_1_PreRunBegin.txt": CLEAN,
        "ge_proto_9_graph_1_Fusion.txt": CONFLICT,
        "ge_proto_10_graph_1_Build.txt": f"graph renamed\n{TWO_CONFLICTS}",
        "ge_proto_11_graph_2_Prepare.txt": CONFLICT,
        "other_job/ge_proto_12_graph_1_Late.txt": CONFLICT,
    }
    assert first_stages(tmp_path, dumps) == dict(
        zip(
            dumps,
            [{}, {"total": "Fusion"}, {"total": "Fusion", "more": "Build"}, {"total": "Prepare"}, {"total": "Late"}],
            strict=True,
        )
    )


def test_dumps_without_a_graph_number_are_told_apart_by_the_name_of_the_graph(tmp_path):
    dumps = {
        "ge_proto_00001_Begin.txt": f"graph init\n{CONFLICT}",
        "ge_proto_00002_Fusion.txt": f"graph train\n{CONFLICT}",
        "ge_proto_00003_Build.txt": f"graph train\n{CONFLICT}",
    }
    assert [each["total"] for each in first_stages(tmp_path, dumps).values()] == ["Begin", "Fusion", "Fusion"]


def test_the_dump_of_a_part_ends_nothing_and_does_not_decide(tmp_path):
    dumps = {
        "ge_proto_1_graph_1_Fusion.txt": CONFLICT,
        "ge_proto_2_graph_1_OptimizeSubGraphBefore.txt": f"graph partition0_rank1_new_sub_graph2\n{CLEAN}",
        "ge_proto_3_graph_1_Build.txt": CONFLICT,
        "ge_proto_4_graph_1_Build_sub_graph_0.txt": f"graph body\n{CLEAN}",
    }
    first_stages(tmp_path, dumps)
    history = graphlaw("check", tmp_path, "--history", "--last-stage", "--format", "csv")
    assert (history.exit_code, history.stdout.count(",Fusion,,"), history.stdout.count(",Build,")) == (1, 1, 0)
    first_stages(
        tmp_path,
        {
            name: text.replace(CONFLICT, "?").replace(CLEAN, CONFLICT).replace("?", CLEAN)
            for name, text in dumps.items()
        },
    )
    assert graphlaw("check", tmp_path, "--last-stage").exit_code == 0
    assert graphlaw("check", tmp_path / "ge_proto_4_graph_1_Build_sub_graph_0.txt", "--last-stage").exit_code == 1


def test_text_spells_a_finding_out_once(tmp_path):
    write_graph(tmp_path / "ge_proto_00001_Fusion.txt", CONFLICT)
    write_graph(tmp_path / "ge_proto_00002_Build.txt", TWO_CONFLICTS)
    text = graphlaw("check", tmp_path).stdout
    assert text.count("error: total") == text.count("error: more") == 1
    assert [line.strip() for line in text.splitlines() if " stage " in line] == [
        "first appears at stage Fusion",
        "first appears at stage Build",
        "1 error since stage Fusion",
    ]


MENDED = CONFLICT.replace("HcomAllReduce(flat)", "HcomAllReduce(copy); copy = TensorMove(flat)")


def write_history(folder, **stages):
    for sequence, (stage, notation) in enumerate(stages.items(), 8):
        write_graph(folder / f"ge_proto_{sequence}_graph_1_{stage}.txt", notation)


def test_each_finding_and_copy_has_the_stages_that_brought_and_ended_it(tmp_path):
    write_history(tmp_path, Begin=CONFLICT, Prepare=CONFLICT, Mend=MENDED, Fusion=MENDED, Build=CONFLICT)
    assert [
        (*each["nodes"][:1], each["brought_by"], each["ended_by"])
        for each in graphlaw_json("check", tmp_path, "--history")
    ] == [
        ("total", "Begin", "Mend"),
        ("copy", "Mend", "Build"),
        ("total", "Build", ""),
    ]
    assert sorted(each["ended_stage"] for each in graphlaw_json("check", tmp_path)) == ["", "Mend", "Mend"]
    assert "    from Mend, ended by Build: copy: copy\n" in graphlaw("check", tmp_path).stdout
    assert "copy,,copy,,Mend,Build," in graphlaw("check", tmp_path, "--history", "--format", "csv").stdout


def test_the_last_stage_of_each_graph_can_decide_the_status(tmp_path):
    def status(*flags):
        return graphlaw("check", tmp_path, *flags).exit_code

    write_history(tmp_path, Begin=CONFLICT, Prepare=CONFLICT, Build=MENDED)
    assert (status(), status("--last-stage")) == (1, 0)
    write_graph(tmp_path / "ge_proto_1_graph_2_Build.txt", CONFLICT)
    assert status("--last-stage") == 1


def test_a_dump_that_cannot_be_read_ends_nothing(tmp_path):
    write_history(tmp_path, Begin=CONFLICT, Build=CLEAN)
    (tmp_path / "ge_proto_9_graph_1_Build.txt").write_text("graph {")
    assert [each["ended_stage"] for each in graphlaw_json("check", tmp_path)] == [""]
    assert graphlaw("check", tmp_path, "--last-stage").exit_code == 2
