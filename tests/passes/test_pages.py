"""Each page under docs/passes shows a graph before, a command, and the graph after."""

import re

import pytest

import graphlaw
from graphlaw.testing.graph_differences import differences
from support.shared import REPOSITORY

PAGES = REPOSITORY / "docs" / "passes"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.mark.parametrize("name", sorted({page.stem for page in PAGES.glob("*.md")} - {"check"}))
def test_the_command_on_a_page_turns_its_first_graph_into_its_second(name, tmp_path):
    page = (PAGES / f"{name}.md").read_text(encoding="utf-8")
    before, after = map(graphlaw.loads, blocks(page, "graph"))
    policy = re.search(rf"--policy (\w+) --pass {name}", page)[1]
    stores = []
    for text in blocks(page, "json"):
        stores.append(tmp_path / "stores.json")
        stores[-1].write_text(text)

    result = graphlaw.optimize(before, policy=policy, passes=[name], kernel_stores=stores)

    assert differences(after, result.graph, before) == []
    assert sorted(after.names) == sorted(result.graph.names[node] for node in result.graph.nodes)


def test_check_reports_the_first_graph_on_its_page_and_not_the_second():
    before, after = map(graphlaw.loads, blocks((PAGES / "check.md").read_text(encoding="utf-8"), "graph"))
    assert [(each.rule, each.nodes) for each in graphlaw.check(before, "ge2020")] == [
        ("wrong_edge", ("store", "table"))
    ]
    assert graphlaw.check(after, "ge2020") == []
