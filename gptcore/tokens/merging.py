"""Byte-pair encoding, on characters: join the commonest pair of neighbours, again and again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

Pair = tuple[int, int]
Word = tuple[int, ...]
# As in GPT-2, a piece never crosses from one word into the next, and a word keeps its space.
WORDS = re.compile(r" ?\w{1,24}| ?[^\w\s]{1,24}|\s")


def joined(word: Word, pair: Pair, new: int) -> Word:
    result: list[int] = []
    for token in word:
        if result and (result[-1], token) == pair:
            result[-1] = new
        else:
            result.append(token)
    return tuple(result)


def merges(counted: Mapping[Word, int], first_id: int) -> Iterator[tuple[Pair, int]]:
    """Each merge with how often its pair stood in the text, until no pair stands twice."""
    words, uses = list(counted), list(counted.values())
    pairs, places = Counter[Pair](), defaultdict[Pair, set[int]](set)

    def tally(index: int, sign: int) -> None:
        for pair in pairwise(words[index]):
            pairs[pair] += sign * uses[index]
            places[pair].add(index)

    for index in range(len(words)):
        tally(index, 1)
    while pairs and pairs[best := max(pairs, key=pairs.__getitem__)] > 1:
        yield best, pairs[best]
        for index in sorted(places[best]):
            tally(index, -1)
            words[index] = joined(words[index], best, first_id)
            tally(index, 1)
        first_id += 1


def merged(word: Word, ids: Mapping[Pair, int]) -> Word:
    """Apply the merges in the order that they were learned, which is the order of their ids."""
    while known := [pair for pair in pairwise(word) if pair in ids]:
        earliest = min(known, key=ids.__getitem__)
        word = joined(word, earliest, ids[earliest])
    return word
