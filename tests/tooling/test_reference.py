from pathlib import Path

from graphlaw.tooling.reference import declarations, reference, shipped_files

PAGE = Path(__file__).parents[2] / "docs" / "relations.md"


def test_every_shipped_declaration_has_a_doc_comment():
    declared = (each for file in shipped_files().values() for each in declarations(file))
    assert [f"{each.span.citation} {each.name.text}" for each in declared if not each.doc] == []


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(shipped_files()), "run graphlaw reference -o docs/relations.md"


def test_a_policy_of_ones_own_is_described_with_its_text_kept_as_text(graphlaw):
    policy = """/// Mine.

/// Either `a|b` or <b>_c</b>.
.enum Side = Left | Right
/// n is hot.
.decl hot(n: number)
.input hot
.table cost(side: Side) -> number { }
.finding warning slow(n: number) "{n} is slow" remedy "cool {n}"
"""
    page = graphlaw("reference", "mine.dl", files={"mine.dl": policy}).stdout
    assert page.split("\n")[4:] == [
        "## mine.dl",
        "",
        "Mine.",
        "",
        "| Declaration | Meaning |",
        "|---|---|",
        r"| `.enum Side = Left \| Right` | Either `a\|b` or \<b>\_c\</b>. |",
        "| `hot(n: number)` | *Input.* n is hot. |",
        "| `.table cost(side: Side) -> number` |  |",
        "| `.finding warning slow(n: number)` | *Says:* {n} is slow. *Remedy:* cool {n}. |",
        "",
    ]
