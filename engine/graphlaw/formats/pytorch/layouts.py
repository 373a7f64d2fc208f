"""Where the elements of a tensor lie in its storage."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from graphlaw.formats.tensors import UNKNOWN_DTYPE, Tensor, ge_dtype

Size = Any
"""A number, or an expression in symbols. Two expressions are equal only if they are for all values."""

_GE_DTYPES = {"float32": "DT_FLOAT", "float64": "DT_DOUBLE", "float8_e8m0fnu": "DT_FLOAT8_E8M0"}


class Layout(NamedTuple):
    dtype: str
    device: str = ""
    sizes: tuple[Size, ...] = ()
    strides: tuple[Size, ...] = ()
    offset: Size = 0
    example: tuple[int, ...] = ()
    """The sizes that it was traced with, for byte counts only. -1 if there is none."""
    whole: bool = True
    """It holds each place of its storage once."""
    places: Size | None = None
    """How many its storage has."""
    may_repeat: bool = False
    """It is not known to hold each place at most once."""

    @property
    def tensor(self) -> Tensor:
        if not self.device:
            return Tensor(UNKNOWN_DTYPE)
        return Tensor(_GE_DTYPES.get(self.dtype) or ge_dtype(f"DT_{self.dtype.upper()}"), self.example)

    @property
    def form(self) -> str:
        """All but where the elements lie."""
        return f"{self.dtype}{list(self.sizes)} on {self.device}" if self.device else self.dtype

    @property
    def steps(self) -> str:
        """The strides that lead somewhere."""
        return str([stride for _, stride in self._axes])

    def evened(self) -> "Layout":
        """With 1 for each stride that leads nowhere."""
        strides = (1 if size == 1 else stride for size, stride in zip(self.sizes, self.strides, strict=True))
        return self._replace(strides=tuple(strides))

    def __str__(self) -> str:
        return f"{self.form} by {list(self.strides)}" + ("" if self.whole else f" from {self.offset}")

    @property
    def cells(self) -> str:
        """Equal for two layouts that hold the same places. "all", or "repeated" if it may hold a place twice."""
        if self.whole:
            return "all"
        if self.may_repeat:
            return "repeated"
        if not self._is_static:
            return str(self)
        runs: list[tuple[int, int]] = []
        for size, stride in sorted(self._axes, key=lambda axis: axis[1]):
            if runs and runs[-1][0] * runs[-1][1] == stride:
                runs[-1] = runs[-1][0] * size, runs[-1][1]
            else:
                runs.append((size, stride))
        return f"{self.dtype} {runs} from {self.offset}"

    @property
    def row_major(self) -> int:
        """1 if its elements follow each other in the order of their indexes, 0 if not, and -1 if symbols hide it."""
        if not self._is_static:
            return -1
        expected = 1
        for size, stride in reversed(self._axes):
            if stride != expected:
                return 0
            expected *= size
        return 1

    def spans(self) -> Iterator[tuple[int, int, int]]:
        """Each as period, start and end: modulo the period, unless that is 0, its places lie in that range."""
        if self.whole or not self._is_static:
            return
        if 0 in self.sizes:
            yield 0, 0, 0
            return
        for period in sorted({0, *(stride for _, stride in self._axes if stride > 1)}):
            start = self.offset % period if period else self.offset
            end = start + 1 + sum((size - 1) * step for size, step in self._axes if not period or step % period)
            if not period or end <= period:
                yield period, start, end

    @property
    def _axes(self) -> list[tuple[Size, Size]]:
        return [(size, stride) for size, stride in zip(self.sizes, self.strides, strict=True) if size != 1]

    @property
    def _is_static(self) -> bool:
        return all(type(number) is int for number in (*self.sizes, *self.strides, self.offset))
