"""What other tools, and people's habits, call the keys of a suite."""

from evalfolio.validation.unknown_keys import Vocabulary

_OTHER_WORDS = {
    **dict.fromkeys(("system_prompt", "system_message", "instructions"), "system"),
    **dict.fromkeys(("template", "prompt_template", "user"), "prompt"),
    **dict.fromkeys(("saved", "saved_outputs", "answers", "file"), "outputs"),
    **dict.fromkeys(("rpm", "rate_limit"), "requests_per_minute"),
    **dict.fromkeys(("dataset", "data", "tests", "samples"), "cases"),
    **dict.fromkeys(("models", "providers", "targets"), "variants"),
    **dict.fromkeys(("epochs", "trials"), "repetitions"),
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("repo", "repository", "fixture"), "workspace"),
    **dict.fromkeys(("base", "base_commit"), "commit"),
    **dict.fromkeys(("max_retries",), "retries"),
    **dict.fromkeys(("verifier",), "verify"),
    **dict.fromkeys(("description",), "notes"),
    **dict.fromkeys(("cache_read",), "cached_input"),
    **dict.fromkeys(("criteria",), "rubric"),
}

SUITE_WORDS = Vocabulary(_OTHER_WORDS, more_keys=("cases",))
SECTION_WORDS = Vocabulary(_OTHER_WORDS)
"""For a variant or a scorer that is checked alone."""
