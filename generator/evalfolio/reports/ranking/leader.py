"""The sentence that names the best of several variants, on one suite or across suites."""

from collections.abc import Mapping, Sequence

from evalfolio.render.document import Answer
from evalfolio.render.phrases import name_list
from evalfolio.stats.verdict import Verdict
from evalfolio.text import count


def leader_sentence(
    name: str, score: str, rivals: Mapping[str, Verdict], tied: Sequence[str], *, overall: bool = False
) -> Answer:
    """`rivals` has each other ranked variant's verdict against the leader; the `tied` ones have the leader's score."""
    if ahead := [rival for rival, verdict in rivals.items() if verdict == "better"]:
        loss = f"is worse than {name_list(ahead)} on the cases that both ran"
        return Answer("No clear winner", f": {name} leads with {score}, but {loss}.")
    close = [rival for rival, verdict in rivals.items() if verdict != "worse"]
    if not close:
        everyone = f"all {len(rivals)} other {'variants' if overall else 'ranked variants'}"
        lead = f"{name} is best overall" if overall else f"{name} is best"
        return Answer(
            lead, f" with {score}: better than {name_list(rivals) if len(rivals) == 1 else everyone}.", "good"
        )
    standing = f"{name_list([name, *tied])} share the lead with {score}" if tied else f"{name} leads with {score}"
    if set(rivals.values()) == {"not enough cases"}:
        return Answer("Not enough cases", f" to tell the variants apart; {standing}.")
    beaten = len(rivals) - len(close)
    wins = f"is better than {count(beaten, 'other')}"
    if tied:
        return Answer("No clear winner", f": {standing}; {name} {wins}." if beaten else f": {standing}.")
    level = f"cannot be told apart from {name_list(close)}"
    if beaten:
        return Answer(f"{name} leads", f" with {score}: it {level}, and {wins}.")
    return Answer("No clear winner", f": {standing}, but {level}.")
