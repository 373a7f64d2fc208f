"""Moving about the list, by mouse, touch and keyboard."""

import pytest

from support.outputs import CONFLICT
from support.page import TRAINING, has_focus, heading, in_view, texts

LONG = "".join(f"w{i}_ = Variable(); sum{i}_ = HcomAllReduce(w{i}_);" for i in range(110))
SCOPED = "".join(
    f"x{i} = Data() -> int8[{size}]; {name} = Identity(x{i}); y{i} = Relu({name});"
    for i, (name, size) in enumerate(
        {"top": 500, "a/b/p": 100, "a/b/q": 400, "a/r": 200, "c/s": 600, "c/t": 10}.items()
    )
)
RACE = "v = Variable(); x = Data(); zap = Assign(ref=v, value=x) -> ref; get = Relu(v)"


@pytest.mark.parametrize("act", [lambda row: row.click(), lambda row: row.tap(), lambda row: row.press("Enter")])
def test_a_row_opens(open_report, act):
    page = open_report(TRAINING)
    assert heading(page).startswith("count/total may overwrite")
    act(page.locator("nav li a").nth(1))
    assert heading(page).startswith("gradients may overwrite")
    assert texts(page, "nav [aria-current] p") == [heading(page)]


def test_the_address_has_the_item_the_search_and_every_choice(open_report):
    page = open_report(TRAINING)
    page.get_by_role("searchbox").press_sequentially("dense1/ &")
    assert texts(page, "nav .empty") == ["Nothing matches."]
    page.keyboard.press("Backspace")
    page.get_by_role("button", name="actions").click()
    page.get_by_label("Sort").select_option(label="Largest saving first")
    page.get_by_label("Group by scope").check()
    seen = heading(page), texts(page, "nav .row"), texts(page, "[aria-pressed=true]")
    assert seen[0] == "remove the copy dense1/read"
    page = open_report(TRAINING, at=page.url[page.url.index("#") :])
    assert (heading(page), texts(page, "nav .row"), texts(page, "[aria-pressed=true]")) == seen
    assert page.get_by_role("searchbox").input_value() == "dense1/ "
    assert page.get_by_label("Group by scope").is_checked()


def test_back_returns_to_the_item_before(open_report):
    page = open_report(TRAINING)
    seen = [heading(page)]
    for move in (page.locator("nav li a").nth(2).click, lambda: page.keyboard.press("ArrowDown")):
        move()
        seen.append(heading(page))
    assert len(set(seen)) == 3
    for earlier in seen[-2::-1]:
        page.go_back()
        assert heading(page) == earlier
    page.go_forward()
    assert heading(page) == seen[1]


@pytest.mark.parametrize("place", ["99", "0", "1e0", "constructor"])
def test_an_address_of_no_item_says_so(open_report, place):
    page = open_report(TRAINING, at=f"#{place}")
    count = len(texts(page, "nav li"))
    assert texts(page, "article")[0].startswith(f"There is no item {place}: this report has {count} items.")
    page.get_by_text("Go to the start").click()
    assert heading(page).startswith("count/total")


def test_actions_sort_by_bytes(open_report):
    page = open_report(SCOPED)
    page.get_by_label("Sort").select_option(label="Largest saving first")
    assert texts(page, "nav .status") == ["-600 B", "-500 B", "-400 B", "-200 B", "-100 B", "-10 B"]
    assert heading(page) == "remove the copy c/s"
    page.get_by_label("Sort").select_option(label="Largest cost first")
    assert heading(page) == "remove the copy c/t"


def test_scopes_add_up_their_bytes_and_open_by_mouse_and_keyboard(open_report):
    page = open_report(SCOPED, at="#?sort=saving")
    page.get_by_label("Group by scope").check()
    assert texts(page, "nav summary") == ["a/3 items · -700 B", "c/2 items · -610 B"]
    page.get_by_text("a/", exact=True).click()
    page.get_by_text("2 items · -500 B").wait_for()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator("nav").get_by_text("a/b/q").wait_for()
    page.keyboard.press("ArrowDown")
    assert heading(page) == "remove the copy a/b/q"


def test_what_is_not_repaired_comes_first_and_has_a_filter(open_report):
    page = open_report(CONFLICT + RACE)
    assert texts(page, "nav .status")[:2] == ["not repaired", "repaired"]
    fills = page.locator("nav .status").evaluate_all("all => all.map((each) => getComputedStyle(each).backgroundColor)")
    assert fills[0] != fills[1]
    page.locator("nav li a").last.click()
    page.get_by_role("button", name="1 not repaired").click()
    assert texts(page, "nav .name") == texts(page, "article .name") == ["race"]


def test_search_finds_a_node_that_is_only_drawn(open_report):
    page = open_report(CONFLICT)
    page.keyboard.press("/")
    page.keyboard.type("FLAT_identity")
    assert texts(page, "nav .category") == ["error", "action"]
    page.keyboard.press("ArrowDown")
    assert heading(page) == "copy input 0 of total"


def test_a_long_list_pages_on_by_mouse_by_keyboard_and_by_address(open_report):
    page = open_report(LONG)
    assert page.locator("nav a").count() == 200
    page.get_by_text("Show more (20 left)").click()
    assert page.locator("nav a").count() == 220
    page = open_report(LONG, at="#200")
    page.keyboard.press("ArrowDown")
    assert page.url.endswith("#201")
    page = open_report(LONG, at="#215")
    assert in_view(page, "nav [aria-current]")


def test_the_focus_follows_the_item_and_one_tab_leads_to_the_detail_which_scrolls(open_report):
    page = open_report(LONG)
    for key in ("/", "Enter", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    assert has_focus(page.locator("nav a").nth(1))
    assert texts(page, "nav :focus p") == [item := heading(page)]
    page.keyboard.press("Tab")
    assert has_focus(page.locator("article"))
    page.keyboard.press("ArrowDown")
    for _ in range(50):
        if scrolled := page.locator("article").evaluate("element => element.scrollTop"):
            break
        page.wait_for_timeout(100)
    assert scrolled
    assert heading(page) == item
    page.keyboard.press("Escape")
    assert has_focus(page.locator("nav a").nth(1))


def test_on_a_narrow_screen_a_chosen_item_comes_into_view(open_report):
    page = open_report(LONG, width=400)
    assert in_view(page, "h1")
    page.locator("nav a").nth(1).tap()
    assert in_view(page, "article h2")
    assert in_view(page, "article figure")
    page.get_by_role("button", name="List").tap()
    assert in_view(page, "nav [aria-current]")
    assert in_view(open_report(LONG, at="#7", width=400), "article figure")
