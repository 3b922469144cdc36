"""Any call of any operator, on data of many kinds and layouts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from math import prod
from typing import Any

import numpy as np

from bench.cases import PATTERNS, Array, numpy_type, random_values, with_pattern
from midspan import _core

_BLOCK = 2**22 - 3  # a prime, so that no row repeats another


@cache
def _block(dtype: str, seed: int) -> Array:
    return random_values(np.random.default_rng(seed), (_BLOCK,), dtype)


def _plain(shape: tuple[int, ...], dtype: str, seed: int) -> Array:
    """Drawing a gigabyte takes seconds, so a block repeats, floats at a new scale each time."""
    x = np.empty(prod(shape), numpy_type(dtype))
    for number, start in enumerate(range(0, len(x), _BLOCK)):
        part = x[start : start + _BLOCK]
        scale = x.dtype.type(1 + number / 4096)
        np.multiply(_block(dtype, seed)[: len(part)], scale, out=part)
    return x.reshape(shape)


def _scattered(x: Array, rng: np.random.Generator, value: float, share: float = 0.01) -> Array:
    return np.where(rng.random(x.shape, np.float32) < share, x.dtype.type(value), x)


def _in_rows(x: Array, rng: np.random.Generator, value: float) -> Array:
    return np.where(rng.random((*x.shape[:-1], 1)) < 0.1, x.dtype.type(value), x)


def _clusters(x: Array, rng: np.random.Generator, spread: float) -> Array:
    """Every set of this width has the same eight centres."""
    centres = np.random.default_rng(0).standard_normal((8, x.shape[-1]), np.float32)
    return np.asarray(centres[rng.integers(8, size=x.shape[:-1])] + spread * x)


# From standard normal floats. The median's patterns are kinds of data too.
DATA: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "no-data": lambda x, rng: _scattered(x, rng, float(np.finfo(x.dtype).min)),
    "minus-9999": partial(_scattered, value=-9999),
    "infinite": partial(_scattered, value=np.inf),
    "infinite-rows": partial(_in_rows, value=np.inf),
    "nan": partial(_scattered, value=np.nan),
    "nan-rows": partial(_in_rows, value=np.nan),
    "sparse": partial(_scattered, value=0, share=0.9),
    "subnormal": lambda x, _: x * (np.finfo(x.dtype).smallest_normal / 64),
    "tiny": lambda x, _: x * np.finfo(x.dtype).smallest_normal ** 0.7,
    "huge": lambda x, _: x * np.finfo(x.dtype).max ** 0.7,
    "heavy-tails": lambda x, _: x * np.exp(4 * np.abs(x)),
    "offset": lambda x, _: x + 1000,
    "uniform": lambda x, rng: rng.random(x.shape, np.float32),
    "binary": lambda x, rng: rng.integers(2, size=x.shape, dtype=np.uint8),
    "ties": lambda x, _: np.rint(2 * x),
    "clusters": partial(_clusters, spread=1e-3),
    "duplicates": partial(_clusters, spread=0),
}


def _unaligned(x: Array) -> Array:
    moved = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


# The same values, laid out otherwise.
LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "backwards": lambda x: np.flip(np.flip(x).copy()),
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": _unaligned,
}


def _backward(core: Any, *arrays: Array, p: float = 2, threads: int | None) -> tuple[Array, ...]:
    """What midspan.torch calls, without the seconds that PyTorch takes to load."""
    *sets, grad, distances = arrays
    outs = tuple(np.empty(x.shape, x.dtype) for x in sets)
    function = core._strided_pdist_backward if len(sets) == 1 else core._strided_cdist_backward
    known = distances if p == 2 else None
    function(*sets, p, grad, known, *outs, threads)
    return outs


def _spelled(key: str, value: Any) -> str:
    if isinstance(value, tuple):
        return f"{len(value)}{key}"
    return key if value is True else value if isinstance(value, str) else f"{key}{value:g}"


@dataclass(frozen=True)
class Call:
    operator: str  # a function of midspan, pdist_backward or cdist_backward
    shapes: tuple[tuple[int, ...], ...]
    options: dict[str, Any] = field(default_factory=dict)
    dtype: str = "float32"
    data: str = ""  # of DATA or PATTERNS
    layout: str = ""
    draw: int = 0

    @property
    def name(self) -> str:
        shapes = ["x".join(map(str, shape)) for shape in self.shapes]
        options = [_spelled(*option) for option in self.options.items()]
        draw = f"draw{self.draw}" if self.draw else ""
        parts = [self.operator, *shapes, self.dtype, *options, self.data, self.layout, draw]
        return "-".join(filter(None, parts))

    def given(self, **options: Any) -> "Call":
        return replace(self, options=self.options | options)

    def _input(self, number: int) -> Array:
        x = _plain(self.shapes[number], self.dtype, number)
        if self.data in PATTERNS:
            x = with_pattern(x, self.options.get("axis"), self.data)
        elif self.data:
            rng = np.random.default_rng([number, self.draw])
            x = DATA[self.data](x, rng).astype(x.dtype, copy=False)
        return LAYOUTS[self.layout](x) if self.layout else x

    def inputs(self) -> list[Array]:
        """For a backward, the incoming gradient and the distances follow the rows."""
        arrays = [self._input(number) for number in range(len(self.shapes))]
        if self.operator.endswith("_backward"):
            distances = getattr(_core, self.operator.removesuffix("_backward"))(*arrays)
            arrays += [_plain(distances.shape, self.dtype, 2), distances]
        return arrays

    def bind(
        self, inputs: list[Array], threads: int | None = None, core: Any = _core
    ) -> Callable[[], Any]:
        is_backward = self.operator.endswith("_backward")
        function = partial(_backward, core) if is_backward else getattr(core, self.operator)
        return partial(function, *inputs, **self.options, threads=threads)


def call(operator: str, *shapes: tuple[int, ...], dtype: str = "float32", **options: Any) -> Call:
    return Call(operator, shapes, options, dtype)
