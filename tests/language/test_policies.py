"""Files that import and change each other."""

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.language.cache import load_policy
from support.datalog import database, rows_of

BASE = """
.enum Access = Read | Write
.enum Verdict = Fine | Copy
.table verdict(output: Access, input: Access) -> Verdict {
           Read  Write
    Read   Fine  Copy
    Write  Fine  Fine
}
.decl op(n: number)
op({1, 2, 3}).
.decl writer(n: number)
writer(1).
.decl access(n: number, access: Access)
.decide access(n) for op(n) {
    Write  if writer(n).
    Read   otherwise.
}
.action copy(n: number) "copy {n}"
.finding warning writes(n: number) "{n} writes"
writes(n) :- writer(n).
.pass protect {
    .phase insert { copy(n) :- access(n, Write). }
    .phase tidy repeat { copy(3). }
}
.pass last { }
"""
TABLE = {("Read", "Read", "Fine"), ("Read", "Write", "Copy"), ("Write", "Read", "Fine"), ("Write", "Write", "Fine")}


@pytest.fixture
def extend(tmp_path):
    def load(text, **files):
        for name, content in {"base": BASE, "top": f'.import "base.dl"\n{text}', **files}.items():
            (tmp_path / f"{name}.dl").write_text(content, encoding="utf-8")
        return load_policy(tmp_path / "top.dl")

    return load


def rows(policy, name):
    return rows_of(database(policy), name)


def copies(policy):
    """By phase, in running order."""
    phases = ((f"{each.name}.{phase.name}", phase) for each in policy.passes.values() for phase in each.phases)
    return [(name, sorted(n for (n,) in rows(phase, "copy"))) for name, phase in phases]


@pytest.mark.parametrize(
    ("text", "relation", "expected"),
    [
        ("", "verdict", TABLE),
        ("writer(2).", "writer", {(1,), (2,)}),
        (".override writer\nwriter(2).", "access", {(1, "Read"), (2, "Write"), (3, "Read")}),
        (".override access", "access", set()),
        (".decide access(n) { Read if n = 1. Write if n = 3. }", "access", {(1, "Read"), (2, "Read"), (3, "Write")}),
        (
            ".override verdict(Read, Write) = Fine",
            "verdict",
            TABLE - {("Read", "Write", "Copy")} | {("Read", "Write", "Fine")},
        ),
        (
            ".enum Verdict += Wrong\n.override verdict {\n {Read, Write}\n Write Wrong\n}",
            "verdict",
            {*(row for row in TABLE if row[0] == "Read"), ("Write", "Read", "Wrong"), ("Write", "Write", "Wrong")},
        ),
        (".override verdict\nverdict(Read, Read, Copy).", "verdict", {("Read", "Read", "Copy")}),
        ("writer(2).\n.waive writes(1).", "writes", {(2,)}),
    ],
)
def test_an_importer_changes_a_relation(extend, text, relation, expected):
    assert rows(extend(text), relation) == expected


INSERT, TIDY = ("protect.insert", [1]), ("protect.tidy", [3])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [INSERT, TIDY]),
        (".pass protect { .phase insert { copy(2). } }", [("protect.insert", [1, 2]), TIDY]),
        (".pass protect { .phase insert { writer(2). } }", [("protect.insert", [1, 2]), TIDY]),
        (".pass protect { .phase insert { .decide access(n) { Read otherwise. } } }", [("protect.insert", []), TIDY]),
        (".pass protect { .phase early before insert { } }", [("protect.early", []), INSERT, TIDY]),
        (".pass mine before protect { .phase a { copy(2). } }", [("mine.a", [2]), INSERT, TIDY]),
        (
            ".pass last { .phase z { } } .pass b after protect { .phase b { } }",
            [INSERT, TIDY, ("b.b", []), ("last.z", [])],
        ),
        (".override phase protect.insert", [("protect.insert", []), TIDY]),
        (".override pass protect\n.pass protect { .phase only { copy(2). } }", [("protect.only", [2])]),
        (".veto copy(n) :- n > 2.", [INSERT, ("protect.tidy", [])]),
        (".pass protect { .phase insert { .veto copy(_). } }", [("protect.insert", []), TIDY]),
    ],
)
def test_an_importer_changes_the_passes(extend, text, expected):
    assert copies(extend(text)) == expected


def test_a_new_member_makes_a_table_incomplete(extend):
    with pytest.raises(GraphlawError, match=r"base\.dl:4:8: error: the table lacks \(Read, Own\), .* and 1 more"):
        extend(".enum Access += Own")


def test_an_override_leaves_a_sibling_file_alone(extend):
    policy = extend(
        '.import "adds.dl"\n.import "drops.dl"',
        adds='.import "base.dl"\nwriter(2).',
        drops='.import "base.dl"\n.override writer\nwriter(3).',
    )
    assert rows(policy, "writer") == {(2,), (3,)}


def test_files_may_import_each_other(extend):
    assert rows(extend('.import "other.dl"', other='.import "top.dl"\nwriter(2).'), "writer") == {(1,), (2,)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('.import "otehr.dl"', "there is no 'otehr.dl' beside this file or among the shipped rules; did you mean"),
        (".import other.dl", "expected a string, found 'other'"),
    ],
)
def test_a_failed_import_is_the_only_error(extend, line, message):
    with pytest.raises(GraphlawError) as caught:
        extend(f"{line}\nwriter(n) :- declared_there(n).", other="")
    (only,) = caught.value.diagnostics
    assert only.message.startswith(message)


def test_a_file_beside_the_importer_goes_before_a_shipped_one_but_never_means_itself(extend):
    assert "edge" in extend('.import "facts.dl"').program.relations
    assert "edge" not in extend('.import "facts.dl"', facts=".decl own()").program.relations
    assert {"edge", "own"} <= extend(
        '.import "facts.dl"', facts='.import "facts.dl"\n.decl own()'
    ).program.relations.keys()


def test_the_cache_keeps_a_policy_until_any_of_its_files_changes(extend, tmp_path):
    first = extend("")
    assert extend("") is first
    assert rows(extend("", base=BASE.replace("writer(1)", "writer(2)")), "writer") == {(2,)}
    (tmp_path / "base.dl").unlink()
    with pytest.raises(GraphlawError, match=r"there is no 'base\.dl'"):
        load_policy(tmp_path / "top.dl")


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(extend):
    assert rows(extend("", base="\ufeff" + BASE.replace("\n", "\r\n")), "verdict") == TABLE


def test_doc_comments_go_to_what_follows_them(extend, tmp_path):
    (tmp_path / "docs.dl").write_text(
        "/// The file.\n\n/// One,\n/// two.\n// Not this.\n.decl a()\n.decl b() /// Nor this.\n.decl c()\n"
    )
    policy = load_policy(tmp_path / "docs.dl")
    assert [policy.doc, *(each.doc for each in policy.program.relations.values())] == ["The file.", "One, two.", "", ""]


def test_a_policy_on_the_shipped_schema_has_tables_phases_reasons_and_findings(tmp_path):
    (tmp_path / "policy.dl").write_text("""
.import "graph.dl"

.enum Input   = ReadOnly | Writeable
.enum Output  = ReadOnly | SoftRead
.enum Verdict = Fine | Copy | Wrong

.table verdict(output: Output, input: Input) -> Verdict {
              ReadOnly  Writeable
    ReadOnly  Fine      Wrong
    SoftRead  Fine      Copy
}
.decl edge_verdict(src: Node, out: number, dst: Node, slot: number, verdict: Verdict)

.pass rw {
    .phase protect {
        /// {dst} would overwrite memory that {src} shares.
        insert_copy(dst, slot) :- edge(src, out, dst, slot), edge_verdict(src, out, dst, slot, Copy).
    }
    .phase tidy repeat { }
}

.finding error write_to_shared(dst: Node, src: Node) "{dst} writes to the output of {src}, which is not a reference"
""")
    policy = load_policy(tmp_path / "policy.dl")
    protect, tidy = policy.passes["rw"].phases
    (rule,) = protect.program.rules["insert_copy"]
    assert (protect.repeat, tidy.repeat) == (False, True)
    assert rule.reason == (("dst",), " would overwrite memory that ", ("src",), " shares.")
    assert policy.program.relations["write_to_shared"].severity == "error"
