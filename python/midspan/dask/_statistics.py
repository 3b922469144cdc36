"""The medians, quantiles and MAD: what each asks of the search, and makes of its answer."""

import math
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, SupportsFloat

import dask.array as da
import numpy as np

import midspan
from midspan._selection import duration_type, read_q
from midspan.dask import _search
from midspan.dask._reduction import Axes, Statistic, reduce
from midspan.dask._search import Even, Question, Search

if TYPE_CHECKING:
    from midspan._core import _Method

_NORMAL = 0.6744897501960817  # MIDSPAN_MAD_NORMAL


def _medians(even: Even, skip_nan: bool) -> Statistic:
    function = midspan.nanmedian if skip_nan else midspan.median
    return Statistic(function, {"even": even}, _search.middles(even, skip_nan), _search.median)


def _interpolate(search: Search, axis: int | None) -> Any:
    """Of two values, the linear quantile at the fraction has the bits of the whole call."""
    question = search.question
    method: Any = question.method
    places = question.places(search.size) if search.size else [(0, 0.0)] * len(question.q)
    return np.array(
        [
            midspan.quantile(pair, fraction, axis, method="linear" if fraction else method)
            for pair, (_, fraction) in zip(search.neighbours(), places, strict=True)
        ]
    )


def _quantiles(q: Any, method: str, skip_nan: bool) -> Statistic:
    function, q = midspan.nanquantile if skip_nan else midspan.quantile, read_q(q)
    question = Question(tuple(q.ravel().tolist()), method, skip_nan)
    return Statistic(function, {"q": q, "method": method}, question, _interpolate)


def _scaled_deviation(scale: Any, search: Search, axis: int | None) -> Any:
    centre = search.centre
    assert centre is not None
    if not search.size:  # Empty, or with no finite centre.
        return midspan.mad(centre, axis, scale=scale)
    if search.form.is_float:
        deviation = _search.median(search)
        return midspan.mad(np.array([-deviation, 0, deviation], centre.dtype), scale=scale)
    is_time = centre.dtype.kind in "mM"
    lower, upper = (centre.view(np.int64) if is_time else centre).tolist()
    exact = Fraction(sum(search.neighbours()[0].tolist()) + upper - lower, 2)
    divisor = _NORMAL if scale == "normal" else float(scale)
    if not is_time:
        return np.float64(exact) / divisor
    ticks = int(exact) if divisor == 1 else math.ceil(min(float(exact) / divisor, 2**63) - 0.5)
    return np.int64(min(ticks, 2**63 - 1)).view(duration_type(centre.dtype))


def _mads(scale: Any, skip_nan: bool) -> Statistic:
    function = midspan.nanmad if skip_nan else midspan.mad
    question, finish = _search.middles("mean", skip_nan), partial(_scaled_deviation, scale)
    return Statistic(function, {"scale": scale}, question, finish, of_deviations=True)


def median(x: Any, axis: Axes = None, *, keepdims: bool = False, even: Even = "lower") -> da.Array:
    """The exact median of x as a lazy array. The arguments are those of midspan.median.

    Over everything, the chunks stay where they are, and their sizes need not be known. Along an
    axis, x is rechunked so that no task holds more than a chunk of x or "array.chunk-size".
    """
    return reduce(x, axis, keepdims, _medians(even, False))


def nanmedian(
    x: Any, axis: Axes = None, *, keepdims: bool = False, even: Even = "lower"
) -> da.Array:
    """As median(), with NaNs left out."""
    return reduce(x, axis, keepdims, _medians(even, True))


def quantile(
    x: Any, q: Any, axis: Axes = None, *, method: "_Method" = "linear", keepdims: bool = False
) -> da.Array:
    """The exact midspan.quantile of x as a lazy array, found as median() is."""
    return reduce(x, axis, keepdims, _quantiles(q, method, False))


def nanquantile(
    x: Any, q: Any, axis: Axes = None, *, method: "_Method" = "linear", keepdims: bool = False
) -> da.Array:
    """As quantile(), with NaNs left out."""
    return reduce(x, axis, keepdims, _quantiles(q, method, True))


def mad(
    x: Any,
    axis: Axes = None,
    *,
    scale: SupportsFloat | Literal["normal"] = 1.0,
    keepdims: bool = False,
) -> da.Array:
    """The exact midspan.mad of x as a lazy array. Over everything it takes two searches."""
    return reduce(x, axis, keepdims, _mads(scale, False))


def nanmad(
    x: Any,
    axis: Axes = None,
    *,
    scale: SupportsFloat | Literal["normal"] = 1.0,
    keepdims: bool = False,
) -> da.Array:
    """As mad(), with NaNs left out."""
    return reduce(x, axis, keepdims, _mads(scale, True))
