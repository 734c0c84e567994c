"""Keeping within a budget while many attempts are in flight."""

import asyncio
from collections.abc import Iterable

from evalfolio.run_format.models import Usage

_ROUNDING_USD = 1e-12


class Wallet:
    """What is left of a command's budget. Its variants share one."""

    def __init__(self, limit_usd: float) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        self.has_refused = False
        """An attempt did not fit, so no further run that costs money starts."""

    @property
    def left_usd(self) -> float:
        return self.limit_usd - self.spent_usd

    @property
    def is_empty(self) -> bool:
        return self.left_usd <= _ROUNDING_USD


class Allowance:
    """Admits one of a variant's attempts only if it, and those in flight, would fit at their average cost so far."""

    def __init__(self, wallet: Wallet) -> None:
        self._wallet = wallet
        self._in_flight = self._finished = self._paid = 0
        self._spent_usd = 0.0
        self._booked = asyncio.Event()

    async def admit(self) -> bool:
        while not self._has_room():
            if not self._in_flight:
                self._wallet.has_refused = True
                return False
            self._booked.clear()
            await self._booked.wait()
        self._in_flight += 1
        return True

    def book(self, spent: Iterable[Usage]) -> None:
        """Note that an admitted attempt has ended, and what it spent."""
        cost = sum(usage.get("cost_usd") or 0 for usage in spent)
        self._wallet.spent_usd += cost
        self._spent_usd += cost
        if cost > 0:
            self._paid += 1
        self._in_flight -= 1
        self._finished += 1
        self._booked.set()

    def _has_room(self) -> bool:
        if self._wallet.is_empty:
            return False
        if self._in_flight > self._finished:  # Start slowly, while little is known of what an attempt costs.
            return False
        average = self._spent_usd / max(self._paid, 1)
        return (self._in_flight + 1) * average <= self._wallet.left_usd + _ROUNDING_USD
