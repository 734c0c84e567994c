"""Where each page lies, relative to the site's root. A page's downloads lie beside it, under the same name."""

import re
from functools import lru_cache, partial
from urllib.parse import quote

from evalfolio.config import Config
from evalfolio.run_format.names import file_name
from evalfolio.runs.run import Run

HOME = "index.html"

_safe = lru_cache(maxsize=8192)(file_name)
_quoted = lru_cache(maxsize=8192)(partial(quote, safe=""))
_REMOTE = re.compile(r"(?:https://|ssh://git@|git@)(github\.com|gitlab\.com|codeberg\.org)[:/]([\w./-]+?)(?:\.git)?/?")


def suite_file(suite: str, name: str) -> str:
    return f"suites/{_safe(suite)}/{name}"


def compare_page(suite: str) -> str:
    return suite_file(suite, "compare.html")


def trend_page(suite: str) -> str:
    return suite_file(suite, "trend.html")


def report_page(run: Run) -> str:
    return suite_file(run.suite, f"runs/{_safe(run.id)}.html")


def experiment_page(experiment_id: str, suite: str) -> str:
    return suite_file(suite, f"experiments/{_safe(experiment_id)}.html")


def diff_page(a: Run, b: Run) -> str:
    """The page of a pair that the build compares in full. Link to `diff_link`, which exists for every pair."""
    return suite_file(b.suite, f"diffs/{_safe(a.id)}~{_safe(b.id)}.html")


def diff_link(a: Run, b: Run, **view: str) -> str:
    return suite_file(b.suite, "diff.html") + fragment(a=a.id, b=b.id, **view)


def fragment(**view: str) -> str:
    """Opens a page's case table with filters (`cohort`, `outcome`, `change`, `q`) or at one `case`."""
    return "#" + "&".join(f"{name}={_quoted(value)}" for name, value in view.items())


def commit_link(run: Run, config: Config) -> str:
    """Empty unless the configuration or a well-known host says where commits are."""
    if not run.commit or not run.header.git:
        return ""
    if config.commit_url:
        return config.commit_url.replace("{commit}", quote(run.commit, safe=""))
    known = _REMOTE.fullmatch(run.header.git.remote or "")
    return f"https://{known[1]}/{known[2]}/commit/{quote(run.commit, safe='')}" if known else ""
