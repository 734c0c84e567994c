"""Scorers that pick the answer out of the output: a number, a choice or a level."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from pydantic import Field, NonNegativeFloat, field_validator

from evalfolio.files.jsonio import as_text
from evalfolio.run_format.models import Result
from evalfolio.runner.scorers.base import (
    PASS,
    Grade,
    Receipt,
    Scorer,
    Unscorable,
    answer_text,
    case_field,
    expected_values,
    quote,
    quote_all,
)
from evalfolio.validation.lists import Texts

_NUMBER = re.compile(
    r"(?:(?<![\w)])(?P<minus>[-−–])[$€£]?)?(?<![\d.])"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<!\w)\.\d+)(?P<exponent>[eE][-+]?\d{1,3}(?!\d))?"
    r"(?:/(?P<divisor>[1-9]\d{0,20})(?![\d/]))?"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_STATED = re.compile(r"(?im)\\boxed\{|^####(?= *[-$\d])|\banswer\b[*\"]*(?: is\b:?| ?[:=])")
_WORKING = re.compile(r" ?[-+*/×÷x] ?\d[-+*/×÷x\d., ()]{0,200}=")
_FLOAT_NOISE = Fraction(1, 10**12)
_LONGEST_NUMBER = 400
_DECORATION = " \t\r\n*_`\"'.()[]{}$:"


def _stated_answer(text: str) -> str | None:
    """What follows the last "Answer:" or the like."""
    ends = [match.end() for match in _STATED.finditer(text)]
    return text[ends[-1] :].lstrip() if ends else None


def _value(match: re.Match[str]) -> Fraction | None:
    if len(match[0]) > _LONGEST_NUMBER:
        return None
    number = Fraction(Decimal(match["digits"].replace(",", "") + (match["exponent"] or "")))
    return (-number if match["minus"] else number) / int(match["divisor"] or 1)


def _find_number(text: str) -> re.Match[str] | None:
    """The number that is stated as the answer, or else the last one."""
    text = _LATEX_FRACTION.sub(r"\1/\2", text).replace("{,}", ",")
    stated = _stated_answer(text) or ""
    if first := _NUMBER.search(stated):
        working = _WORKING.match(stated, first.end())
        return (working and _NUMBER.search(stated, working.end())) or first
    return next(reversed([*_NUMBER.finditer(text)]), None)


class Numeric(Scorer):
    """The output's number is the expected one, within a tolerance."""

    kind = "numeric"
    main_option = "tolerance"

    tolerance: NonNegativeFloat = 0
    relative_tolerance: NonNegativeFloat = 0
    """As a fraction of the expected number. Either tolerance suffices."""

    def score(self, result: Result, receipt: Receipt) -> Grade:
        answers = expected_values(result)
        targets = [self._read_target(answer) for answer in answers]
        match = _find_number(answer_text(result))
        if not match or (number := _value(match)) is None:
            return Grade(0.0, "The output holds no number.")
        if any(self._is_close(number, target) for target in targets):
            return PASS
        return Grade(0.0, f"Expected {quote_all(answers, ' or ')}, read {quote(match[0])} from the output.")

    def _read_target(self, answer: Any) -> Fraction:
        text = as_text(answer)
        match = _find_number(text)
        is_clear = match and (_stated_answer(text) or len(_NUMBER.findall(match.string)) == 1)
        if not match or not is_clear or (target := _value(match)) is None:
            raise Unscorable(f"The expected answer {quote(answer)} is not one number. Write it like 1234.5.")
        return target

    def _is_close(self, number: Fraction, target: Fraction) -> bool:
        if number == target:
            return True
        noise = 0 if number.denominator == target.denominator == 1 else _FLOAT_NOISE
        relative = max(Fraction(str(self.relative_tolerance)), noise)
        return abs(number - target) <= max(Fraction(str(self.tolerance)), relative * abs(target))


def _plain(value: Any) -> str:
    return " ".join(as_text(value).strip(_DECORATION).casefold().split())


def _mentioned(text: str, options: list[str]) -> list[int]:
    """The options that the text names. One inside another, as "good" in "very good", does not count."""
    names = sorted(filter(None, options), key=len, reverse=True)
    if not names:
        return []
    found = re.findall(rf"(?<![\w-])(?<!\d\.)(?:{'|'.join(map(re.escape, names))})(?!\w|\.\d)", _plain(text))
    return [options.index(name) for name in dict.fromkeys(found)]


class MultipleChoice(Scorer):
    """The output picks the expected choice, by its letter or by its text."""

    kind = "multiple_choice"
    main_option = "choices"

    choices: Texts = ()
    """A case's own `choices` take precedence."""

    def score(self, result: Result, receipt: Receipt) -> Grade:
        choices = case_field(result, "choices") or case_field(result, "options") or self.choices
        if isinstance(choices, dict):
            choices = [choices[letter] for letter in sorted(choices)]
        texts = [_plain(choice) for choice in choices] if isinstance(choices, list | tuple) else []
        letters = ascii_uppercase[: len(texts) or 10]
        right = [self._read_target(answer, letters, texts) for answer in expected_values(result)]
        picked = self._read_choices(answer_text(result), letters, texts)
        if len(picked) != 1:
            return Grade(
                0.0,
                f"The output names several choices: {', '.join(picked)}." if picked else "The output names no choice.",
            )
        return PASS if picked[0] in right else Grade(0.0, f"Expected {' or '.join(right)}, chose {picked[0]}.")

    def _read_target(self, answer: Any, letters: str, texts: list[str]) -> str:
        plain = _plain(answer)
        if len(plain) == 1 and plain.upper() in letters:
            return plain.upper()
        if plain in texts[: len(letters)]:
            return letters[texts.index(plain)]
        raise Unscorable(f"The expected answer {quote(answer)} is neither a choice's letter nor its text.")

    def _read_choices(self, text: str, letters: str, texts: list[str]) -> list[str]:
        texts = texts[: len(letters)]
        stated = _stated_answer(text)
        for part in filter(None, (stated and stated.partition("\n")[0], text)):
            plain = _plain(part)
            if len(plain) == 1 and plain.upper() in letters:
                return [plain.upper()]
            if plain in texts:
                return [letters[texts.index(plain)]]
            # "A" and "I" before a word are English, unless that word shows them to be a choice.
            letter = rf"(?<![\w'’°-])(?![AI] (?!(?:is|or|and|because|since)\b)[a-z]|I['’])([{letters}])(?![\w'’-])"
            if hedge := re.match(rf"\W{{0,4}}{letter}\W{{0,3}}(?:or|and|,|/)\W{{0,3}}{letter}", part):
                return list(hedge.groups())
            opening = re.match(rf"\W{{0,4}}{letter}" + (r"[.):\]*\n]" if part is text else ""), part)
            if opening and (part is not text or len(re.findall(rf"(?m)^\W{{0,4}}[{letters}][.):]", part)) < 2):
                return [opening[1]]
            if named := re.findall(letter, part) or [letters[index] for index in _mentioned(part, texts)]:
                return list(dict.fromkeys(named))
        return []


class Ordinal(Scorer):
    """1 for the expected level, falling evenly to 0 for a miss by the whole scale."""

    kind = "ordinal"
    main_option = "levels"

    levels: Texts = Field(min_length=2)
    """Lowest first."""

    @field_validator("levels")
    @classmethod
    def _check_levels(cls, levels: tuple[str, ...]) -> tuple[str, ...]:
        if len({_plain(level) for level in levels}) < len(levels):
            raise ValueError("name each level once")
        return levels

    @cached_property
    def _names(self) -> list[str]:
        return [_plain(level) for level in self.levels]

    def score(self, result: Result, receipt: Receipt) -> Grade:
        answers = expected_values(result)
        if unknown := [answer for answer in answers if _plain(answer) not in self._names]:
            raise Unscorable(f"The expected answer {quote(unknown[0])} is not one of the levels.")
        text = answer_text(result)
        stated = (_stated_answer(text) or text).partition("\n")[0]
        rating = re.sub(r"(?<=\d)(?:/| out of )\d+", "", stated)
        named = _mentioned(rating, self._names) or _mentioned(text, self._names)
        if len(named) != 1:
            return Grade(0.0, "The output names several levels." if named else "The output names no level.")
        distance = min(abs(named[0] - self._names.index(_plain(answer))) for answer in answers)
        reason = f"Expected {quote_all(answers, ' or ')}, got {quote(self.levels[named[0]])}." if distance else ""
        return Grade(1 - distance / (len(self.levels) - 1), reason)
