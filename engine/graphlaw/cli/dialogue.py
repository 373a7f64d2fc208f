"""What the prompt does with each entry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from graphlaw.analysis.coverage import checked
from graphlaw.analysis.queries import Answer, answer, arranged
from graphlaw.cli.entries import is_rule_text
from graphlaw.cli.terminal import show, warn
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.explain.answers import explain
from graphlaw.language.algorithms import algorithms, signature
from graphlaw.language.comments import code_only
from graphlaw.language.program import Relation, Role
from graphlaw.language.shipped import audits
from graphlaw.report.coverage import grounds_lines
from graphlaw.report.explanations import explanation_lines
from graphlaw.report.text import answer_lines, finding_lines, findings_summary, result_lines, table_lines
from graphlaw.tooling.growing_policy import GrowingPolicy

USAGE = (
    ('node(n, "Variable"), edge(n, _, dst, _)', "ask a question: a rule body"),
    ("RELATION, AUDIT or FILE.dl", "show its rows"),
    ('scope_writer("MyOp").', "add a fact, a rule or a directive, as in a file"),
    ("why FACT, why-not FACT", "explain; --depth N and --at PHASE go before the fact"),
    ("check", "report conflicts"),
    ("optimize", "list what the passes would do"),
    ("rules", "show what you have added"),
    ("undo", "take back the last addition"),
    ("reload", "read the graph and the policy again, and keep your additions"),
    ("help RELATION or ALGORITHM", "show its columns and meaning"),
    ("quit", "leave; so does Ctrl-D"),
)
COMMANDS = ("why", "why-not", "check", "optimize", "rules", "undo", "reload", "help", "quit")
PREFIX = re.compile(rf"\A\s*(\?-|[:.](?=(exit|{'|'.join(COMMANDS)})\b))")
"""Other prompts want this before a question or a command. Here it may be left out."""
WHY_OPTION = re.compile(r"\s*--(?:depth[\s=]+(?P<depth>[0-9]{1,9})|at[\s=]+(?P<at>\S+))\s")


class Dialogue:
    def __init__(self, rules: GrowingPolicy, most_rows: int | None = None) -> None:
        self._rules = rules
        self._most_rows = most_rows

    def hold(self, entries: Iterable[str]) -> None:
        """Goes on after a refusal. An interrupt ends only the entry at hand."""
        for entry in (PREFIX.sub("", each) for each in entries):
            if entry.strip() in ("quit", "exit"):
                return
            try:
                show(self._respond(entry))
            except GraphlawError as error:
                warn(*str(error).split("\n"))
            except KeyboardInterrupt:
                warn("interrupted")

    def _respond(self, entry: str) -> Iterable[str]:
        rules = self._rules
        match code_only(entry).split():
            case []:
                return ()
            case ["why" | "why-not" as command, *_]:
                return self._why(entry.partition(command)[2])
            case ["check"]:
                findings = checked(rules.analysis)
                warn(*grounds_lines("what was checked", findings.coverage))
                return [*(line for each in findings for line in finding_lines(each)), findings_summary(findings)]
            case ["optimize"]:
                return self._optimize()
            case ["rules"]:
                return [line for each in rules.entries for line in (f"// {each.path}", *each.text.split("\n"))]
            case ["undo"]:
                return [f"took back {rules.undo().path}"]
            case ["reload"]:
                rules.reload()
                return ["reloaded"]
            case ["help"]:
                return [*table_lines(USAGE), f"audits: {', '.join(audits())}", f"algorithms: {', '.join(algorithms())}"]
            case ["help", name] if algorithm := algorithms().get(name):
                namesake = rules.analysis.policy.scope.relations.get(name)
                return [*(_described(namesake) if namesake else ()), signature(algorithm), f"    {algorithm.doc}"]
            case ["help", name]:
                return _described(self._relation(name, list(algorithms())))
            case [name] if name.isidentifier() and name not in audits():
                return self._rows(self._relation(name, (*COMMANDS, *audits())))
        return self._add(entry) if is_rule_text(entry) else self._shown(answer(rules.analysis, entry))

    def _why(self, text: str) -> Iterable[str]:
        depth = at = None
        while option := WHY_OPTION.match(text):
            depth, at = int(option["depth"]) if option["depth"] else depth, option["at"] or at
            text = text[option.end() :]
        fact = text.strip()
        if not fact:
            raise GraphlawError('give a fact, as in: why input_rw("relu", 0, ReadOnly)')
        unquoted = fact[1:-1] if fact[0] == fact[-1] == "'" else fact
        return explanation_lines(explain(self._rules.timeline, unquoted, depth, at))

    def _optimize(self) -> Iterable[str]:
        timeline = self._rules.timeline
        result = timeline.result
        if timeline.refusal:
            raise GraphlawError(timeline.refusal)
        return result_lines(result, result.unrepaired)

    def _add(self, text: str) -> Iterable[str]:
        try:
            warnings = self._rules.add(text)
        except GraphlawError as error:
            try:
                answers = answer(self._rules.analysis, text)
            except GraphlawError:
                raise GraphlawError(f"{error}\nnothing was added") from None
            warn("note: that is no fact that can be added, so it is taken as a question")
            return self._shown(answers)
        warn(*(line for warning in warnings for line in str(warning).split("\n")))
        return [f"added as {self._rules.entries[-1].path}"]

    def _relation(self, name: str, other_words: Sequence[str]) -> Relation:
        relations = self._rules.analysis.knowing(name).policy.scope.relations
        visible = [each.name for each in relations.values() if each.role is not Role.INTERNAL]
        if name not in visible:
            hint = did_you_mean(name, [*visible, *other_words]) or "; type help for help"
            raise GraphlawError(f"there is no relation '{name}'{hint}")
        return relations[name]

    def _rows(self, relation: Relation) -> Iterable[str]:
        if relation.role in (Role.BUILTIN, Role.CONSTRUCTOR):
            return _described(relation)
        if relation.role is Role.ACTION:
            raise GraphlawError(f"only a phase derives '{relation.name}'; type optimize, or why {relation.name}")
        analysis = self._rules.analysis.knowing(relation.name)
        rows = analysis.naming.rows(analysis.database.table(relation.name), relation.columns)
        return self._shown([Answer(relation.name, tuple(column.name for column in relation.columns), rows)])

    def _shown(self, answers: Sequence[Answer]) -> Iterator[str]:
        return (line for each in arranged(answers, None, self._most_rows) for line in answer_lines(each))


def _described(relation: Relation) -> Iterator[str]:
    columns = ", ".join(f"{column.name}: {column.type.name}" for column in relation.columns)
    yield f"{relation.name}({columns})  [{relation.span.citation}]"
    if relation.deprecated is not None:
        yield f"    deprecated; {relation.deprecated}"
    if relation.doc:
        yield f"    {relation.doc}"
    for type_ in dict.fromkeys(column.type for column in relation.columns if column.type.members):
        yield f"    {type_.name} = {' | '.join(type_.members)}"
