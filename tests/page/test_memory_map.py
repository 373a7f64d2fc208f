"""The memory map, judged by its pixels and by what it says."""

import re

import pytest

from support.page import TRAINING, heading, in_view, summary, texts

WHERE = """(canvas, test) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
    const places = [];
    for (let i = 0; i < data.length; i += 4)
        if (test.every(([low, high], k) => low <= data[i + k] && data[i + k] <= high)) places.push(i / 4);
    const middle = places[places.length >> 1] ?? 0;
    return [places.length, middle % canvas.width, Math.floor(middle / canvas.width)];
}"""
AMBER = [(235, 250), (190, 205), (100, 115), (250, 255)]
RED = [(220, 255), (20, 70), (30, 80), (150, 255)]
VIOLET = [(120, 126), (67, 73), (198, 204), (255, 255)]
OVERLAP = """
a    = Op<output_i=0>()
send = Send() -> () with event_id=0
wait = Recv<stream_id=1>() -> () with event_id=0
b    = Relu<stream_id=1, output_i=512>(a)
c    = Relu<stream_id=1, output_i=4096>(b)
"""


def painted(page, colour):
    """How many pixels have a colour in those ranges, and one of them."""
    count, *point = page.locator("canvas").evaluate(WHERE, colour)
    return count, dict(zip("xy", point, strict=True))


def shown(page):
    """The first and the last time in view, and the number of tensors."""
    return [int(each.replace(",", "")) for each in re.findall(r"[\d,]+", texts(page, ".range")[0])]


@pytest.fixture
def open_map(open_report):
    def open_(*arguments, at="#memory", **options):
        page = open_report(*arguments, at=at, **options)
        page.get_by_text("in view").wait_for()
        return page

    return open_


def test_the_tab_leads_to_an_estimate_and_back_to_the_item(open_report):
    page = open_report(TRAINING, at="#3")
    item = heading(page)
    assert summary(page, "Peak memory") == "3.9 MiB → 3.9 MiB estimated, in file order"
    page.get_by_role("link", name="Memory", exact=True).press("Enter")
    page.get_by_text("in view").wait_for()
    assert heading(page) == "An estimated peak of 3.9 MiB at gradients"
    page.get_by_role("link", name="Findings and actions").click()
    assert heading(page) == item


def test_a_box_tells_its_tensor_and_a_click_puts_it_in_the_address(open_map):
    page = open_map(TRAINING)
    _, copy = painted(page, AMBER)
    page.locator("canvas").hover(position=copy)
    assert texts(page, ".readout") == ["dense1/read:0 copy, 1.5 MiB, alive 10\N{EN DASH}11, until dense1/matmul"]
    page.locator("canvas").click(position=copy)
    page = open_map(TRAINING, at=page.url[page.url.index("#") :])
    assert texts(page, ".readout b") == ["dense1/read:0"]


def test_it_zooms_and_moves_by_keyboard_and_by_mouse(open_map):
    page = open_map(TRAINING)
    whole, canvas = shown(page), page.locator("canvas")
    canvas.press("+")
    assert shown(page)[:2] == [9, 27]
    canvas.press("ArrowRight")
    assert shown(page)[:2] == [12, 31]
    page.get_by_role("button", name="Show all").click()
    assert shown(page) == whole
    canvas.hover(position={"x": 80, "y": 100})
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.get_by_text("times 0\N{EN DASH}18").wait_for()
    canvas.drag_to(canvas, source_position={"x": 1100, "y": 100}, target_position={"x": 100, "y": 100})
    assert shown(page)[0] > 12


def test_among_ten_thousand_tensors_one_can_be_found_and_seen(open_map):
    chain = "".join(f"n{i + 1} = Add(n{i}, n{i - i % 50}) -> float[{1 + i % 97}];" for i in range(10_000))
    page = open_map(f"n0 = Data(); {chain} needle = MemcpyAsync(n5000) -> float[9]", "--pass", "group")
    assert shown(page) == [0, 10_001, 10_002]
    page.get_by_label("Find a tensor").fill("needle")
    page.get_by_role("link", name="needle:0").press("Enter")
    assert in_view(page, "canvas")
    assert shown(page)[2] < 100
    count, point = painted(page, AMBER)
    assert count > 200
    page.locator("canvas").click(position=point)
    assert texts(page, ".readout b") == ["needle:0"]


def test_it_fits_a_narrow_screen(open_map):
    page = open_map(TRAINING, width=400)
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    page.locator("canvas").tap(position=painted(page, AMBER)[1])
    assert texts(page, ".readout b") == ["dense1/read:0"]


def test_without_sizes_there_is_no_map(open_report):
    page = open_report("x = Data() -> float[-1]; y = Relu(x)", at="#memory")
    assert texts(page, "article") == ["There is no memory map: no tensor of the step has a known size."]


def test_a_built_graph_has_its_overlaps_in_red_and_a_lane_for_each_stream(open_report):
    page = open_report(OVERLAP)
    assert summary(page, "Peak memory") == "2.0 KiB arena 5.0 KiB"
    page.locator("section", has_text="On the memory map").get_by_role("link", name="b:0").click()
    page.get_by_text("in view").wait_for()
    assert heading(page) == "An arena of 5.0 KiB, for a peak of 2.0 KiB at b"
    assert texts(page, ".readout")[0].startswith("b:0 temporary, 1.0 KiB at offset 512")
    page.locator("canvas").hover(position=painted(page, RED)[1])
    assert texts(page, ".readout")[0].endswith("overlaps another tensor")
    page.locator("canvas").hover(position=painted(page, VIOLET)[1])
    assert texts(page, ".readout") == ["event from send on stream 0 to wait on stream 1"]
    assert {"overlap", "event, with a dot where it arrives"} <= set(texts(page, ".legend li"))


def test_a_sound_plan_has_no_red(open_map):
    page = open_map(OVERLAP.replace("512", "1024"))
    assert painted(page, RED)[0] == 0
    assert "used by no tensor2.0 KiB" in texts(page, "tr")
