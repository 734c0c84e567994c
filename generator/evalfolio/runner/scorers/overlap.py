"""Scorers of the words that the output shares with an expected answer."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

from evalfolio.files.jsonio import as_text
from evalfolio.run_format.models import Result
from evalfolio.runner.scorers.base import PASS, Grade, Receipt, Scorer, expected_values, output_text

# Chinese, Japanese and Thai are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
# `\w` leaves out the vowel signs of Hebrew, Arabic and Indic scripts, which belong to their words.
_MARKS = "".join(chr(code) for code in range(0x300, 0xE00) if unicodedata.category(chr(code)).startswith("M"))
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation + "’")
_ARTICLES = frozenset(("a", "an", "the"))


def split_words(text: str) -> list[str]:
    text = text.lower()
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(unicodedata.normalize("NFC", text))


class Overlap(Scorer):
    """The harmonic mean of precision and recall, against the expected answer that fits best."""

    def split(self, text: str) -> list[str]:
        return split_words(text)

    def count_shared(self, output: Sequence[str], answer: Sequence[str]) -> int:
        raise NotImplementedError

    def score(self, result: Result, receipt: Receipt) -> Grade:
        text = output_text(result)
        words = self.split(text)
        return max(self._compare(text, words, as_text(answer)) for answer in expected_values(result))

    def _compare(self, text: str, words: list[str], answer: str) -> Grade:
        wanted = self.split(answer)
        if not wanted:
            same = text.strip().lower() == answer.strip().lower()
            return PASS if same else Grade(0.0, "The expected answer has no words, and the output differs from it.")
        shared = self.count_shared(words, wanted)
        if shared == len(words) == len(wanted):
            return PASS
        reason = f"Words shared: {shared:,}, of {len(wanted):,} expected and {len(words):,} in the output."
        return Grade(2 * shared / (len(words) + len(wanted)), reason)


class TokenF1(Overlap):
    """As in SQuAD: words in any order, without case, punctuation and articles."""

    kind = "token_f1"

    def split(self, text: str) -> list[str]:
        return [word for word in split_words(text.translate(_NO_PUNCTUATION)) if word not in _ARTICLES]

    def count_shared(self, output: Sequence[str], answer: Sequence[str]) -> int:
        return (Counter(output) & Counter(answer)).total()


class RougeL(Overlap):
    """The longest sequence of words that both have in the same order, without stemming."""

    kind = "rouge_l"

    def count_shared(self, output: Sequence[str], answer: Sequence[str]) -> int:
        # One row of the usual table is held in the bits of an integer, so long texts stay quick.
        short, long = sorted((output, answer), key=len)
        places: dict[str, int] = {}
        for index, word in enumerate(short):
            places[word] = places.get(word, 0) | 1 << index
        row = full = (1 << len(short)) - 1
        for word in long:
            if matches := row & places.get(word, 0):
                row = ((row + matches) | (row - matches)) & full
        return len(short) - row.bit_count()
