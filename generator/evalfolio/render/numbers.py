"""How numbers are written for people, and rounded for programs. Figures stay exact until they are output."""

import math
from datetime import datetime, time
from typing import TypedDict

from evalfolio.runs.scale import Scale
from evalfolio.runs.summary import Total
from evalfolio.stats.verdict import NOISE_PER_SPAN

UNKNOWN = "–"
RATE = Scale("pass rate", (0, 1), 0.5, is_rate=True)

_DECIMALS = {"score": 5, "usd": 6, "seconds": 4, "count": 5}


class TimeUnit(TypedDict):
    symbol: str
    fromSeconds: float
    seconds: int
    parts: int
    """The unit is `seconds` divided by this."""
    decimals: int | None
    """None for three significant digits."""


TIME_UNITS: list[TimeUnit] = [
    {"symbol": "h", "fromSeconds": 5400, "seconds": 3600, "parts": 1, "decimals": 1},
    {"symbol": "min", "fromSeconds": 180, "seconds": 60, "parts": 1, "decimals": 1},
    {"symbol": "s", "fromSeconds": 0.9995, "seconds": 1, "parts": 1, "decimals": None},
    {"symbol": "ms", "fromSeconds": 0, "seconds": 1, "parts": 1000, "decimals": None},
]
"""The largest first."""


def rounded(value: float | None, unit: str = "score") -> float | None:
    """For JSON and CSV. A tiny value keeps its leading digits, since 0 would say something else."""
    if value is None or not math.isfinite(value):
        return None
    return round(value, _DECIMALS[unit]) or (float(f"{value:.2g}") if abs(value) > NOISE_PER_SPAN else 0.0)


def rounded_per_result(value: float | None, unit: str) -> float | None:
    """One result can cost less than the millionth of a dollar that totals are rounded to."""
    return float(f"{value:.10g}") if value is not None and unit == "usd" else rounded(value, unit)


def rounded_p(p: float | None) -> float | None:
    return None if p is None else float(f"{p:.10g}")


def score(value: float | None, scale: Scale) -> str:
    if value is None or math.isnan(value):
        return UNKNOWN
    return _signed(value, scale, _magnitude(value, scale) + ("%" if scale.is_rate else ""), plus="")


def change(value: float | None, scale: Scale, *, unit: bool = True) -> str:
    """A signed difference; for a rate, in percentage points."""
    if value is None or math.isnan(value):
        return UNKNOWN
    return _signed(value, scale, _magnitude(value, scale) + (" points" if scale.is_rate and unit else ""), plus="+")


def size(value: float, scale: Scale) -> str:
    """A difference without its sign."""
    return _magnitude(value, scale) + (" points" if scale.is_rate else "")


def score_interval(low: float | None, high: float | None, scale: Scale) -> str:
    return UNKNOWN if low is None else f"{score(low, scale)} to {score(high, scale)}"


def change_interval(low: float | None, high: float | None, scale: Scale) -> str:
    return UNKNOWN if low is None else f"{change(low, scale, unit=False)} to {change(high, scale, unit=False)}"


def percent(value: float | None) -> str:
    return score(value, RATE)


def usd(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "unknown"
    decimals = 2 if value == 0 or value >= 1 else min(8, 2 - math.floor(math.log10(abs(value))))
    return f"${value:,.{max(decimals, 2)}f}"


def cost_total(total: Total) -> str:
    return usd(total.value) + (f" ({total.known:,} of {total.of:,} priced)" if total.is_partial else "")


def seconds(value: float | None) -> str:
    if value is None or math.isnan(value):
        return UNKNOWN
    if value == 0:
        return "0 s"
    unit = next(unit for unit in TIME_UNITS if abs(value) >= unit["fromSeconds"])
    amount = value * unit["parts"] / unit["seconds"]
    text = _plain(amount, 3) if unit["decimals"] is None else f"{amount:,.{unit['decimals']}f}"
    return f"{text} {unit['symbol']}"


def roughly(number: int) -> int:
    """To two significant digits, for a count that is only an estimate."""
    return int(float(f"{number:.2g}"))


def whole(value: float | None) -> str:
    return UNKNOWN if value is None or math.isnan(value) else f"{value:,.0f}"


def p_value(p: float | None) -> str:
    if p is None:
        return UNKNOWN
    return "< 1e-300" if p < 1e-300 else f"{p:.1e}" if p < 1e-4 else f"{p:.3g}"


def p_equation(p: float | None) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def moment(at: datetime | None) -> str:
    """Exactly midnight is a date that had no time."""
    return day(at) if at is None or at.time() == time() else f"{at:%Y-%m-%d %H:%M}"


def day(at: datetime | None) -> str:
    return "no date" if at is None else f"{at:%Y-%m-%d}"


def decimals(span: float) -> int:
    """Enough to show a thousandth of a scale this wide."""
    return max(0, 3 - math.floor(math.log10(span * 3)))


def _magnitude(value: float, scale: Scale) -> str:
    value = abs(value)
    if scale.is_rate:
        # 99.96% is not 100%, and a limit just clear of 0 must not read as 0.
        edge = min(value, abs(1 - value))
        return f"{100 * value:.{1 if edge < 1e-9 or edge >= 0.0005 else 2 if edge >= 0.00005 else 3}f}"
    if scale.unit == "usd":
        return usd(value)
    if scale.unit == "seconds":
        return seconds(value)
    if scale.span is None:
        return _plain(value, 3 if scale.unit == "count" else 4)
    places = decimals(scale.span)
    is_lost_by_rounding = _is_real(value, scale) and round(value, places) == 0
    return f"{value:.2g}" if is_lost_by_rounding else f"{value:,.{places}f}"


def _plain(value: float, digits: int) -> str:
    if value == 0 or not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _is_real(value: float, scale: Scale) -> bool:
    """Not just what adding floats in another order leaves behind."""
    return abs(value) > NOISE_PER_SPAN * (scale.span or 1)


def _signed(value: float, scale: Scale, text: str, plus: str) -> str:
    sign = "−" if value < 0 else plus
    return sign + text if sign and _is_real(value, scale) else text
