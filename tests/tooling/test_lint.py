import json

import pytest

from graphlaw.language.source import Source
from graphlaw.tooling.lint import lint

START = ".decl a(x: number, y: number) a(1, 2). .decl out(x: number, y: number) .output out, a\n"
CROSS, SINGLE, UNUSED, IDLE = "cross-product", "singleton-variable", "unused-relation", "idle-override"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("out(x, 0) :- a(x, y).", [(SINGLE, "y")]),
        ("out(x, 0) :- a(x, _y), a(x, true).", []),
        ("out(x, 0) :- a(x, _), 0 < count : a(x, z).", [(SINGLE, "z")]),
        (".enum E = A .decl e(e: E) out(as(x, number), 0) :- a(x, _), e(A).", []),
        (".decide out(x) for a(x, y) { y if a(x, z). 0 if a(z, x). }", [(SINGLE, "z"), (SINGLE, "z")]),
        (".decide out(x) for a(x, y) { 0 otherwise. }", [(SINGLE, "y")]),
        (".veto out(x, y) :- a(x, _).", [(SINGLE, "y")]),
        (
            '.action do(x: number) "do"\n.pass p { .phase q {\n/// For {y}.\ndo(x) :- a(x, y). } }',
            [("idle-action", "do")],
        ),
        ("out(x, y) :- a(x, _), a(_, y).", [(CROSS, "a(_, y)")]),
        ("out(x, y) :- a(x, _), a(_, y), x < y.", [(CROSS, "a(_, y)")]),
        ("out(x + y, 0) :- a(x, {1, 2}), a({1, 2}, y).", [(CROSS, "a({1, 2}, y)")]),
        ("out(x, c) :- a(x, _), c = count : { a(x, y), a(z, _), z < y }.", [(CROSS, "a(z, _)")]),
        ("out(x, y) :- a(x, _), a(_, y), x = y + 1.", []),
        ("out(x, y) :- a(_, y), a(x, z), a(z, y).", []),
        ("out(x, 0) :- a(x, _), a(_, 1).", []),
        ("out(x, y) :- a(x, _), y = max z : a(z, _).", []),
        ("// allow: cross-product\nout(x, y) :-\n    a(x, z),\n    a(_, y).", [(SINGLE, "z")]),
        ("out(x, 0) :- a(x, y).  // allow: singleton-variable\nout(x, 1) :- a(x, z).", [(SINGLE, "z")]),
        ("/// Documented.\n.decl spare(x: number)\nspare(x + 1) :- spare(x).", [(UNUSED, "spare")]),
        ('.decl why(x: number, s: symbol)\n.finding note n(x: number) "{why(x)}"', []),
        (".decl on()\n.pass p when on { }", []),
        (".override a", [(IDLE, ".override a")]),
        (".pass p { .phase q { } }\n.override phase p.q", [(IDLE, ".override phase p.q")]),
    ],
)
def test_warnings(text, expected):
    assert [(each.code, each.span.text) for each in lint([Source("test.dl", START + text)], {})] == expected


def test_a_plain_rule_beside_an_imported_decision_list_is_warned_of():
    text = '.import "safe.dl"\ninput_rw(n, 0, ReadOnly) :- node(n, "Mine").'
    assert [each.code for each in lint([Source("test.dl", text)], {})] == ["second-value"]


def test_a_cross_product_says_when_it_undoes_a_witness():
    (found,) = lint([Source("test.dl", START + "out(x, z) :- a(x, _), _ = min i : { a(x, y), a(y, i) }, a(y, z).")], {})
    assert found.message.endswith("it binds 'y', which is therefore no witness of the min")


LIBRARY = "/// For importers.\n.decl public()\n.decl private()\n.decl forgotten()\n"


def test_a_library_may_leave_unread_what_it_documents(graphlaw):
    result = graphlaw("lint", files={"lib.dl": LIBRARY + "public() :- private()."})
    assert result.exit_code == 1
    assert result.stdout == (
        "lib.dl:4:7: warning: nothing reads 'forgotten'; document it with /// if it is meant for importers"
        " [unused-relation]\n    .decl forgotten()\n          ^^^^^^^^^\n"
    )


def test_the_files_of_a_folder_are_judged_together(graphlaw):
    files = {
        "rules/lib.dl": LIBRARY,
        "rules/one.dl": '.import "lib.dl"\n.output private',
        "rules/sub/two.dl": '.import "../lib.dl"\n.output forgotten',
        "rules/.hidden/broken.dl": "(",
    }
    result = graphlaw("lint", "rules", files=files)
    assert (result.exit_code, result.output) == (0, "")


def test_an_import_that_is_not_given_adds_errors_once_and_no_warnings(graphlaw):
    files = {"lib.dl": LIBRARY, "one.dl": '.import "lib.dl"', "sub/two.dl": '.import "../lib.dl"'}
    assert graphlaw("lint", "one.dl", "sub", files=files).exit_code == 0
    result = graphlaw("lint", "one.dl", "sub", "--format", "json", files={"lib.dl": LIBRARY + "/* é */ publik()."})
    assert result.exit_code == 2
    assert json.loads(result.stdout) == [
        {"file": "lib.dl", "line": 5, "column": 9, "end_line": 5, "end_column": 15}
        | {"severity": "error", "code": "error", "message": "unknown relation 'publik'; did you mean 'public'?"}
    ]


@pytest.mark.parametrize(("path", "message"), [("gone.dl", "No such file"), (".", "there is no .dl file")])
def test_nothing_to_lint_is_an_error(graphlaw, path, message):
    result = graphlaw("lint", path)
    assert result.exit_code == 2
    assert message in result.stderr
