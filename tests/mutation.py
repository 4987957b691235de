"""Seeded damage to a parser's input."""

import random
import re

ODDITIES = ("", "\n", " ", "-", "|", "null", "[]", "{}", '""', "1e999", "9" * 40, "9" * 5000, "²", "İ", "\u200b", "\0")


def mutants(data, pieces, count, seed=0):
    """Copies of `data` in which a few words are replaced, repeated or given one of `pieces` in front."""
    rng = random.Random(seed)
    for _ in range(count):
        damaged = data
        for _ in range(rng.choice([1, 1, 2, 6])):
            start, end = rng.choice([word.span() for word in re.finditer(rb"[\w.-]+", damaged)])
            word, piece = damaged[start:end], rng.choice(rng.choice([pieces, ODDITIES])).encode()
            damaged = damaged[:start] + rng.choice([piece, piece + word, word * 20]) + damaged[end:]
        yield damaged
