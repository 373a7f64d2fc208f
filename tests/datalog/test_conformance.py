"""The core cases of the datalog-conformance package. Its other cases are in defeasible logic, another language."""

import json
import re

import pytest

from graphlaw.datalog.engines import ENGINES
from graphlaw.errors import GraphlawError
from support.datalog import compiled, database, rows_of

conformance = pytest.importorskip("datalog_conformance", reason="datalog-conformance is not installed")
yaml = pytest.importorskip("yaml", reason="datalog-conformance is not installed")

CORE = ("basic", "errors", "negation", "recursion")
FILES = [path for folder in CORE for path in sorted((conformance.get_tests_dir() / folder).glob("*.yaml"))]
TOO_LARGE = {
    "souffle_example_hmmer": "3 MB of YAML takes too long to load for this suite",
    "souffle_example_lubm": "17 MB of YAML takes too long to load for this suite",
}
SLOW_ON_PYDATALOG = re.compile(r"souffle_example_(po\d|ranpo)|souffle_evaluation_access1")
MESSAGES = {
    "arity_mismatch": "a row of 'Fib' has 3 values",
    "cyclic_negation": "depends on itself through a negation",
    "unbound_variable": "' has no value here",
    "safety_violations": "'_' has no value here",
    "SafetyViolationError": "' has no value here",
}
ATOM = re.compile(r"(\w+)\s*\(([^()]*)\)")
NEGATED = re.compile(r"\bnot (\w+\s*\([^()]*\))")
FIRST_CODE = 1 << 62


class Evaluator:
    """The programs declare nothing, and a column may mix types. So each is a number, with a code for other values."""

    def __init__(self, engine, case):
        self.engine = engine
        self.case = case
        self.values = {}

    def code(self, value):
        return value if type(value) is int else FIRST_CODE + self.values.setdefault(json.dumps(value), len(self.values))

    def evaluate(self, program):
        # In the cases from Nemo, a variable that occurs only in a negated atom is local to it.
        negation = r"!(\1)" if self.case.name.startswith("nemo") else r"!\1"
        rules = "\n".join(NEGATED.sub(negation, rule).rstrip(". ") + "." for rule in program.rules)
        rules = re.sub(r'"([^"]*)"', lambda match: str(self.code(match[1])), rules)
        facts = {name: [list(map(self.code, row)) for row in rows] for name, rows in program.facts.items() if rows}
        widths = {name: len(arguments.split(",")) if arguments else 0 for name, arguments in ATOM.findall(rules)}
        widths |= {name: len(rows[0]) for name, rows in facts.items()}
        lines = [f".decl {name}({', '.join(f'c{i}: number' for i in range(n))})" for name, n in widths.items()]
        try:
            policy = compiled("\n".join([*lines, *(f".input {name}" for name in facts), rules]))
            db = database(policy, self.engine, facts)
        except GraphlawError as error:
            if self.case.expect_error and MESSAGES[self.case.expect_error] in str(error):
                error.code = self.case.expect_error
            raise
        decoded = {FIRST_CODE + i: json.loads(text) for text, i in self.values.items()}
        wanted = widths.keys() & (self.case.expect or {})
        return {name: {tuple(decoded.get(v, v) for v in row) for row in rows_of(db, name)} for name in wanted}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_core_case_conforms(path, engine):
    if path.stem in TOO_LARGE:
        pytest.skip(TOO_LARGE[path.stem])
    if engine == "pydatalog" and SLOW_ON_PYDATALOG.fullmatch(path.stem):
        pytest.skip("thousands of facts take seconds on pyDatalog; the default engine runs this case")
    file = yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for entry in file.get("tests", [file]):
        case = conformance.TestCase.from_dict({"source": file.get("source"), "tags": [], **entry})
        conformance.YamlTestRunner(Evaluator(engine, case)).run_test_case(case)
