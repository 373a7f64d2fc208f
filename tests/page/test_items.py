"""The summary, and the detail of an item."""

import re

from graphlaw import load, why
from support.outputs import AWKWARD, AWKWARD_NAMES, CLEAN, CONFLICT
from support.page import TRAINING, heading, lies_in, names, summary, texts

BRANCHES = """
w = Variable(); p = Data()
choice = If(p, w) yes {
    a = Data()
    call = PartitionedCall(a) inner { b = Data(); sum = HcomAllReduce(b); end = NetOutput(sum) }
    done = NetOutput(call)
} no { c = Data(); d = Relu(c); other = NetOutput(d) }
"""
SCOPE = "gradients/spatial_transformer/map/while"
LONG_NAMES = [f"{start}_IteratorCtrl_StreamSwitch" for start in (SCOPE + "/IteratorV2", "权重" * 9, "W" * 60)]
WIDE = "w = Variable(); sum = HcomAllReduce(w);" + "".join(f'"{name}" = Relu(w);' for name in LONG_NAMES)


def test_the_page_opens_on_the_first_finding_with_its_drawings_and_rule(open_report):
    page = open_report(CONFLICT.replace("Reshape(w)", 'Reshape(w) with _datadump_original_op_names=["model/view"]'))
    assert summary(page, "Findings") == "1 → 0 none left"
    assert heading(page).startswith("total ")
    assert set(names(page, "figure.before .box.shared")) == {"w", "flat"}
    assert names(page, "figure.after .box.changed") == ["flat_Identity"]
    assert [page.locator(f"figure.{side} .writes").count() for side in ("before", "after")] == [1, 0]
    assert texts(page, ".framework li") == ["flat is model/view"]
    assert ":-" in texts(page, ".rule pre")[0]
    assert {"named above", "added", "may overwrite it"} <= set(texts(page, ".legend li"))
    assert "control edge" not in texts(page, ".legend li")


def test_a_refused_graph_counts_its_errors_and_has_no_after(open_report, tmp_path):
    (tmp_path / "store.json").write_text('{"Relu": {"input0": {"name": "x"}, "output0": {"name": "y"}}}')
    page = open_report(
        TRAINING, "--policy", TRAINING.with_name("place_every_node.dl"), "--stores", tmp_path / "store.json"
    )
    errors = len(texts(page, "nav .category.error"))
    assert errors > 20
    assert summary(page, "Findings") == f"{errors} {errors} errors; not rewritten"
    assert "→" not in texts(page, "header")[0]
    assert texts(page, "figcaption") == ["The graph"]
    page.get_by_text("What was checked").click()
    assert any(row.startswith("kernelsrefused the graph") for row in texts(page, "tr"))


def test_each_subgraph_has_a_frame_with_its_owner_and_can_be_searched_for(open_report):
    page = open_report(BRANCHES + CONFLICT.replace("w", "v"))
    page.get_by_role("searchbox").fill("inner")
    assert heading(page).startswith("sum may overwrite")
    figure = page.locator("figure.before")
    frames = dict(
        zip(texts(figure, ".subgraph"), (each.bounding_box() for each in figure.locator(".frame").all()), strict=True)
    )
    assert {"yesof choice (If)", "innerof call (PartitionedCall)"} <= set(texts(figure, ".caption"))
    boxes = dict(
        zip(names(figure, ".box"), (each.bounding_box() for each in figure.locator(".box").all()), strict=True)
    )
    around = {name: {frame for frame in frames if lies_in(boxes[name], frames[frame])} for name in ("w", "a", "sum")}
    assert around == {"w": set(), "a": {"yes"}, "sum": {"yes", "inner"}}


def test_a_clean_graph_says_what_was_checked_and_which_passes_ran(open_report):
    assert re.fullmatch(
        r"No findings from \d+ checks on 3 nodes, but no node is known to write", heading(open_report(CLEAN))
    )
    page = open_report("w = Variable(); x = Data(); y = Add(w, x); step = Assign(ref=w, value=y) -> ref")
    assert re.fullmatch(r"No findings from \d+ checks on 4 nodes, and nothing to rewrite", heading(page))
    assert texts(page, ".coverage dd") == ["4 of the file's 4 nodes", "1 node"]
    rows = texts(page, "tr")
    assert all(any(row.startswith(start) for row in rows) for start in ("racenone", "rwran", "kernelsdoes not apply"))


def test_a_policy_without_checks_does_not_read_as_clean(open_report, tmp_path):
    (tmp_path / "idle.dl").write_text('.import "facts.dl"')
    page = open_report(CONFLICT, "--policy", tmp_path / "idle.dl")
    assert heading(page) == "Nothing was checked: the policy idle has no checks"
    assert summary(page, "Findings").endswith("no checks ran")


def test_long_names_are_shown_in_full_inside_their_boxes(open_report):
    page = open_report(WIDE)
    assert set(LONG_NAMES) <= set(names(page, "figure.before .box"))
    for box in page.locator("figure.before .box").all():
        assert all(
            lies_in(line.bounding_box(), box.locator("rect").bounding_box()) for line in box.locator("text").all()
        )


def test_drawings_stay_legible_and_scroll_as_the_window_narrows(open_report):
    page = open_report(WIDE, width=2600)
    sides = [page.locator(f"figure.{side}") for side in ("before", "after")]
    assert sides[0].bounding_box()["y"] == sides[1].bounding_box()["y"]
    page.set_viewport_size({"width": 400, "height": 720})
    assert sides[0].bounding_box()["x"] == sides[1].bounding_box()["x"]
    pixels = "all => all.map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"
    assert min(page.locator("figure text").evaluate_all(pixels)) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    for box in sides[0].locator(".box").all():
        box.scroll_into_view_if_needed()
        assert lies_in(box.bounding_box(), sides[0].bounding_box())


def test_a_finding_and_its_repair_link_to_each_other(open_report):
    page = open_report(TRAINING, at="#2?show=error")
    finding = heading(page)
    page.locator("section", has_text="Repaired by").get_by_role("link").click()
    assert heading(page) == texts(page, "nav [aria-current] p")[0] == "copy input 0 of gradients"
    assert "{" not in texts(page, ".rule")[0]
    page.locator("section", has_text="Repairs").get_by_role("link").press("Enter")
    assert heading(page) == finding


def test_parentheses_in_a_name_stay_in_the_heading(open_report):
    name = "the first weights of the model (copy 1) :) (x"
    page = open_report(f'"{name}" = Variable(); sum = HcomAllReduce("{name}")')
    assert f"but {name} is a variable" in heading(page)
    assert texts(page, ".aside")[0].startswith("alias chain")


def test_after_a_removal_the_reader_is_shown_to_precede_the_writer(open_report):
    page = open_report(TRAINING, at="#?q=remove_copy")
    assert heading(page) == "remove the copy dense1/read"
    assert page.locator("figure.after .order").count() == 1
    assert {"runs before, through nodes not shown", "+4 in, +1 out neighbours not shown"} <= set(
        texts(page, ".legend li")
    )


def test_the_proof_is_folded_and_is_the_one_that_why_gives(open_report):
    def lines(reason):
        return [line for child in reason.children for line in (child.text, *lines(child))]

    page = open_report(TRAINING, at="#?q=remove_copy")
    [proof] = why(load(TRAINING), 'remove_copy("dense1/read")', depth=3).reasons
    page.locator(".proof summary").first.wait_for()
    assert texts(page, ".proof code") == [child.text for child in proof.children]
    page.locator(".proof summary").first.press("Enter")
    assert proof.children[0].children[0].text in texts(page, ".proof code")
    page.get_by_text("Unfold all").click()
    assert set(lines(proof)) <= set(texts(page, ".proof code"))


def test_names_stay_text(open_report):
    page = open_report(AWKWARD)
    shown = ""
    for _ in AWKWARD_NAMES:
        shown += "".join(page.locator("figure.before .box.shared title").all_text_contents())
        page.keyboard.press("ArrowDown")
    assert all(f"{name} (Variable)" in shown for name in AWKWARD_NAMES if name.isprintable())
    assert all(name in shown for name in ("tab\\there", "two\\nlines", "\\u001b[31mred", "right\\u202eleft"))
    assert page.evaluate("[window.broken, document.scripts.length, document.images.length]") == [None, 2, 0]
    assert texts(page, "h1") == ["<i>&.txt"]


def test_an_overlap_marks_both_tensors_and_no_other(open_report):
    page = open_report("""
        x = Data<output_i=8192>(); a = Relu<output_i=0>(x); b = Neg<output_i=512>(x); sum = Add<output_i=2048>(a, b)
        c = Abs<stream_id=1, output_i=4096, workspace=6144, workspace_bytes=64>(x)
        d = Abs<stream_id=2, output_i=5120, workspace=6144, workspace_bytes=64>(x)
    """)
    page.locator("nav a.row", has_text="output 0 of b").click()
    assert set(names(page, "figure .box.shared")) == {"a", "b"}
    page.locator("nav a.row", has_text="workspace 0").click()
    assert {"c", "d"} <= set(names(page, "figure .box.focus"))
    assert names(page, "figure .box.shared") == []
    assert not page.locator("#notes").is_visible()


def test_the_repairs_of_a_built_graph_are_said_to_be_advice(open_report):
    page = open_report("w = Variable<output_i=8192>(); sum = HcomAllReduce<output_i=0>(w)")
    assert "repairs are advice" in texts(page, "#notes")[0]
    assert "added edge" in texts(page, ".legend li")
