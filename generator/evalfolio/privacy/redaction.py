"""Removes credentials and home-directory names from whatever is built, exported or pushed."""

import os
import re
import string
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind
from xxhash import xxh3_64_hexdigest

from evalfolio.files.jsonio import dump_json, parse_json

if TYPE_CHECKING:
    from pydantic import BaseModel

REDACTED = "[redacted]"
MIN_SECRET_LENGTH = 8
_MARK = REDACTED.encode()

Model = TypeVar("Model", bound="BaseModel")

# The patterns work on serialised JSON and never match a quote or a backslash inside the part that they remove, so
# the JSON stays valid. Each starts with a literal; one pass finds all of those, and patterns are tried only there.
_NOT_IN_WORD = rb"(?:(?<![A-Za-z0-9_]%(literal)s)|(?<=\\[nrt]%(literal)s)|(?<=%%[0-9A-F]{2}%(literal)s))"
_HAS_DIGIT = rb"(?=[\w.~+/=-]{0,80}\d)"
_QUOTE = rb"(?:\\*\"|')?"
_ASSIGNED = rb"(?:%b)" % b"|".join(
    (
        _QUOTE + rb" ?[:=] ?(?:\\*\"|')(?P<quoted>" + _HAS_DIGIT + rb"[\w.~+/=!@#%^&*-]{8,}+)(?=\\*\"|')",
        rb"(?:=|: (?=[\w~+/%-]{16}))(?P<bare>(?=[\w~+/%-]{0,80}\d)[\w~+/%-]{12,}+=*+)(?![(\[]|\.\w)",
    )
)
_IN_QUERY = rb"(?:%b)=(?P<query>[\w.~+/%%-]{8,}+=*)" % b"|".join(
    rb"(?<=[?&]%b)" % name for name in (b"api[_-]key", b"apikey", b"access_token", b"password")
)
_PLAIN_KEYS = ("cache", "sort", "primary", "foreign", "partition", "row", "object", "public", "idempotency", "page")
"""Words after which `_key` and `_token` name no credential."""
_HOME_NAME = rb"(?P<home>[\w.\x80-\xff-]++(?=/)|[\w.-]+)"
_PATH_CHARACTERS = f"{string.ascii_letters}{string.digits}_.@%~+/-".encode()
_ABOVE_HOMES = re.compile(rb"(?:-[A-Za-z]|[ab]|\.\.(?:/\.\.)+)|/{0,2}(?:/[\w.-]+){0,2}|/System/Volumes/Data")


def _key(prefix: bytes, rest: bytes) -> tuple[bytes, bytes]:
    literal = re.escape(prefix)
    return prefix, literal + _NOT_IN_WORD % {b"literal": literal} + rest


def _after(prefix: bytes, rest: bytes) -> tuple[bytes, bytes]:
    return prefix, re.escape(prefix) + rest


def _named(word: bytes) -> tuple[bytes, bytes]:
    """A value that is assigned to a name ending in `word`."""
    plain = b"".join(rb"(?<!%b_%b)" % (name.encode(), re.escape(word.lstrip(b"_"))) for name in _PLAIN_KEYS)
    return _after(word, rb"(?=[\\\"':= ])(?i:%b)(?:%b|%b)" % (plain, _IN_QUERY, _ASSIGNED))


_RULES = (
    _key(b"sk-", rb"(?!learn|image)(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}"),
    _key(b"sk_", rb"(?:live|test)_\w{16,}"),
    _key(b"gsk_", rb"\w{30,}"),
    *(_key(prefix, rb"[A-Za-z0-9]{30,}") for prefix in (b"hf_", b"xai-", b"pplx-", b"r8_", b"npm_")),
    *(_key(b"gh%c_" % kind, rb"[A-Za-z0-9]{30,}") for kind in b"pousr"),
    _key(b"github_pat_", rb"\w{30,}"),
    _key(b"glpat-", rb"[\w-]{20,}"),
    _key(b"xox", rb"[bpa]-[\w-]{20,}"),
    *(_key(prefix, rb"[A-Z0-9]{16}(?![A-Za-z0-9])") for prefix in (b"AKIA", b"ASIA")),
    _key(b"AIza", rb"(?<![+/]AIza)[\w-]{30,}"),  # After + or / it is a stretch of an image.
    _key(b"ya29.", rb"[\w.-]{30,}"),
    _key(b"eyJ", rb"(?<!-eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    _after(b"PRIVATE KEY-----", rb"(?=(?:\\+[nr]| )*+[A-Za-z0-9+/]{20})(?P<secret>(?:\\+[nr]|[A-Za-z0-9+/= ]){40,}+)"),
    _after(b"Bearer ", rb"(?![A-Z_]++(?![\w-]))(?P<secret>(?=[\w.~+/=-]{0,80}[\d_-]|\w{24})[\w.~+/=-]{12,})"),
    _after(b"bearer ", rb"(?P<secret>" + _HAS_DIGIT + rb"[\w.~+/=-]{12,})"),
    _after(b"uthorization", _QUOTE + rb": ?" + _QUOTE + rb"(?:Basic|[Tt]oken) (?P<secret>[\w+/=-]{8,})"),
    _after(b"://", rb"[^\s/:@\"\\]{0,100}:(?!\[redacted|\d+[?#,]|\$?\{|<)(?P<secret>[^\s/\"\\]{1,200})@"),
    *map(_named, (b"_key", b"-key", b"?key", b"&key", b"apikey", b"apiKey", b"-Key", b"_KEY", b"?sig", b"&sig")),
    *map(_named, (b"token", b"Token", b"TOKEN", b"secret", b"Secret", b"SECRET")),
    *map(_named, (b"password", b"Password", b"PASSWORD", b"-Signature")),
    *(_after(home, _HOME_NAME) for home in (b"/home/", b"/Users/")),
    _after(b"\\\\Users\\\\", rb"(?:\\\\)*(?P<secret>[\w.\x80-\xff-]+(?: [\w.\x80-\xff-]+(?=\\\\))?)"),
)
_SECRET_NAME = re.compile(
    r"(?i)((api|access|private|subscription)[_-]?key|secret([_-]?key)?|passw(or)?d|authorization|cookie|credentials?"
    r"|(access|auth|api|hf|bearer|refresh|session|github|hub)[_-]?token)$"
    # A tokenizer has tokens and a table has keys, so under these names only a long unbroken value is a credential.
    rf"|(?P<unsure>(?:^|[_-]){''.join(f'(?<!{name}_)' for name in _PLAIN_KEYS)}(?:token|(?<!^)key|(?<!^)pass)$)"
)
_UNBROKEN = re.compile(r"(?![a-z_.-]+$)[\w.~+/=:-]{16,}", re.ASCII)
_WORD_OR_PATH = re.compile(r"[A-Za-z][a-z]{0,11}|(?:~|\.{1,2}|[A-Za-z]:)[/\\].*|/[^A-Z+]*|\S*/\S*\.[a-z]\w{1,5}")
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')


class Redactor:
    """Counts what it removes in `removed`."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        """`values` are known credentials, removed wherever they stand and whatever they look like."""
        self.values = KnownValues(values)
        self.removed = 0

    def json(self, data: bytes) -> bytes:
        """Redact serialised JSON, or lines of it. Large blocks are far quicker than many small ones."""
        data, found = self.values.remove(data)
        self.removed += found
        kept, done = [], 0
        for rule, start, _ in _prefix_finder().find_matches_as_indexes(data):
            if start >= done and (match := _pattern(rule).match(data, start)):
                if match.lastgroup == "home" and not _can_be_home(data[max(0, start - 300) : start]):
                    continue
                secret_start, secret_end = match.span(match.lastgroup or 0)
                kept.append(data[done:secret_start])
                done = secret_end
        self.removed += len(kept)
        return _MARK.join([*kept, data[done:]])

    def value(self, value: Any) -> Any:
        """Redact any JSON value, also hiding whatever is stored under a name such as `api_key`."""
        return parse_json(self.json(dump_json(self._hide_named(value))), "redacted value")

    def uncounted(self, text: str) -> str:
        """Redact a copy of text that is also redacted, and counted, elsewhere."""
        removed = self.removed
        cleaned: str = self.value(text)
        self.removed = removed
        return cleaned

    def names(self, names: list[str]) -> list[str]:
        """Redact ids or tags, keeping different ones different."""
        cleaned = parse_json(self.json(dump_json(names)), "redacted names")
        if cleaned == names:
            return names
        pairs = zip(names, cleaned, strict=True)
        return [new if new == old else f"{new}~{xxh3_64_hexdigest(dump_json(old))[:8]}" for old, new in pairs]

    def with_safe_metadata(self, result: Mapping[str, Any]) -> Mapping[str, Any]:
        """Names are taken as hints only in the metadata: a case may well be about passwords."""
        return {**result, "metadata": self._hide_named(result["metadata"])} if "metadata" in result else result

    def model(self, model: Model) -> Model:
        """Different ids, suites and variants stay different, and metrics and cohorts are named as in the columns."""
        data = model.model_dump(exclude_unset=True)
        for key in data.keys() & {"id", "suite", "variant", "primary_metric", "category"}:
            if isinstance(data[key], str):
                [data[key]] = self.names([data[key]])
        for key in data.keys() & {"metrics", "reported", "reported_cohorts"}:
            if isinstance(data[key], dict):
                data[key] = dict(zip(self.names(list(data[key])), data[key].values(), strict=True))
        return type(model).model_validate(self.value(data))

    def _hide_named(self, value: Any, name: str = "") -> Any:
        if isinstance(value, Mapping):
            return {key: self._hide_named(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._hide_named(item, name) for item in value]
        if isinstance(value, str) and value not in ("", REDACTED) and _is_credential(name, value):
            self.removed += 1
            return REDACTED
        return value


def _is_credential(name: str, value: str) -> bool:
    named = _secret_name(name)
    return named is not None and (named["unsure"] is None or _UNBROKEN.fullmatch(value) is not None)


_secret_name = lru_cache(maxsize=1024)(_SECRET_NAME.search)


def _can_be_home(before: bytes) -> bool:
    """Whether `/home` after this text is at or near the root of a disk, rather than in a URL or a source tree."""
    lead = before.rstrip(_PATH_CHARACTERS)
    path = before[len(lead) + lead.endswith(b"\\") :]  # The n of an escaped line end is no part of the path.
    return not lead.endswith((b"http:", b"https:")) and _ABOVE_HOMES.fullmatch(path) is not None


@cache
def _prefix_finder() -> BytesAhoCorasick:
    return BytesAhoCorasick([prefix for prefix, _ in _RULES], MatchKind.LeftmostLongest, Implementation.DFA)


@cache
def _pattern(rule: int) -> re.Pattern[bytes]:
    return re.compile(_RULES[rule][1])


class KnownValues:
    """Exact credentials. Ones shorter than `MIN_SECRET_LENGTH` are placeholders such as `EMPTY`, and are left."""

    def __init__(self, values: Iterable[str]) -> None:
        encoded = {dump_json(value)[1:-1] for value in values if len(value) >= MIN_SECRET_LENGTH}
        self.encoded = sorted(encoded, key=lambda value: (-len(value), value))

    def remove(self, data: bytes) -> tuple[bytes, int]:
        """Serialised JSON, or plain text, without the values, and how many there were."""
        found = 0
        for value in self.encoded:
            if value in data:
                cleaned = _without(value, data)
                found += cleaned.count(_MARK) - data.count(_MARK)
                data = cleaned
        return data, found


def _without(value: bytes, data: bytes) -> bytes:
    """JSON stays valid: the value is not taken out of a number, nor out of an escape such as `\\n`."""
    if not data.startswith((b"{", b"[", b'"')):
        return data.replace(value, _MARK)
    pattern = re.compile(re.escape(value) + rb"|(\\u....|\\.)")

    def clean(text: re.Match[bytes]) -> bytes:
        return pattern.sub(lambda match: match[1] or _MARK, text[0]) if value in text[0] else text[0]

    return _STRING.sub(clean, data)


def environment_secrets() -> list[str]:
    """The values of environment variables that are named like credentials, unless they are a mere word or a path."""
    return [
        value
        for name, value in os.environ.items()
        if _is_credential(name, value) and not _WORD_OR_PATH.fullmatch(value)
    ]
