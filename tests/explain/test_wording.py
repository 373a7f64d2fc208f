"""What `why` and `why-not` say of each construct of the language."""

import pytest

from graphlaw.analysis.analysis import Analysis
from graphlaw.errors import GraphlawError
from graphlaw.explain.answers import explain, explain_here
from support.explain import every_reason, timeline, told

RULES = """
.enum Size = Small | Large
.table price(size: Size) -> number {
    Small  1
    Large  5
}
.decl size(n: Node, size: Size)
.decide size(n) for node(n, type) {
    Large  if type = "Conv".
    Large  if edge(n, _, _, _), !control(_, n).
    Small  otherwise.
}
.decl cost(n: Node, cost: number)
cost(n, 2 * each) :- size(n, size),  // a comment
    price(size, each).
.decl busy(n: Node)
busy(n) :- output(n, _), readers = count : edge(n, _, _, _), readers > 3.
.decl late(a: Node, b: Node)
late(a, b) :- node(a, "Data"), node(b, {"Relu", "Abs"}), precedes(a, b).
.decl first(n: Node)
first(n) :- _ = min i : { node(n, "Relu"), position(n, i) }.
.finding warning odd(n: Node) "{n} is odd"
odd(n) :- node(n, "Relu").
.waive odd(n) :- control(_, n).
.decl writer(key: number, n: Node)
writer(0, n) :- node(n, {"Data", "Conv"}).
.decl reader(key: number, n: Node)
reader(0, n) :- node(n, "Abs").
.decl last(key: number, n: Node, writer: Node) = nearest_before(writer, reader)
.decl known(type: symbol)
known({"Add", "Sub", "Mul", "MyFusedOP"}).
.decl leaf(n: Node)
leaf(n) :- node(n, _), !edge(n, _, _, _).
.decl named(n: Node)
named(n) :- edge("cc", _, n, _).
"""
GRAPH = "x = Data(); c = Conv(x); a = Relu(x); b = Relu(x) after a; d = Relu(x); e = Abs(c)"

EXPECTED = {
    'cost("b", _)': """
cost("b", 2) holds  [test.dl:13]
│  cost(n, 2 * each) :- size(n, size), price(size, each).
├─ size("b", Small)  [test.dl:10]
│  │  .decide size(n) for node(n, type); row 3: Small otherwise.
│  ├─ node("b", "Relu")
│  ├─ row 1 does not match  (needs type = "Conv", but type is "Relu")  [test.dl:8]
│  └─ row 2 does not match  (no edge("b", _, _, _))  [test.dl:9]
└─ price(Small, 1)  (table cell)  [test.dl:3]
""",
    'cost("c", 3)': """
cost("c", 3) does not hold
├─ cost("c", 10)  (holds instead)  [test.dl:13]
└─ [test.dl:13] cost(n, 2 * each) :- size(n, size), price(size, each).
   └─ 2 * each = 3 fails  (each is 5; where size is Large)
""",
    'size("c", Small)': """
size("c", Small) does not hold
├─ size("c", Large)  (holds instead)  [test.dl:8]
└─ [test.dl:10] .decide size(n), row 3: Small otherwise.
   └─ this row matches, but row 1 comes first
      └─ size("c", Large)  [test.dl:8]
         │  .decide size(n) for node(n, type); row 1: Large if type = "Conv".
         ├─ node("c", "Conv")
         └─ type = "Conv"  (type is "Conv")
""",
    "price(Small, 5)": """
price(Small, 5) does not hold
└─ price(Small, 1)  (holds instead)  [test.dl:3]
""",
    'busy("x")': """
busy("x") holds  [test.dl:16]
│  busy(n) :- output(n, _), readers = count : edge(n, _, _, _), readers > 3.
├─ output("x", 0)
├─ count : edge("x", _, _, _) = 4
│  ├─ edge("x", 0, "c", 0)
│  ├─ edge("x", 0, "a", 0)
│  ├─ edge("x", 0, "b", 0)
│  └─ and 1 more
└─ readers > 3  (readers is 4)
""",
    'busy("c")': """
busy("c") does not hold
└─ [test.dl:16] busy(n) :- output(n, _), readers = count : edge(n, _, _, _), readers > 3.
   └─ readers > 3 fails  (readers is 1)
""",
    'late("x", "e")': """
late("x", "e") holds  [test.dl:18]
│  late(a, b) :- node(a, "Data"), node(b, {"Relu", "Abs"}), precedes(a, b).
├─ node("x", "Data")
├─ node("e", "Abs")
└─ precedes("x", "e")  (x -> c -> e)
""",
    'precedes("e", "x")': """
precedes("e", "x") does not hold  (it is the other way round: x -> c -> e)
""",
    'precedes("e", "a")': """
precedes("e", "a") does not hold  (neither waits for the other)
""",
    'late("x", "c")': """
late("x", "c") does not hold
└─ [test.dl:18] late(a, b) :- node(a, "Data"), node(b, {"Relu", "Abs"}), precedes(a, b).
   └─ node("c", {"Relu", "Abs"}) fails
      └─ node("c", "Conv")  (holds instead)
""",
    'first("d")': """
first("d") does not hold
└─ [test.dl:20] first(n) :- _ = min i : { node(n, "Relu"), position(n, i) }.
   └─ min i : {node(n, "Relu"), position(n, i)} fails  (it would need: n is "d")
      └─ min i : {node(n, "Relu"), position(n, i)} = 2  (holds instead)
         ├─ node("a", "Relu")
         └─ position("a", 2)
""",
    "odd": """
odd("a") holds  (a is odd)  [test.dl:22]
│  odd(n) :- node(n, "Relu").
├─ node("a", "Relu")
└─ not stopped by .waive odd(n) :- control(_, n).  [test.dl:23]

odd("d") holds  (d is odd)  [test.dl:22]
├─ node("d", "Relu")
└─ not stopped by .waive odd(n) :- control(_, n).  [test.dl:23]
""",
    'odd("b")': """
odd("b") does not hold
└─ [test.dl:22] odd(n) :- node(n, "Relu").
   └─ stopped by .waive odd(n) :- control(_, n).  [test.dl:23]
      └─ control("a", "b")
""",
    'last(0, "e", _)': """
last(0, "e", "c") holds  (computed by nearest_before(writer, reader))  [test.dl:28]
├─ writer(0, "c")  [test.dl:25]
│  │  writer(0, n) :- node(n, {"Data", "Conv"}).
│  └─ node("c", "Conv")
└─ reader(0, "e")  [test.dl:27]
   │  reader(0, n) :- node(n, "Abs").
   └─ node("e", "Abs")
""",
    'last(0, "e", "x")': """
last(0, "e", "x") does not hold  (not computed by nearest_before(writer, reader))  [test.dl:28]
└─ last(0, "e", "c")  (holds instead)  [test.dl:28]
""",
    'known("MyFusedOp")': """
known("MyFusedOp") does not hold  (no rule or fact gives it)  [test.dl:29]
└─ known("MyFusedOP")  (holds instead)  [test.dl:30]
""",
    'leaf("c")': """
leaf("c") does not hold
└─ [test.dl:32] leaf(n) :- node(n, _), !edge(n, _, _, _).
   └─ !edge("c", _, _, _) fails
      └─ edge("c", 0, "e", 0)
""",
    'named("e")': """
named("e") does not hold
└─ [test.dl:34] named(n) :- edge("cc", _, n, _).
   └─ edge("cc", _, "e", _) fails  (there is no node named "cc"; did you mean 'c'?)
""",
    'leaf(n), node(n, "Conv")': """
leaf(n), node(n, "Conv") does not hold
└─ node("a", "Conv") fails  (the first of 4 cases, which all fail)
   └─ node("a", "Relu")  (holds instead)
""",
    'node("a", type), type != {"Relu", "Abs"}': """
node("a", type), type != {"Relu", "Abs"} does not hold
└─ type != {"Relu", "Abs"} fails  (type is "Relu")
""",
    'known("Conv")': """
known("Conv") does not hold  (no rule or fact gives it)  [test.dl:29]
""",
}


@pytest.fixture(scope="module", params=["numpy", "pydatalog"])
def example(request):
    return timeline(RULES, GRAPH, request.param)


@pytest.mark.parametrize("fact", EXPECTED)
def test_each_construct_is_told_as_it_was_written(example, fact):
    assert told(example, fact) == EXPECTED[fact]


def test_a_table_is_read_backwards_where_only_one_cell_gives_the_value():
    rules = f"{RULES}.decl worth(n: Node, price: number)\nworth(n, each) :- size(n, size), price(size, each)."
    [rule] = explain(timeline(rules, GRAPH), 'worth("b", 5)').reasons[0].children[1:]
    assert [(each.text, each.holds) for each in rule.children] == [('size("b", Large)', False)]


def test_a_repeated_subproof_is_shown_once(example):
    reasons = every_reason(explain(example, 'cost("c", _), size("c", _)').reasons)
    assert [(each.omitted, bool(each.children)) for each in reasons if each.text == 'size("c", Large)'] == [
        ("", True),
        ("repeated", False),
    ]


def test_depth_cuts_a_proof_and_says_so(example):
    assert told(example, 'cost("b", _)', depth=1).splitlines()[3:] == [
        '├─ size("b", Small)  [test.dl:10]  ...',
        "└─ price(Small, 1)  (table cell)  [test.dl:3]",
        'note: to see behind a "...", ask about that line, or give a greater --depth',
    ]


def test_only_the_first_matches_are_proved(example):
    account = explain(example, "size(n, _)")
    assert [each.text for each in account.reasons] == ['size("x", Large)', 'size("c", Large)', 'size("a", Small)']
    assert account.notes == ("these are the first 3 of 6 matches",)


def test_a_node_name_without_quotes_is_pointed_out(example):
    assert explain(example, "leaf(e)").notes[-1] == 'e is a variable here; the node of that name is written "e"'


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ('leaf("ee")', """<query>:1:6: error: there is no node named "ee"; did you mean 'e'?"""),
        ('leaf({"a", "zzz"})', '<query>:1:12: error: there is no node named "zzz"'),
        ("laef", "there is no relation 'laef'; did you mean 'leaf'?"),
        ('size("c")', "'size' takes 2 (n, size), not 1"),
        ('size("c", Smal)', "did you mean 'Small'?"),
        ('leaf("a"', "expected ')'"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(example, fact, message):
    with pytest.raises(GraphlawError) as refusal:
        explain(example, fact)
    assert message in str(refusal.value)


def test_a_question_about_one_analysis_reports_an_unknown_node_as_a_failure(example):
    account = explain_here(Analysis(example.analysis.graph, example.analysis.policy), 'leaf("zzz")')
    assert (account.holds, account.reasons[0].note) == (False, 'there is no node named "zzz"')


def test_a_fact_is_written_so_that_it_can_be_asked_about():
    odd = timeline("", r'"a\"b\\c\n é" = Data()')
    [reason] = explain(odd, "node").reasons
    assert reason.text == r'node("a\"b\\c\n é", "Data")'
    assert explain(odd, reason.text).reasons == (reason,)


def test_rows_added_to_a_decision_list_come_first_and_keep_its_cases():
    rules = """
        .import "ops.dl"
        .decide op(n) { "Odd" if name(n, "x"). }
    """
    [reason] = explain(timeline(rules), 'op("x", _)').reasons
    assert reason.rule == '.decide op(n), row 1: "Odd" if name(n, "x").'
    assert [each.text for each in reason.children] == ['name("x", "x")', 'node("x", "Data")']


def test_a_long_path_is_shown_by_its_two_ends():
    chain = timeline("", "n0 = Data(); " + "; ".join(f"n{i + 1} = Relu(n{i})" for i in range(20)))
    [reason] = explain(chain, 'precedes("n0", "n20")').reasons
    assert reason.note == "n0 -> n1 -> n2 -> n3 -> (13 more) -> n17 -> n18 -> n19 -> n20"


COUNTING = """
.decl reached(i: number)
reached(0).
reached(i + 1) :- reached(i), i < {}.
"""


def test_a_long_recursion_is_shown_by_its_two_ends():
    assert (
        told(timeline(COUNTING.format(2_000)), "reached(2000)", depth=10**6)
        == """
reached(2000) holds  [test.dl:3]
│  reached(i + 1) :- reached(i), i < 2000.
├─ reached(1999)  (by 1,998 more steps of recursion, from)
│  └─ reached(1)  [test.dl:3]
│     ├─ reached(0)  [test.dl:2]
│     └─ i < 2000  (i is 0)
└─ i < 2000  (i is 1999)
"""
    )
