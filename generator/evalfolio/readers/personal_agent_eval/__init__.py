"""personal_agent_eval: its `outputs/` tree and its JSON report."""

from collections.abc import Iterator

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import read_json
from evalfolio.readers.base import Candidate, Claim, RawRun, ReadOptions
from evalfolio.readers.documents import peek_object
from evalfolio.readers.personal_agent_eval.report import read_report
from evalfolio.readers.personal_agent_eval.tree import locate_tree, read_tree

_MARKER = r'"(run_profile_id|evaluation_action|average_final_score)"'


def claim(candidate: Candidate, options: ReadOptions) -> Claim | None:
    if tree := locate_tree(candidate.path):
        return Claim([candidate.path, *tree.list_files()])
    keys = peek_object(candidate, _MARKER).keys()
    if {"identity", "output_artifacts"} <= keys and candidate.named:
        raise ArtifactError(
            f"{candidate.path}: a personal_agent_eval run file, whose scores are in other files. "
            "Give the whole outputs folder, or the JSON report."
        )
    is_report = keys & {"case_results", "model_summaries"} or {"evaluation_profile_id", "run_cost_usd"} <= keys
    return Claim([candidate.path]) if is_report else None


def read(claim: Claim, options: ReadOptions) -> Iterator[RawRun | ArtifactError]:
    tree = locate_tree(claim.files[0])
    return read_tree(tree) if tree else read_report(read_json(claim.files[0]))
