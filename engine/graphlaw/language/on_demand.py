"""Gives a question the deprecated names that it mentions."""

from __future__ import annotations

import re

from graphlaw.language.cache import load_roots
from graphlaw.language.comments import code_only
from graphlaw.language.policy import Policy
from graphlaw.language.source import Source


def policy_for(question: str, policy: Policy) -> Policy:
    """The policy itself, unless the question is or calls a name that it lacks and a release had."""
    names = policy.on_demand.intersection(re.findall(r"\w+(?=\s*(?:\(|\Z))", code_only(question)))
    if not names:
        return policy
    # A test mentions names, and adds nothing to a policy.
    mention = f'.test "" {{ check finds {", ".join(sorted(names))}. }}'
    return load_roots([*policy.roots, Source(f"<question {len(policy.roots)}>", mention)])
