"""Runs the steps of a test, up to the first that fails."""

from __future__ import annotations

from functools import cached_property

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.doubts import about_policy, tell
from graphlaw.analysis.facts.stores import Store
from graphlaw.analysis.findings import find, rules_of
from graphlaw.analysis.pipeline import Refusal, choose_passes
from graphlaw.analysis.verify import comparison, rewrite_rules, verifying_policy
from graphlaw.datalog.database import Settings
from graphlaw.errors import GraphlawError
from graphlaw.formats.notation import to_notation
from graphlaw.graph import Graph
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.cache import load_policy
from graphlaw.language.policy import Policy
from graphlaw.language.source import RuleError
from graphlaw.testing import setting
from graphlaw.testing.cases import Case
from graphlaw.testing.coverage import Coverage
from graphlaw.testing.expectations import Expectation
from graphlaw.testing.graph_differences import differences
from graphlaw.testing.outcome import Outcome, Status, Unmet, action_lines, indented
from graphlaw.testing.patterns import must_find
from graphlaw.testing.runs import Run, Watched
from graphlaw.testing.values import check_labels

SETTING = (s.GraphStep, s.StoreStep, s.ParamStep, s.GivenStep)
DEPTH = 3
"""Of the explanation under a failure."""


def run_case(case: Case, engine: str = "numpy", coverage: Coverage | None = None, depth: int = DEPTH) -> Outcome:
    """Raises GraphlawError only if the file's own rules do not compile."""
    policy = load_policy(case.path)
    tell(about_policy(policy))
    trial = Trial(case.test, policy, engine, coverage)
    at: s.Statement = case.test
    try:
        _check_shape(case.test)
        for at in case.test.steps:
            trial.take(at)
    except Unmet as unmet:
        return Outcome(case, Status.FAILED, at.span.line, unmet.report(depth))
    except GraphlawError as error:
        return Outcome(case, Status.BROKEN, at.span.line, tuple(str(error).split("\n")))
    return Outcome(case, Status.PASSED, case.test.span.line)


def _check_shape(test: s.Test) -> None:
    """Every graph, and the test as a whole, must end in a step that can fail."""
    if not test.steps:
        raise RuleError.at(test.name.span, "this test is empty")
    unchecked: s.Step | None = None
    for step in test.steps:
        if isinstance(step, s.GraphStep) and isinstance(unchecked, s.GraphStep | s.RunStep):
            break
        if isinstance(step, s.GraphStep) or (isinstance(step, s.RunStep) and not step.refusals):
            unchecked = step
        else:
            unchecked = (unchecked or step) if isinstance(step, SETTING) else None
    if unchecked:
        raise RuleError.at(unchecked.span, "nothing is expected of this; add 'expect', 'result', 'check' or 'verify'")


class Trial:
    """A test in progress. A new graph, store, param or fact starts it over, from the last graph that was written."""

    def __init__(self, test: s.Test, policy: Policy, engine: str, coverage: Coverage | None) -> None:
        self._policy = policy
        self._engine = engine
        self._coverage = coverage
        self._graph: s.Content = s.Text(test.span._replace(end=test.span.start))
        self._stores: list[Store] = []
        self._params: dict[str, int | str] = {}
        self._given: list[s.GivenStep] = []
        self._run: Run | None = None
        if coverage:
            coverage.include(policy)

    def take(self, step: s.Step) -> None:
        if isinstance(step, SETTING):
            self._run = None
            vars(self).pop("_start", None)
        match step:
            case s.GraphStep():
                self._graph = step.content
            case s.StoreStep():
                self._stores.append(setting.store_of(step.content))
            case s.ParamStep():
                self._params[step.name.text] = setting.param_value(step, self._policy)
            case s.GivenStep():
                self._given.append(step)
            case s.ExpectStep():
                self._expect(step)
            case s.RunStep():
                self._run_passes(step)
            case s.ResultStep():
                self._result(step)
            case s.CheckStep():
                self._check(step)
            case s.VerifyStep():
                self._verify(step)

    @cached_property
    def _start(self) -> Analysis:
        given = self._given_rules(self._policy)
        analysis = Watched(
            setting.graph_of(self._graph),
            setting.with_rules(self._policy, given),
            engine=self._engine,
            kernel_stores=self._stores,
            facts=setting.no_facts(self._policy),
            params=self._params,
        )
        check_labels([rule.body for rule in given], analysis)
        return analysis

    @property
    def _current(self) -> Analysis:
        return self._run.result.analysis if self._run else self._start

    def _given_rules(self, policy: Policy) -> list[p.Rule]:
        return [rule for step in self._given for rule in setting.given_rules(step, policy)]

    def _last_run(self, step: s.Step) -> Run:
        if not self._run:
            raise RuleError.at(step.span, "there is no rewritten graph yet; put a 'run' before this")
        return self._run

    def _expect(self, step: s.ExpectStep) -> None:
        expectation = Expectation(step.body, self._current, self._run)
        if self._coverage:
            self._coverage.observe(expectation.analysis.database, expectation.query.alternatives)
        if step.rows is None:
            expectation.must_hold()
        else:
            expectation.must_have(step.rows)

    def _run_passes(self, step: s.RunStep) -> None:
        for name in step.passes:
            try:
                choose_passes(self._policy, [name.text])
            except GraphlawError as error:
                raise RuleError.at(name.span, str(error)) from None
        run = self._run = Run(self._current, [name.text for name in step.passes] or None)
        if self._coverage:
            for stage in run.stages:
                self._coverage.observe_phase(stage.database)
        if isinstance(run.error, RuleError):
            raise run.error
        if step.refusals and (not run.error or isinstance(run.error, Refusal)):
            findings = run.error.findings if isinstance(run.error, Refusal) else ()
            must_find(step.span, step.refusals, findings, self._policy, run)
        elif run.error and not (step.refusals and all(_is_part(each, str(run.error)) for each in step.refusals)):
            message = "the run fails in another way" if step.refusals else "the run fails"
            raise Unmet(step.span, message, str(run.error).split("\n"))

    def _result(self, step: s.ResultStep) -> None:
        run = self._last_run(step)
        expected = setting.graph_of(step.content) if step.content else run.start.graph
        if lines := differences(expected, run.result.graph, run.start.graph):
            lines += action_lines(run)
            lines += ["Its result:", *indented(to_notation(run.result.graph).splitlines())]
            raise Unmet(step.span, "the run gives another graph", lines)

    def _check(self, step: s.CheckStep) -> None:
        analysis = self._current
        if self._coverage:
            rules = rules_of(analysis.database.program, s.Role.FINDING, in_phase=False)
            self._coverage.observe_rules(analysis.database, rules)
        must_find(step.span, step.findings, analysis.check(), self._policy, analysis)

    def _verify(self, step: s.VerifyStep) -> None:
        before, after = self._versions(step)
        plain = verifying_policy(self._policy.roots[-1].path)
        policy = setting.with_rules(plain, self._given_rules(plain))
        database, naming = comparison(
            before, after, policy, self._engine, Settings(params=self._params), setting.no_facts(plain)
        )
        rules = rewrite_rules(policy.program)
        if self._coverage:
            self._coverage.include(plain)
            self._coverage.observe_rules(database, rules)
        must_find(step.span, step.findings, find(database, naming, rules), policy)

    def _versions(self, step: s.VerifyStep) -> tuple[Graph, Graph]:
        if step.rewrite:
            return self._current.graph, setting.graph_of(step.rewrite)
        return self._last_run(step).start.graph, self._current.graph


def _is_part(pattern: s.Pattern, message: str) -> bool:
    return isinstance(pattern, s.Constant) and str(pattern.value) in message
