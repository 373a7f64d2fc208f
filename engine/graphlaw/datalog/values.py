"""What expressions and comparisons mean, on one row and on columns."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from graphlaw.datalog.budget import TEXT_BYTES, OverBudget
from graphlaw.datalog.keys import Mask, narrow
from graphlaw.datalog.symbols import Column, Row, Symbols
from graphlaw.datalog.table import Table
from graphlaw.language import program as p
from graphlaw.language.functions import FUNCTIONS, ON_TEXT
from graphlaw.language.parameters import Params
from graphlaw.language.patterns import regex

Layout = Mapping[str, int]
"""Where each variable stands in a row."""

MANY_TEXTS = 8
SIGN = 1 << 63
NUMERALS = {
    16: re.compile(r"([+-]?)0x0*([0-9a-fA-F]{1,17})"),
    2: re.compile(r"([+-]?)0b0*([01]{1,65})"),
    10: re.compile(r"(?!-?0b)\s*([+-]?)0*([0-9]{1,20})", re.ASCII),
}
"""By base. Each takes one digit more than can fit, which is enough to tell that a longer one does not."""
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def wrap(number: int) -> int:
    return (number + SIGN) % (2 * SIGN) - SIGN


def _divide(a: int, b: int) -> int | None:
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _remainder(a: int, b: int) -> int | None:
    return None if b == 0 else abs(a) % abs(b) * (-1 if a < 0 else 1)


def _power(a: int, b: int) -> int | None:
    if b < 0 and abs(a) != 1:
        return None if a == 0 else 0
    return pow(a, abs(b), 2 * SIGN)


ARITHMETIC: Mapping[str, Callable[..., int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
    "^": _power,
    "min": min,
    "max": max,
    "band": operator.and_,
    "bor": operator.or_,
    "bxor": operator.xor,
    "bnot": operator.invert,
    "bshl": lambda a, b: a << (b & 63),
    "bshr": lambda a, b: a >> (b & 63),
    "bshru": lambda a, b: a % (2 * SIGN) >> (b & 63),
    "land": lambda a, b: int(bool(a and b)),
    "lor": lambda a, b: int(bool(a or b)),
    "lxor": lambda a, b: int(bool(a) != bool(b)),
    "lnot": lambda a: int(not a),
}
"""None is no value. A result may need wrapping."""

ON_COLUMNS: Mapping[str, Callable[[Column, Column], Column]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: (a - np.fmod(a, b)) // b,
    "%": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
    "band": np.bitwise_and,
    "bor": np.bitwise_or,
    "bxor": np.bitwise_xor,
}
"""The other functions are applied row by row."""


class Values:
    def __init__(self, symbols: Symbols, params: Params, earlier: Values | None = None) -> None:
        """`earlier` has the same symbols and parameters."""
        self.symbols = symbols
        self._params = params
        self._text_made = 0
        self._options: dict[p.OneOf, Table] = earlier._options if earlier else {}

    def value(self, constant: p.Const) -> int | str:
        return self._params.get(constant.parameter, constant.value)

    def code(self, constant: p.Const) -> int:
        return self.code_of(constant.value, constant.parameter)

    def code_of(self, default: int | str, parameter: str) -> int:
        value = self._params.get(parameter, default) if parameter else default
        return self.symbols.code(value) if isinstance(value, str) else value

    def options(self, choice: p.OneOf) -> Table:
        if choice not in self._options:
            self._options[choice] = Table.of(set(zip(map(self.code, choice.options), strict=True)), 1)
        return self._options[choice]

    def on_row(self, expression: p.Expression, layout: Layout) -> Callable[[Row], int | None]:
        if isinstance(expression, p.Var):
            return operator.itemgetter(layout[expression.name])
        if isinstance(expression, p.Const):
            code = self.code(expression)
            return lambda _: code
        function = self._function(expression.function)
        parts = [self.on_row(argument, layout) for argument in expression.arguments]

        def apply(row: Row) -> int | None:
            arguments = [part(row) for part in parts]
            return None if None in arguments else function(*arguments)

        return apply

    def on_columns(self, expression: p.Expression, layout: Layout, table: Table, defined: Mask) -> Column:
        """Clears `defined` for the rows where the expression has no value."""
        if isinstance(expression, p.Var):
            return table.columns[layout[expression.name]]
        if isinstance(expression, p.Const):
            code = self.code(expression)
            return np.full(table.size, code, np.int32 if abs(code) < 1 << 31 else np.int64)
        arguments = [self.on_columns(argument, layout, table, defined) for argument in expression.arguments]
        if not arguments:
            return np.full(table.size, self.symbols.construct(expression.function, ()), np.int32)
        if expression.function not in FUNCTIONS:
            return self.symbols.construct_all(expression.function, arguments)
        if expression.function not in ON_COLUMNS:
            return self._row_by_row(self._function(expression.function), arguments, defined)
        if expression.function in "/%":
            defined &= arguments[1] != 0
        with np.errstate(all="ignore"):
            return narrow(reduce(ON_COLUMNS[expression.function], (each.astype(np.int64) for each in arguments)))

    def holds_on_row(self, compare: p.Compare, layout: Layout) -> Callable[[Row], bool]:
        left, right = self.on_row(compare.left, layout), self.on_row(compare.right, layout)
        test = self._test(compare)
        return lambda row: (a := left(row)) is not None and (b := right(row)) is not None and test(a, b)

    def holds_on_columns(self, compare: p.Compare, layout: Layout, table: Table) -> Mask:
        defined = np.ones(table.size, np.bool_)
        sides = [self.on_columns(side, layout, table, defined) for side in (compare.left, compare.right)]
        if compare.on_text or compare.operator not in COMPARISONS:
            return self._row_by_row(self._test(compare), sides, defined) != 0  # type: ignore[no-any-return]
        holds: Mask = COMPARISONS[compare.operator](*sides)
        return holds & defined

    def text_ranks(self, codes: Column) -> Column:
        """Numbers that are ordered as the texts are."""
        distinct, places = np.unique(codes, return_inverse=True)
        texts = [self.symbols.texts[code] for code in distinct.tolist()]
        ranks = np.empty(len(texts), np.int32)
        ranks[sorted(range(len(texts)), key=texts.__getitem__)] = np.arange(len(texts))
        return ranks[places]

    @staticmethod
    def _row_by_row(function: Callable[..., int | None], arguments: Sequence[Column], defined: Mask) -> Column:
        rows = np.flatnonzero(defined)
        results = list(map(function, *(argument[rows].tolist() for argument in arguments)))
        defined[rows] = [result is not None for result in results]
        column = np.zeros(len(defined), np.int64)
        column[rows] = [result or 0 for result in results]
        return narrow(column)

    def _function(self, name: str) -> Callable[..., int | None]:
        if name in ARITHMETIC:
            return partial(_wrapped, ARITHMETIC[name])
        texts = self.symbols.texts
        on_text: Mapping[str, Callable[..., int | None]] = {
            "cat": lambda *parts: self._new_text("".join([texts[part] for part in parts])),
            ON_TEXT["min"]: partial(min, key=texts.__getitem__),
            ON_TEXT["max"]: partial(max, key=texts.__getitem__),
            "strlen": lambda text: len(texts[text]),
            "substr": self._substring,
            "to_string": lambda number: self._new_text(str(number)),
            "to_number": self._number,
        }
        return on_text.get(name) or (lambda *arguments: self.symbols.construct(name, arguments))

    def _test(self, compare: p.Compare) -> Callable[[int, int], bool]:
        texts = self.symbols.texts
        if compare.operator in COMPARISONS and not compare.on_text:
            return COMPARISONS[compare.operator]
        test: Any = {"contains": lambda part, whole: part in whole, "match": _matches, **COMPARISONS}[compare.operator]
        return lambda a, b: test(texts[a], texts[b])

    def _new_text(self, text: str) -> int:
        known = len(self.symbols.texts)
        code = self.symbols.code(text)
        self._text_made += len(text) if code == known else 0
        if self._text_made > TEXT_BYTES:
            raise OverBudget(f"has made more than {TEXT_BYTES >> 20} MiB of text")
        return code

    def _substring(self, text: int, start: int, length: int) -> int:
        """As in Soufflé, a start outside the text gives the empty string, and a negative length all the rest."""
        whole = self.symbols.texts[text]
        return self._new_text("" if start < 0 else whole[start : start + length if length >= 0 else None])

    def _number(self, text: int) -> int | None:
        """As in Soufflé, the number that the text starts with."""
        for base, pattern in NUMERALS.items():
            if numeral := pattern.match(self.symbols.texts[text]):
                number = int(numeral[1] + numeral[2], base)
                return number if -SIGN <= number < SIGN else None
        return None


def coder(constants: Sequence[int | str]) -> Callable[[Symbols], Iterator[int]]:
    """Gives the code of each. A policy lists thousands of values, so many texts are interned in one call."""
    texts = [each for each in constants if isinstance(each, str)]
    if len(texts) < MANY_TEXTS:
        return lambda symbols: symbols.codes(constants)
    numbers = [each for each in constants if not isinstance(each, str)]
    among_texts, among_numbers = count(), count(len(texts))
    places = [next(among_texts if isinstance(each, str) else among_numbers) for each in constants]
    return lambda symbols: map([*symbols.encode(texts).tolist(), *numbers].__getitem__, places)


def _wrapped(function: Callable[..., int | None], *arguments: int) -> int | None:
    result = function(*arguments)
    return result if result is None or -SIGN <= result < SIGN else wrap(result)


def _matches(pattern: str, text: str) -> bool:
    """A pattern that comes from the data and is no regular expression matches nothing."""
    try:
        return regex(pattern).fullmatch(text) is not None
    except re.error:
        return False
