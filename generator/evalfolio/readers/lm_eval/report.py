"""What a results file states: figures, groups and settings."""

from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_text
from evalfolio.readers.documents import is_number, pick
from evalfolio.readers.labels import public_settings
from evalfolio.run_format.models import Metric, Reported

NO_FILTER = "none"
CORPUS_METRICS = frozenset({"perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte"})
"""A sample holds a log-likelihood for these, not a score. Lower is better."""

_MODEL_ARGUMENTS = (
    *("pretrained", "model", "revision", "peft", "delta", "gguf_file", "dtype", "quantization"),
    *("load_in_4bit", "load_in_8bit", "max_length", "max_model_len", "max_gen_toks", "enable_thinking"),
)


def metric_name(metric: str, filter_name: str) -> str:
    return metric if filter_name == NO_FILTER else f"{metric},{filter_name}"


class Report:
    def __init__(self, document: dict[str, Any], path: Path) -> None:
        self.path = path
        self.document = document
        self.figures = {name: _read_figures(row) for name, row in document["results"].items()}
        """Per task or group, per metric."""
        if not any(self.figures.values()):
            raise ArtifactError(f"{path}: the harness's results hold no figures. Run it again without --predict_only.")
        self._config = document.get("config") or {}
        arguments = self._config.get("model_args") or {}
        if isinstance(arguments, str):
            arguments = dict(pair.strip().split("=", 1) for pair in arguments.split(",") if "=" in pair)
        self._model_arguments = pick(arguments, *_MODEL_ARGUMENTS)
        named = pick(arguments, "peft", "delta", "pretrained", "model").values()
        self.model: str | None = document.get("model_name") or next(iter(named), None)

    def find_task(self, stem: str) -> str | None:
        """The task of a samples file named after the model's arguments, if they are this evaluation's."""
        arguments = as_text(self._config.get("model_args"))
        return next((task for task in self.figures if _letters(arguments + task) == _letters(stem)), None)

    def list_members(self, name: str) -> list[str]:
        return [member for member in self._part("group_subtasks", name) or () if member != name]

    def list_descendants(self, group: str) -> dict[str, list[str]]:
        """Every task and subgroup under a group, with the subgroups that lead to it."""
        found: dict[str, list[str]] = {}
        waiting: list[tuple[str, list[str]]] = [(member, []) for member in self.list_members(group)]
        for name, parents in waiting:
            if name != group and name not in found:
                found[name] = parents
                waiting.extend((member, [*parents, name]) for member in self.list_members(name))
        return found

    def list_filters(self, task: str) -> list[str]:
        """In the order in which the samples were written."""
        listed = [entry["name"] for entry in self._task_config(task).get("filter_list") or ()]
        return listed or list(dict.fromkeys(name.partition(",")[2] or NO_FILTER for name in self.figures.get(task, ())))

    def list_metrics(self, name: str, tasks: list[str]) -> list[str]:
        """The stated metrics in the order of the first task's own lists, so that key order never picks the primary."""
        listed = self._task_config(tasks[0]).get("metric_list") or () if tasks else ()
        ordered = [
            metric_name(entry["metric"], filter_name) for entry in listed for filter_name in self.list_filters(tasks[0])
        ]
        return [metric for metric in dict.fromkeys([*ordered, *self.figures[name]]) if metric in self.figures[name]]

    def count_cases(self, task: str) -> int | None:
        count: int | None = (self._part("n-samples", task) or {}).get("effective")
        return count

    def is_mean(self, task: str, name: str) -> bool:
        metric = name.partition(",")[0]
        default = "corpus" if metric in CORPUS_METRICS else "mean"
        return (self._metric_config(task, metric).get("aggregation") or default) in ("mean", "nanmean")

    def describe_metric(self, task: str, name: str) -> Metric:
        metric = name.partition(",")[0]
        stated = (self._part("higher_is_better", task) or {}).get(metric)
        if stated is None:
            stated = self._metric_config(task, metric).get("higher_is_better", metric not in CORPUS_METRICS)
        return Metric(direction="lower" if stated is False else "higher")

    def describe_settings(self, name: str, tasks: list[str]) -> dict[str, Any]:
        """A group has the few-shot count and sampling that its tasks agree on."""
        shots = {self._count_shots(task) for task in tasks} - {None}
        sampling = [self._task_config(task).get("generation_kwargs") for task in tasks]
        version = self._part("versions", name)
        settings = {
            "model": self.model,
            "backend": self._config.get("model"),
            "model_args": {key: value for key, value in self._model_arguments.items() if value != self.model},
            "num_fewshot": next(iter(shots)) if len(shots) == 1 else sorted(shots, key=str),
            "generation": sampling[0] if sampling and all(each == sampling[0] for each in sampling) else None,
            "task_version": None if version == "N/A" else version,
            "chat_template": (self.document.get("chat_template_sha") or "")[:12],
            "fewshot_as_multiturn": self.document.get("fewshot_as_multiturn") or None,
            **pick(self.document, "system_instruction"),
            **pick(self._config, "fewshot_seed"),
        }
        return public_settings(settings)

    def _count_shots(self, task: str) -> Any:
        counts = self._part("n-shot", task), self._task_config(task).get("num_fewshot"), self._config.get("num_fewshot")
        return next((count for count in counts if count is not None), None)

    def _part(self, section: str, name: str) -> Any:
        return (self.document.get(section) or {}).get(name)

    def _task_config(self, task: str) -> dict[str, Any]:
        return self._part("configs", task) or {}

    def _metric_config(self, task: str, metric: str) -> dict[str, Any]:
        listed = self._task_config(task).get("metric_list") or ()
        return next((entry for entry in listed if entry.get("metric") == metric), {})


def _letters(text: str) -> str:
    """Releases differ in which signs they replace in a file's name."""
    return "".join(filter(str.isalnum, text))


def _read_figures(row: dict[str, Any]) -> dict[str, Reported]:
    has_filters = any("," in key for key in row) or "alias" in row  # Releases before 0.4 have neither.
    figures = {}
    for key, value in row.items():
        metric, comma, filter_name = key.partition(",")
        if (comma or not has_filters) and not metric.endswith("_stderr") and is_number(value):
            error = row.get(f"{metric}_stderr{comma}{filter_name}")
            name = metric_name(metric, filter_name or NO_FILTER)
            figures[name] = Reported(mean=value, stderr=error if is_number(error) else None)
    return figures
