"""Reading and writing a whole file at once gives what going line by line does."""

import random

import numpy as np

from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Symbols
from graphlaw.datalog.table import Table
from graphlaw.language.program import Column, Relation, Role
from graphlaw.language.types import NUMBER, SYMBOL, Type
from graphlaw.tooling import fact_files
from graphlaw.tooling.fact_files import Format, file_text, row_lines, sorted_rows

ENUM = Type("E", "symbol", frozenset("12"), ("1", "2"))
ODD = ["", " ", " 3 ", "+4", "-0", "1.0", "1e3", "1_0", "0x1", "\u0663", "é", "#", '"1"', "\0", "1\0", "\x0c", "\x1c1"]
ODD += ["\u2028", "1\xa0", "\ufeff1", "1 2", "-", *(str(sign * 2**63 + by) for sign in (1, -1) for by in (0, -1))]


def relation_of(types):
    return Relation("r", tuple(Column(f"c{i}", each) for i, each in enumerate(types)), Role.RELATION, None)


def test_a_file_that_is_read_at_once_has_the_rows_of_its_lines():
    rng, at_once = random.Random(0), 0
    for _ in range(3000):
        relation = relation_of(rng.choices([NUMBER, NUMBER, SYMBOL, ENUM], k=rng.randint(1, 3)))
        delimiter, end = rng.choice("\t,; "), rng.choice(["\n", "\r\n", "\r"])
        fields = tuple(rng.randrange(3) for _ in relation.columns)
        format_ = Format("r", delimiter, rng.random() < 0.3, delimiter == ",", False, fields)
        cells = [*ODD, *"12" * 50]
        lines = (delimiter.join(rng.choices(cells, k=rng.choice([0, 1, 3, 3, 3, 3, 4]))) for _ in range(3))
        data = (end.join(lines) + rng.choice(["", end])).encode(rng.choice(["utf-8", "utf-8-sig"]))
        symbols = Symbols()
        if (columns := fact_files._at_once(data, format_, relation, symbols)) is not None:
            at_once += 1
            expected = fact_files._line_by_line(data, "r", format_, relation, symbols)
            assert {*Table.of_columns(columns, is_set=False)} == {*expected}, data
    assert at_once > 500


def test_numbers_are_written_as_python_spells_them():
    rng = random.Random(0)
    for _ in range(200):
        relation = relation_of([NUMBER] * rng.randint(1, 3))
        ends = [2 ** rng.choice([1, 4, 10, 31, 63]) for _ in relation.columns]
        drawn = ([rng.choice([0, -end, end - 1, rng.randrange(-end, end)]) for _ in range(150)] for end in ends)
        table = Table.of_columns([narrow(np.array(each)) for each in drawn], is_set=False).distinct()
        format_ = Format("r", rng.choice(["\t", ", ", "→"]), False, False, False, (0,))
        expected = "".join(f"{line}\n" for line in row_lines(sorted_rows(table, relation, Symbols()), format_))
        assert file_text(table, relation, format_, Symbols()).decode() == expected


def test_a_file_of_digits_alone_has_the_rows_of_its_lines():
    rng, quick, relation = random.Random(0), 0, relation_of([NUMBER, NUMBER])
    for _ in range(500):
        format_ = Format("r", rng.choice("\t "), False, False, False, (rng.randrange(3), 0))
        cells = ["", "007", "010", "9" * 18, "9" * 19, "9" * 30, *"12" * 20]
        lines = (format_.delimiter.join(rng.choices(cells, k=rng.choice([0, 2, *[3] * 12]))) for _ in range(3))
        data = "".join(f"{line}\n" for line in lines).encode()
        if fact_files._digits_only(data, format_) is not None:
            quick += 1
            expected = fact_files._line_by_line(data, "r", format_, relation, Symbols())
            assert {*fact_files.read_table(data, "r", format_, relation, Symbols())} == {*expected}, data
    assert quick > 100
