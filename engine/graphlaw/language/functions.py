"""The signatures of the language's functions and operators."""

from typing import NamedTuple

from graphlaw.language.types import NUMBER, SYMBOL, Type


class Signature(NamedTuple):
    parameters: tuple[Type, ...]
    result: Type
    variadic: bool = False
    """The last parameter may repeat."""

    def parameters_for(self, count: int) -> tuple[Type, ...]:
        extra = count - len(self.parameters) if self.variadic else 0
        return self.parameters + self.parameters[-1:] * extra


BINARY_OPERATORS = ("+", "-", "*", "/", "%", "^", "band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor")

ON_TEXT = {"min": "min of symbols", "max": "max of symbols"}

FUNCTIONS = {
    **dict.fromkeys(BINARY_OPERATORS, Signature((NUMBER, NUMBER), NUMBER)),
    **dict.fromkeys(("bnot", "lnot"), Signature((NUMBER,), NUMBER)),
    **dict.fromkeys(("min", "max"), Signature((NUMBER, NUMBER), NUMBER, variadic=True)),
    **dict.fromkeys(ON_TEXT.values(), Signature((SYMBOL, SYMBOL), SYMBOL, variadic=True)),
    "cat": Signature((SYMBOL,), SYMBOL, variadic=True),
    "strlen": Signature((SYMBOL,), NUMBER),
    "substr": Signature((SYMBOL, NUMBER, NUMBER), SYMBOL),
    "to_string": Signature((NUMBER,), SYMBOL),
    "to_number": Signature((SYMBOL,), NUMBER),
}

TRUTH = {"true": 1, "false": 0}
CAST = "as"
TEXT_TESTS = ("contains", "match")
UNSUPPORTED = ("ord", "range", "autoinc", "to_float", "to_unsigned", "itof", "ftoi", "itou", "utoi")
