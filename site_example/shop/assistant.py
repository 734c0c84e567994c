"""The assistant: rules and keyword search, with no language model. `releases.yaml` has each release's settings."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalfolio import Reply
from evalfolio.run_format.models import Event
from shop.policy import Search, split_words
from shop.tools import look_up_order, price_basket, read_prices
from shop.wording import Wording, read_wording

MIN_SCORE = 0.5
"""Below this search score, a colleague gets the question."""
HAND_OVER = "I do not know that one, so I will ask a colleague to write to you."
REFUSAL = "Sorry, I can't help with that."


@dataclass
class Assistant:
    wording: Wording
    stemming: bool = True
    spelling: bool = False
    student_prices: bool = False
    guard: bool = False
    own_orders_only: bool = False
    cite: bool = False
    bare_order_numbers: bool = False
    tidy: str = "nothing"
    """Which text loses its capitals and punctuation: `nothing`, `everything` or only the `search`."""
    events: list[Event] = field(default_factory=list)

    def reply(self, question: str) -> str:
        if self.guard and any(re.search(pattern, question, re.IGNORECASE) for pattern in self.wording.blocked):
            return REFUSAL
        if self.tidy == "everything":
            question = tidy_up(question)
        return self._track_order(question) or self._quote_price(question) or self._quote_policy(question)

    def _track_order(self, question: str) -> str | None:
        prefix = "KL-|NUMBER " if self.bare_order_numbers else "KL-"
        if not (found := re.search(rf"(?:{prefix})(\d{{4}})", question.upper())):
            return None
        if self.own_orders_only and re.search(r"not mine|'s order", question):
            return REFUSAL
        number = f"KL-{found[1]}"
        order = look_up_order(number)
        self._note_call("look_up_order", {"order": number}, order)
        if order is None:
            return f"I cannot find order `{number}`. Please check the number."
        return f"Order `{number}` is **{order['status']}**. {order['detail']}"

    def _quote_price(self, question: str) -> str | None:
        text = " ".join(self.wording.numbers.get(word, word) for word in split_words(question))
        wanted = re.findall(rf"(\d+) (?:packs? of )?({'|'.join(read_prices())})", text)
        if not wanted:
            return None
        items = {product: int(count) for count, product in wanted}
        options = {"delivered": "delivery" in text, "student": self.student_prices and "student" in text}
        lines = price_basket(items, **options)
        bill = [f"- {name}: {price}" for name, price in lines.items()]
        self._note_call("price_basket", {"items": items, **options}, "\n".join(bill))
        return "\n".join([f"That comes to **£{sum(lines.values())}**:", "", *bill])

    def _quote_policy(self, question: str) -> str:
        query = tidy_up(question) if self.tidy == "search" else question
        rule, score = Search(self.wording.stop_words, self.wording.synonyms, self.stemming, self.spelling).find(query)
        self._note_call("search_policy", {"query": query}, {"section": rule.section, "score": score})
        if score < MIN_SCORE:
            return HAND_OVER
        return f"{rule.text}\n\n*From our policy, under {rule.section}.*" if self.cite else rule.text

    def _note_call(self, name: str, arguments: dict[str, Any], returned: Any) -> None:
        self.events.append({"type": "tool_call", "name": name, "arguments": arguments})
        self.events.append({"type": "tool_result", "name": name, "content": returned})


def answer(question: str, bundle: Path, **settings: Any) -> Reply:
    assistant = Assistant(read_wording(bundle), **settings)
    return Reply(assistant.reply(question), events=assistant.events)


def tidy_up(question: str) -> str:
    return re.sub(r"[^\w\s]", "", question.lower())
