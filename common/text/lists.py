"""The markers of list items and clauses, and how deep each one stands."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from topicsum.common.text.sentences import Offsets, indent_of

ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_OPENS_CLAUSE = (
    r"""(?=\s+(?:["“(\[]|\p{Lu}(?:\p{Ll}|\p{Lu}{2}|[ O]|$)))"""  # so that "1.5 million" and "2.5 GB" stay whole
)
SECTION_NUMBER = (
    r"(?:(?:Section|SECTION|Article|ARTICLE|Chapter|CHAPTER|§) (?P<number>\d\d?(?:\.\d\d?)*|[IVX]{1,6})(?:[.:]| [-–—])?"
    rf"|(?P<number>\d\d?(?:\.\d\d?)+)\.?){_OPENS_CLAUSE}"
)
COUNTER = (
    r"(?:\((?P<count>\d{1,3}|[a-zA-Z]|[ivx]{2,6}|[IVX]{2,6})\)|(?P<count>\d{1,3}|[a-zA-Z]|[ivx]{2,6}|[IVX]{2,6})[.)])"
)
_MARKER = regex.compile(
    rf"(?:(?P<bullet>[-*+–—](?=\s)|[•‣◦▪●○■□·➢►\uf0b7\uf0a7]|o(?=\t))|(?:{SECTION_NUMBER}|{COUNTER})(?=\s))"
    r"\s*+(?=\S)"
)
AMOUNT = regex.compile(r"[$€£]?\.?\d")
_TEMPERATURE = regex.compile(r"[\d.,]+ ?(?:°|º|deg|[CF]\b)")


class Marker(NamedTuple):
    style: str  # the same for all the items of one list: "(a)", "1.", "1.1", or a bullet
    end: int  # where the item's text starts
    is_first: bool = False  # of its list
    depth: int = 0  # 1 for "3." and 2 for "3.1"; 0 for what does not number a section
    indent: int = 0


def markers_of(text: str, paragraphs: Sequence[Offsets]) -> list[Marker | None]:
    """A number counts as a marker only if the one before or after it opens another paragraph."""
    matches = [_MARKER.match(text, *paragraph) for paragraph in paragraphs]
    readings = [_readings(match) if match and not match["bullet"] else [] for match in matches]
    seen = {reading for own in readings for reading in own}
    markers: list[Marker | None] = []
    reached: dict[str, tuple[int, ...]] = {}
    for place, (match, own) in enumerate(zip(matches, readings, strict=True)):
        if match and match["bullet"]:
            neighbours = (*matches[max(0, place - 1) : place], *matches[place + 1 : place + 2])
            markers.append(
                _bullet(text, match, any(other and other["bullet"] == match["bullet"] for other in neighbours))
            )
            continue
        own = [
            (style, count)
            for style, count in own
            if style in ("(a)", "(i)") or not seen.isdisjoint(_relatives(style, count))
        ]
        if not match or not own:
            markers.append(None)
            continue
        # "(i)" is a letter after "(h)", and otherwise a Roman numeral.
        style, count = next(
            (pair for pair in own if reached.get(pair[0]) == _step(pair[1], -1)), min(own, key=lambda pair: pair[1])
        )
        reached[style] = count
        depth = len(count) if match["number"] or style in ("1.", "I.") else 0
        # Spaces before a clause's number are mostly what is left of a page's layout, so its style gives its level.
        markers.append(Marker(style, match.end(), count[-1] <= 1, depth))
    return markers


class OpenLists:
    """The lists that an item may belong to, outermost first."""

    def __init__(self) -> None:
        self._open: list[Marker] = []

    def close(self) -> None:
        self._open.clear()

    def level_of(self, marker: Marker) -> int:
        def is_outside(other: Marker) -> bool:
            if marker.depth > 1:
                return 0 < other.depth < marker.depth
            return other.indent < marker.indent or (other.style != marker.style and other.indent == marker.indent)

        level = next((level for level, other in enumerate(self._open) if not is_outside(other)), len(self._open))
        self._open[level:] = [marker]
        return level


def is_sign(bullet: str, following: str, is_in_list: bool) -> bool:
    """Whether what looks like a bullet may be a number's sign, as in "- 5 degrees overnight"."""
    return bullet in "-+–—" and bool(AMOUNT.match(following) and (not is_in_list or _TEMPERATURE.match(following)))


def _bullet(text: str, match: regex.Match[str], is_in_list: bool) -> Marker:
    is_kept = is_sign(match["bullet"], text[match.end() : match.end() + 20], is_in_list)
    return Marker(
        match["bullet"], match.start() if is_kept else match.end(), True, indent=indent_of(text, match.start()) // 2
    )


def _readings(match: regex.Match[str]) -> list[tuple[str, tuple[int, ...]]]:
    """The styles that a marker may have, each with its count: "(i)" is the ninth letter or the first numeral."""
    count = match["number"] or match["count"]
    shape = match[0].strip().replace(count, "{}") if match["count"] else "{}"
    if count[0].isdigit():
        numbers = tuple(map(int, count.split(".")))
        return [(shape.format(".".join("1" * len(numbers))), numbers)]
    readings: list[tuple[str, tuple[int, ...]]] = []
    if count.lower() in ROMAN:
        readings.append((shape.format("i" if count.islower() else "I"), (ROMAN.index(count.lower()),)))
    if len(count) == 1:
        readings.append((shape.format("a" if count.islower() else "A"), (ord(count.lower()) - ord("a") + 1,)))
    return readings


def _relatives(style: str, count: tuple[int, ...]) -> list[tuple[str, tuple[int, ...]]]:
    """The counts before and after, and the first sub-clause."""
    return [(style, _step(count, -1)), (style, _step(count, 1)), (f"{style.rstrip('.')}.1", (*count, 1))]


def _step(count: tuple[int, ...], by: int) -> tuple[int, ...]:
    return (*count[:-1], count[-1] + by)
