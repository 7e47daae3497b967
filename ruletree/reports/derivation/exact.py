"""Exact values, by sympy: rational sums of the logarithms of primes, rounded once for display."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import isclose, lcm
from typing import Any, TypeAlias

import sympy
from sympy import Add, Expr, Rational, S

Value: TypeAlias = Expr | Fraction | Decimal | int | float
Counts = tuple[Fraction, ...]

_LARGEST_DENOMINATOR = 20_000
_LARGEST_READABLE_DENOMINATOR = 500
_LARGEST_FACTORED = 10**9
_WORKING_DIGITS = 40
_WIDE = Context(prec=700)


@lru_cache(maxsize=4096)
def fraction(weight: float) -> Fraction:
    """The simple fraction that a sum of row weights stands for, if there is one; else the float itself."""
    whole = Fraction(float(weight))
    near = whole.limit_denominator(_LARGEST_DENOMINATOR)
    return near if isclose(near, whole, rel_tol=1e-13, abs_tol=1e-14) else whole


def fractions(weights: Iterable[float]) -> Counts:
    return tuple(map(fraction, weights))


def log(number: Fraction | int, base: str) -> Expr:
    """`base` is "2" or "e"."""
    return _sum_of_logs({Fraction(number): Fraction(1)}, base)


@lru_cache(maxsize=4096)
def entropy(groups: tuple[Counts, ...], base: str) -> Expr:
    """The mean entropy of `groups`, each by its weight: (Σ total·log total - Σ count·log count) / weight."""
    multiples = Counter(map(sum, groups))
    weight = sum(total * times for total, times in multiples.items())
    multiples.subtract(count for counts in groups for count in counts)
    return _sum_of_logs({count: count * times / weight for count, times in multiples.items() if count}, base)


def _sum_of_logs(multiples: Mapping[Any, Any], base: str) -> Expr:
    # Over primes, equal values have equal forms, so terms cancel and a rational value shows as one.
    by_prime: defaultdict[int, Fraction] = defaultdict(Fraction)
    for number, multiple in multiples.items():
        for whole, sign in ((number.numerator, 1), (number.denominator, -1)):
            for prime, power in _factors(whole).items():
                by_prime[prime] += sign * power * multiple
    return Add(*(Rational(multiple) * _log_of_prime(prime, base) for prime, multiple in by_prime.items()))


@lru_cache(maxsize=4096)
def _factors(number: int) -> dict[int, int]:
    return sympy.factorint(number) if number < _LARGEST_FACTORED else {number: 1}


@lru_cache(maxsize=4096)
def _log_of_prime(prime: int, base: str) -> Expr:
    logarithm = sympy.log(prime, evaluate=False)
    return logarithm / sympy.log(2, evaluate=False) if base == "2" else logarithm


def gini(counts: Counts) -> Fraction:
    total = sum(counts)
    return Fraction(1 - sum(count**2 for count in counts) / total**2 if total else 0)


def error_rate(counts: Counts) -> Fraction:
    """Of answering with the commonest class."""
    return Fraction(1 - max(counts) / sum(counts) if any(counts) else 0)


def weighted_mean(values: Iterable[Fraction], weights: Counts) -> Fraction:
    return sum((value * weight for value, weight in zip(values, weights, strict=True)), Fraction()) / sum(
        weights
    )


def is_simple(counts: Iterable[Fraction]) -> bool:
    """Whether these weights are better read as fractions than as decimals."""
    return lcm(*{count.denominator for count in counts}) <= _LARGEST_READABLE_DENOMINATOR


@lru_cache(maxsize=4096, typed=True)
def decimal(value: Value) -> Decimal:
    """To far more digits than are shown, so that a value such as 1/16 rounds as the half that it is."""
    if isinstance(value, Decimal):
        return value
    if isinstance(value, float):
        return Decimal(f"{value:.13g}")  # beyond these digits, a sum of floats is noise
    if isinstance(value, Fraction | int | Rational):
        return _WIDE.divide(Decimal(int(value.numerator)), Decimal(int(value.denominator)))
    return Context(prec=_WORKING_DIGITS - 5, Emin=MIN_EMIN, Emax=MAX_EMAX).create_decimal(
        str(value.evalf(_WORKING_DIGITS))
    )


def rounded(value: Value, digits: int) -> Decimal:
    """Half up, as by hand."""
    return _WIDE.plus(decimal(value).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, _WIDE))


def closed_form(value: Value, base: str) -> str | None:
    """LaTeX for a rational sum of logarithms, or a ratio of two; None for any other value."""
    if isinstance(value, float | Decimal) or sympy.sympify(value).has(sympy.Float):
        return None
    terms = sympy.sympify(value).as_coefficients_dict()
    unit = sympy.log(2) if base == "2" else S.One
    written = []
    for term, coefficient in terms.items():
        logarithm = term if term == 1 else term * unit
        if term != 1 and not isinstance(logarithm, sympy.log):
            return None
        number = 1 if term == 1 else int(logarithm.args[0])
        size = "" if abs(coefficient) == 1 and number > 1 else fraction_latex(abs(coefficient))
        name = "" if number == 1 else rf"\log_2 {number}" if base == "2" else rf"\ln {number}"
        written.append((bool(coefficient < 0), number, size + name))
    text = " ".join(f"{'-' if negative else '+'} {body}" for negative, _, body in sorted(written))
    return text.removeprefix("+ ") or "0"


def fraction_latex(value: Fraction | Rational) -> str:
    top, bottom = value.numerator, value.denominator
    return str(top) if bottom == 1 else rf"{'-' * (top < 0)}\frac{{{abs(top)}}}{{{bottom}}}"


def require_agreement(what: str, derived: Value, recorded: float, scale: float = 1.0) -> None:
    """A derivation that differed from the learner's own score would explain some other tree."""
    if not isclose(decimal(derived), recorded, rel_tol=1e-6, abs_tol=1e-7 * scale):
        raise AssertionError(f"{what}: derived {float(decimal(derived))}, but the learner used {recorded}")


def is_equal(one: Value, other: Value) -> bool:
    """As the learner judges a tie."""
    return isclose(decimal(one), decimal(other), rel_tol=1e-9, abs_tol=1e-30)


def per_bit(base: str) -> float:
    """The learner works in bits."""
    return 1.0 if base == "2" else float(sympy.log(2))
