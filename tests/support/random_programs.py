"""Seeded random programs with recursion, negation and aggregates."""

import random

import clingo


class RandomProgram:
    """One stratified program in both notations. A relation may negate or aggregate only those of lower levels."""

    def __init__(self, seed, values, subsuming=False):
        self.random = random.Random(seed)
        self.values = values
        self.arity = {f"r{i}": self.random.choice([0, 1, 1, 2, 2, 2, 3]) for i in range(9)}
        self.level = {name: i // 3 for i, name in enumerate(self.arity)}
        self.ours = [f".decl {r}({', '.join(f'c{i}: number' for i in range(n))})" for r, n in self.arity.items()]
        self.theirs = []
        self.parameter = self.random.choice(values)
        self.ours.append(".param k: number = 77")
        self.theirs.append(f"#const k = {self.parameter}.")
        for name, level in self.level.items():
            for _ in range(self.random.randint(1, 3 * len(values)) if level == 0 else self.random.randint(0, 2)):
                self.add(self.atom(name, []), [])
            for _ in range(self.random.randint(1, 3) if level else 0):
                self.rule(name)
            if subsuming and not level and self.arity[name]:
                self.subsumption(name)

    def subsumption(self, name):
        """clingo gets the facts under another name, and a rule that keeps those which no other row subsumes."""
        weaker = [f"A{i}" for i in range(self.arity[name])]
        compared = self.random.sample(weaker, self.random.randint(1, len(weaker)))
        stronger = [f"B{each}" if each in compared else each for each in weaker]
        tested = compared[: self.random.randint(1, len(compared))]
        signs = ["<", ">", "<=", ">="][: 4 if tested == compared else 2]
        test = ", ".join(f"{each} {self.random.choice(signs)} B{each}" for each in tested)
        left, right = (f"({', '.join(side)})" for side in (weaker, stronger))
        self.ours.append(f"{name}{left} <= {name}{right} :- {test}.")
        self.theirs = [f"every_{line}" if line.startswith(name) else line for line in self.theirs]
        beaten = f"every_{name}{right}, {left} != {right}, {test}"
        self.theirs.append(f"{name}{left} :- every_{name}{left}, #count {{ 1 : {beaten} }} = 0.")

    def add(self, head, body):
        for side, lines in enumerate((self.ours, self.theirs)):
            lines.append(
                f"{head}{' :- ' * bool(body)}{'; '.join(part[side] for part in body)}.".replace(";", ",;"[side])
            )

    def term(self, variables):
        return self.random.choice(variables) if variables and self.random.random() < 0.85 else self.constant()

    def constant(self):
        return str(self.random.choice(self.values)) if self.random.random() < 0.9 else "k"

    def atom(self, name, variables):
        return f"{name}({', '.join(self.term(variables) for _ in range(self.arity[name]))})"

    def relation(self, highest):
        return self.random.choice([name for name, level in self.level.items() if level <= highest])

    def rule(self, name):
        level = self.level[name]
        atoms = [self.atom(self.relation(level), [*"ABCD", "_"]) for _ in range(self.random.randint(1, 3))]
        bound = sorted({letter for atom in atoms for letter in atom if letter.isupper()})
        body = [(atom, atom) for atom in atoms]
        extras = [self.negation, self.comparison, self.arithmetic, self.aggregate, self.no_solution, self.ranking]
        body += [extra(level - 1, bound) for extra in self.random.sample(extras, self.random.randint(0, 2))]
        self.random.shuffle(body)
        self.add(self.atom(name, bound), body)

    def negation(self, level, bound):
        atom = self.atom(self.relation(level), [*bound, "_"])
        return f"!{atom}", f"not {atom}"

    def comparison(self, _, bound):
        text = f"{self.term(bound)} {self.random.choice(['<', '<=', '!=', '=', '>'])} {self.term(bound)}"
        return text, text

    def arithmetic(self, _, bound):
        left, right = self.term(bound), self.term(bound)
        text = f"(({left} % 7) {self.random.choice('+-*/')} ({right} % 7)) % 5"
        bound.append("X")
        return f"X = {text}", f"X = {text.replace('%', chr(92))}"

    def inner(self, level, bound):
        atoms = [self.atom(self.relation(level), [*bound, "L", "M"]) for _ in range(self.random.randint(1, 2))]
        return ", ".join(atoms), [local for local in "LM" if any(local in atom for atom in atoms)]

    def no_solution(self, level, bound):
        atoms, _ = self.inner(level, bound)
        return f"!({atoms})", f"#count {{ 1 : {atoms} }} = 0"

    def aggregate(self, level, bound):
        atoms, local = self.inner(level, bound)
        function = self.random.choice(["count", "sum", "min", "max"]) if local else "count"
        target = "" if function == "count" else local[0]
        bound.append("Y")
        ours = f"Y = ({function} {target} : {{ {atoms} }}) % 11"
        return ours, f"Z = #{function} {{ {', '.join([*local, '0'])} : {atoms} }}; Z != #sup; Z != #inf; Y = Z \\ 11"

    def ranking(self, level, bound):
        """Each solution is compared with a second copy of the body, in which the variables P, Q and R have a 2."""
        name = self.relation(level)
        if not (own := list("PQR"[: self.arity[name]])):
            return self.negation(level, bound)
        atom, other = (f"{name}({', '.join(each + mark for each in own)})" for mark in ("", "2"))
        tuple_ = ", ".join(f"{each}2" for each in own)
        self.random.shuffle(own)
        groups = [own.pop()] if len(own) > 1 and self.random.random() < 0.5 else []
        keys = {each: self.random.choice(["", "-"]) for each in own[: self.random.randint(1, 2)]}
        by = ", ".join(each + " desc" * bool(sign) for each, sign in keys.items())
        rest = f"by {by}{''.join(f' per {each}' for each in groups)} : {atom}"
        mine, its = (f"({', '.join(sign + each + mark for each, sign in keys.items())}, 0)" for mark in ("", "2"))
        peers = ", ".join([other, *(f"{each}2 = {each}" for each in groups)])
        bound += [*own, *groups]
        form = self.random.choice(["rank", "sum", "first", "last"])
        if form in ("first", "last"):
            return f"{form} {rest}", f"{atom}; #count {{ 1 : {peers}, {its} {'<>'[form == 'last']} {mine} }} = 0"
        bound.append("W")
        if form == "rank":
            return f"W = rank {rest}", f"{atom}; V = #count {{ {tuple_} : {peers}, {its} < {mine} }}; W = V + 1"
        return f"W = sum P % 9 {rest}", f"{atom}; W = #sum {{ P2 \\ 9, {tuple_} : {peers}, {its} <= {mine} }}"

    def clingo_rows(self):
        control = clingo.Control(["--warn=none"])
        control.add("base", [], "\n".join(self.theirs))
        control.ground([("base", [])])
        rows = {name: set() for name in self.arity}
        with control.solve(yield_=True) as models:
            for symbol in next(iter(models)).symbols(atoms=True):
                rows.get(symbol.name, set()).add(tuple(argument.number for argument in symbol.arguments))
        return rows
