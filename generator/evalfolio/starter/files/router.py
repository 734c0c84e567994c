"""Two ways to route a support ticket. A variant is any function from a case's input to an output."""

import re

KEYWORDS = {
    "security": {"hacked", "password", "phishing", "stolen"},
    "billing": {"card", "charged", "invoice", "paid", "refund", "subscription"},
    "shipping": {"address", "arrived", "courier", "delivery", "order", "parcel", "tracking"},
}


def first_keyword(ticket: str) -> str:
    """The team of the first keyword in the ticket."""
    return next((team for word in _words(ticket) for team, known in KEYWORDS.items() if word in known), "other")


def most_keywords(ticket: str) -> str:
    """The team with the most keywords in the ticket."""
    counts = {team: len(known.intersection(_words(ticket))) for team, known in KEYWORDS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else "other"


def _words(ticket: str) -> list[str]:
    return re.findall(r"[a-z]+", ticket.lower())
