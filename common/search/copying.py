"""Finds a summary's last tokens in its source, to tell what copying would write next."""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 6


class Copier:
    def __init__(self, source: Sequence[int]) -> None:
        self._source = list(source)
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(source[:-1]):
            self._places[token].append(place)
        self._cursor = 0  # where the last draft began

    def continuations(self, tokens: list[int]) -> set[int]:
        """The tokens that follow the longest matches."""
        return {self._source[place] for place in self._after_matches(tokens)}

    def draft(self, tokens: list[int], count: int) -> list[int]:
        """Exactly `count` tokens: those after the longest match, and of equal matches the next one in the source."""
        if places := self._after_matches(tokens):
            self._cursor = min(places, key=lambda place: (place - 1 - self._cursor) % len(self._source))
        draft = self._source[self._cursor : self._cursor + count]
        return draft + [0] * (count - len(draft))

    def _after_matches(self, tokens: list[int]) -> list[int]:
        if not tokens:
            return [0] if self._source else []
        places = self._places.get(tokens[-1], [])
        for back in range(1, min(_LONGEST_MATCH, len(tokens))):
            longer = [place for place in places if place >= back and self._source[place - back] == tokens[-1 - back]]
            if not longer:
                break
            places = longer
        return [place + 1 for place in places]
