"""Setting some of a suite's cases aside."""

from collections.abc import Sequence

from evalfolio.errors import ConfigError
from evalfolio.run_format.names import fingerprint
from evalfolio.text import did_you_mean


def set_aside(wanted: float | list[str], among: Sequence[str], total: int, seed: int, place: str) -> list[str]:
    """The ids that are listed, or a seeded share of `total`, which the order of the cases does not affect."""
    if isinstance(wanted, list):
        known = set(among)
        for case in wanted:
            if case not in known:
                raise ConfigError(f"{place}: there is no case {case!r} to set aside. {did_you_mean(case, among)}")
        return list(dict.fromkeys(wanted))
    size = max(1, round(wanted * total)) if wanted else 0
    return sorted(sorted(among, key=lambda case: fingerprint(seed, case))[:size])
