"""Questions to git about the checkout that holds a folder."""

import os
import subprocess
from pathlib import Path

# On a pull request, GITHUB_HEAD_REF names its own branch and GITHUB_REF_NAME does not, so the order matters.
_CI_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH")


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What git prints. None if it fails, as it does outside a repository, or is not installed."""
    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def current_branch(folder: Path) -> str | None:
    """None outside a repository, and on a detached head for which no CI service names a branch."""
    branch = ask_git(folder, "branch", "--show-current")
    if branch is None:
        return None
    return branch or branch_in_ci()


def branch_in_ci() -> str | None:
    """CI services check out a bare commit, and name its branch in the environment."""
    return next(filter(None, map(os.environ.get, _CI_BRANCH_VARIABLES)), None)
