"""A samples file as results: one for each document, whatever the number of filters."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.decoding import peek_text
from evalfolio.files.jsonio import as_text, numbered_lines, parse_json, read_json
from evalfolio.files.large_json import Spool
from evalfolio.readers.base import Candidate
from evalfolio.readers.documents import embedded_json, is_number
from evalfolio.readers.faults import SHAPE_ERRORS, blame_file
from evalfolio.readers.labels import tags_from
from evalfolio.readers.lm_eval.report import NO_FILTER, metric_name
from evalfolio.text import shorten

_NOT_METRICS = frozenset({"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"})


@dataclass(frozen=True, slots=True)
class TaskDocument:
    stored: int
    scores: dict[str, float | None] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Samples:
    documents: dict[str, TaskDocument]
    spool: Spool

    def compute_means(self) -> dict[str, float]:
        """Of each metric that has a number in some sample."""
        scores: dict[str, list[float]] = {}
        for document in self.documents.values():
            for name, score in document.scores.items():
                if score is not None:
                    scores.setdefault(name, []).append(score)
        return {name: sum(found) / len(found) for name, found in scores.items()}

    def to_results(self, metrics: Collection[str]) -> Iterator[dict[str, Any]]:
        for case, document in self.documents.items():
            scores = {name: score for name, score in document.scores.items() if name in metrics}
            reasons = {name: reason for name, reason in document.reasons.items() if name in metrics}
            yield self.spool.get(document.stored) | {"case": case, "scores": scores, "reasons": reasons or None}


def read_samples(path: Path, filters: list[str], spool: Spool) -> Samples:
    documents: dict[str, TaskDocument] = {}
    seen: Counter[str] = Counter()
    for where, line in _read_lines(path):
        try:
            case = str(int(line["doc_id"]))
            if case not in documents:
                documents[case] = TaskDocument(spool.add(_to_result(line)))
            _add_scores(documents[case], line, line.get("filter") or _name_block(seen[case], filters))
        except SHAPE_ERRORS as error:
            raise blame_file(error, f"{where}: not a sample of the harness", "Write the file again.") from error
        seen[case] += 1
    if not documents:
        raise ArtifactError(f"{path}: the samples file is empty. Copy it again, or move it away.")
    return Samples(documents, spool)


def _read_lines(path: Path) -> Iterator[tuple[str, Any]]:
    if peek_text(Candidate(path).head).lstrip().startswith("["):  # Early releases wrote one array.
        yield from ((f"{path}: sample {number}", line) for number, line in enumerate(read_json(path), 1))
        return
    with path.open("rb", buffering=1 << 20) as file:
        for number, line in numbered_lines(file, path):
            where = f"{path}:{number}"
            yield where, parse_json(line, where)


def _name_block(block: int, filters: list[str]) -> str:
    """Old lines do not name their filter: each filter's lines follow the previous one's."""
    if filters:
        return filters[min(block, len(filters) - 1)]
    return f"filter-{block + 1}" if block else NO_FILTER


def _add_scores(document: TaskDocument, line: dict[str, Any], filter_name: str) -> None:
    for metric in line.get("metrics") or [key for key in line if key not in _NOT_METRICS]:
        value = line.get(metric)
        if isinstance(value, int | float):
            name = metric_name(metric, filter_name)
            document.scores[name] = float(value) if is_number(value) else None
            if reason := _explain(line, metric):
                document.reasons[name] = reason


def _explain(line: dict[str, Any], metric: str) -> str | None:
    if metric == "acc_norm" and (choices := _read_choices(line)):
        best = max(choices, key=lambda choice: choice["log_likelihood"] / max(len(choice["choice"]), 1))
        return f"Most likely for its length: {best['choice']}"
    answers, replies = line.get("filtered_resps") or [], line.get("resps") or []
    if len(answers) == 1 and isinstance(answers[0], str) and replies not in ([answers], []):
        return f"Extracted answer: {shorten(answers[0], 200)}"
    return None


def _to_result(line: dict[str, Any]) -> dict[str, Any]:
    doc, target, requests = line.get("doc"), line.get("target"), _read_requests(line)
    result = {
        "input": doc,
        "expected": target,
        "prompt": _prompt(requests[0][0]) if requests else None,
        "tags": tags_from(doc) if isinstance(doc, dict) else None,
    }
    if choices := _read_choices(line):
        index = as_text(target)
        # A number that is also one of the choices may be that choice or an index, so it stays as it is.
        texts = [choice["choice"] for choice in choices]
        if index.isdecimal() and int(index) < len(texts) and index not in texts:
            result["expected"] = texts[int(index)]
        picked = max(choices, key=lambda choice: choice["log_likelihood"])
        return result | {"output": picked["choice"], "metadata": {"choices": choices}}
    replies = (line.get("resps") or line.get("filtered_resps") or [None])[0]
    return result | {"output": replies[0] if isinstance(replies, list) and len(replies) == 1 else replies}


def _read_requests(line: dict[str, Any]) -> list[list[Any]]:
    """Each is a context, then a continuation to weigh or the settings to generate with."""
    arguments = line.get("arguments") or []
    if isinstance(arguments, dict):
        requests = (arguments[key] for key in sorted(arguments, key=lambda key: (len(key), key)))
        return [[request[key] for key in sorted(request)] for request in requests]
    return list(arguments)


def _read_choices(line: dict[str, Any]) -> list[dict[str, Any]]:
    replies = line.get("filtered_resps") or []
    if len(replies) < 2:
        return []
    requests = _read_requests(line)
    if not all(len(request) > 1 and isinstance(request[1], str) for request in requests):
        return []
    # Mutual information weighs each choice a second time, with no context.
    weighed = [
        (request, reply) for request, reply in zip(requests, replies, strict=False) if request[0] or not requests[0][0]
    ]
    # Some tasks vary the context and keep one continuation.
    is_numbered = len({request[1] for request, _ in weighed}) == 1
    return [
        {"choice": f"choice {index + 1}" if is_numbered else request[1].strip(), "log_likelihood": float(reply[0])}
        for index, (request, reply) in enumerate(weighed)
    ]


def _prompt(context: Any) -> Any:
    """For chat APIs it is a list that holds the messages as JSON text."""
    return embedded_json(context[0]) if isinstance(context, list) and len(context) == 1 else context
