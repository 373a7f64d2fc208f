"""Damaged copies of a file."""

import random

from graphlaw.errors import GraphlawError
from graphlaw.formats import loads


def mutants(data, count, seed=0):
    """Copies with a few bytes changed, dropped or repeated."""
    chance = random.Random(seed)
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(mutant))
            byte = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
            mutant[at : at + 1] = chance.choice([[byte], [byte], [byte], [], [mutant[at]] * 2])
        yield bytes(mutant)


def outcomes(files):
    """Which of "loaded" and "refused" happen. Any other exception escapes."""
    seen = set()
    for data in files:
        try:
            loads(data)
            seen.add("loaded")
        except GraphlawError:
            seen.add("refused")
    return seen
