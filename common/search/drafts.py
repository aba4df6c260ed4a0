"""Guesses a summary's next tokens by finding its last ones in the source."""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 6


class Drafter:
    def __init__(self, source: Sequence[int]) -> None:
        self._source = list(source)
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(source):
            self._places[token].append(place)
        self._cursor = 0  # where copying last took place

    def propose(self, tokens: list[int], count: int) -> list[int]:
        """Exactly `count` tokens: those after the longest match, and of equal matches the next one in the source."""
        if tokens and (places := self._places.get(tokens[-1])):
            self._cursor = 1 + max(
                places, key=lambda place: (self._match(tokens, place), -((place - self._cursor) % len(self._source)))
            )
        draft = self._source[self._cursor : self._cursor + count]
        return draft + [0] * (count - len(draft))

    def _match(self, tokens: list[int], place: int) -> int:
        length, limit = 1, min(_LONGEST_MATCH, len(tokens), place + 1)
        while length < limit and self._source[place - length] == tokens[-1 - length]:
            length += 1
        return length
