"""Numbers and labels as text. This is the only place where anything is rounded."""

import math

from fourfold.inference.cells import Estimate, Interval, Test

_LOG_TEN = math.log(10)
_JEFFREYS = (
    (100, "decisive"),
    (30, "very strong"),
    (10, "strong"),
    (3, "substantial"),
    (1, "slight"),
)


def number(value: float, precision: float | None = None) -> str:
    """A number to three digits of ``precision``, such as its interval's width, or of itself."""
    if not math.isfinite(value):
        return str(value)
    if not precision or not math.isfinite(precision):
        if float(value).is_integer() and abs(value) < 1e9:
            return str(int(value))
        precision = abs(value)
    decimals = 2 - math.floor(math.log10(precision))
    if -4 < decimals <= 6 and abs(value) < 1e15:
        return f"{round(value, max(decimals, 0)) + 0.0:.{max(decimals, 0)}f}"
    if value == 0:
        return "0"
    digits = min(max(decimals + math.floor(math.log10(abs(value))), 1), 15)
    return f"{value:.{digits}e}"


def interval(given: Interval) -> str:
    pieces = (f"[{point(p.low, given)}, {point(p.high, given)}]" for p in given.pieces)
    return " and ".join(pieces)


def point(value: float, given: Interval) -> str:
    """A value to three digits of its interval's width. A positive one never rounds to zero."""
    width = given.high - given.low
    return number(value, min(width, 20 * value) if given.low > 0 else width)


def with_interval(estimate: Estimate) -> str:
    return f"{point(estimate.value, estimate.ci)} {interval(estimate.ci)}"


def from_log(log_value: float) -> str:
    """A positive number of any size, from its log, to three digits."""
    if math.isinf(log_value):
        return "0" if log_value < 0 else "inf"
    if -7 < log_value < 11.5:
        return number(float(f"{math.exp(log_value):.3g}"), math.exp(log_value) * 1.0005)
    exponent, fraction = divmod(log_value / _LOG_TEN, 1)
    mantissa = round(10**fraction, 1)
    return f"1.0e{exponent + 1:.0f}" if mantissa == 10 else f"{mantissa:.1f}e{exponent:.0f}"


def probability(value: float) -> str:
    """Three decimals, without ever rounding to a certainty that is not there."""
    if value > 0.9995:
        return "> 0.999"
    return f"{value:.3f}" if value >= 0.001 else "< 0.001"


def p_value(log_p: float) -> str:
    if log_p < -6.9:
        return from_log(log_p)
    # A p just either side of the usual threshold must not print as the threshold itself.
    p = math.exp(log_p)
    return f"{p:.4f}" if p < 0.01 or abs(p - 0.05) < 0.0005 else f"{p:.3f}"


def equals(name: str, text: str) -> str:
    return f"{name} {text}" if text[0] in "<>" else f"{name} = {text}"


def percent(share: float) -> str:
    if 0.001 <= share <= 0.999:
        return f"{100 * share:.1f}%"
    return "under 0.1%" if share < 0.5 else "over 99.9%"


def level(share: float) -> str:
    return f"{100 * share:.10g}%"


def statistic(test: Test) -> str:
    """The statistic with its degrees of freedom, as in t(58) = 2.32, or else the test's name."""
    if test.statistic is None:
        return test.symbol
    dfs = () if test.df is None else test.df if isinstance(test.df, tuple) else (test.df,)
    shown = ", ".join(f"{df:.0f}" if float(df).is_integer() else f"{df:.1f}" for df in dfs)
    exact = isinstance(test.statistic, int) or abs(test.statistic) >= 1e5
    value = number(test.statistic, None if exact else 1.0)
    return f"{test.symbol}({shown}) = {value}" if shown else f"{test.symbol} = {value}"


def verbal_label(log_bf10: float) -> str:
    """Jeffreys's word for a Bayes factor's size."""
    word = next(word for least, word in _JEFFREYS if abs(log_bf10) >= math.log(least))
    return f"{word} evidence for {'H1' if log_bf10 > 0 else 'H0'}"


def plain(text: object) -> str:
    """Text with control characters made visible, so that a label cannot drive a terminal."""
    return "".join(
        c if c.isprintable() else " " if c.isspace() else repr(c)[1:-1] for c in str(text)
    )
