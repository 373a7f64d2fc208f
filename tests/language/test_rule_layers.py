"""The model imports only itself. `verify` and the policies import the model, and never each other."""

import pytest

from graphlaw.language.imports import read_files
from graphlaw.language.shipped import POLICIES, RULES
from graphlaw.language.source import Diagnostics, Source

MAY_IMPORT = {
    "model": {"model"},
    "verify": {"model", "verify"},
    "ge2020": {"model", "ge2020"},
    "ge2026": {"model", "ge2020", "ge2026"},
    "safe": {"model", "ge2020", "safe"},
    "lean": {"model", "ge2020", "safe", "lean"},
    "audits": {"model", *POLICIES, "audits"},
}
FILES = sorted(path.relative_to(RULES).as_posix() for path in RULES.rglob("*.dl"))


def layer(name):
    first = name.partition("/")[0].removesuffix(".dl")
    return first if first in (*MAY_IMPORT, "tests", "deprecated") else "model"


@pytest.mark.parametrize("name", [name for name in FILES if layer(name) in MAY_IMPORT])
def test_a_file_imports_only_the_layers_below_it(name):
    imported = (file.source.name for file in read_files([Source.read(RULES / name)], Diagnostics(), {}).files)
    assert [each for each in imported if layer(each) not in MAY_IMPORT[layer(name)]] == []
