"""Tells what each paragraph is: a heading, an item, a caption, a footnote or a reference."""

from dataclasses import replace
from itertools import groupby, takewhile

import regex

from topicsum.common.text.blocks import Kind
from topicsum.reading.pdf.page import CAPTION, MARKER, RAISED, SENTENCE_END, Passage, is_same_size

HEADING_SIZE_RATIO = 1.14  # to the body's size, for a heading that is not bold
HEADING_LINES, HEADING_WORDS = 3, 20
CAPITALS_WORDS = 8  # in a heading that only its capitals set off
LABEL_WORDS = 4  # in one that ends like a sentence, such as "2. Governing Law."
NOTE_SIZE_RATIO = 0.95
NOTE_RULE_GAP = 2.0
FOOT_SHARE = 0.25  # of the page's height
INDENT = 0.6
COLUMN_SHIFT = 8  # A margin that moves this far is another column's.
CITATION_SHARE = 0.5  # of the paragraphs in a list of references that have a year, a link or a number in brackets

_NOTE_MARK = regex.compile(rf"(?P<sure>[{RAISED}]+|[*†‡]+)\s*|(?P<plain>\d{{1,3}})[.)]?\s+(?=\S)")
_TO_RAISED = str.maketrans("0123456789", RAISED)
_POWER_BASE = r"(?:(?<![\d,.\p{Sc}])10|\b(?:[kcm]?m|ft|\p{L}))"
_SECTION_NUMBER = regex.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))(?P<subsections>(?:\.\d{1,2})*)\.? ")
_STATEMENT = regex.compile(r"[,;]$|\p{Sc} ?\d|: *[\d,.]+$|,.*,.*,|^[—–\"“]|@")
_ASSERTION = regex.compile(r"\b(?:is|are|was|were|shall|must|will|not|never)\b", regex.IGNORECASE)
_REFERENCES = regex.compile(r"(?:[\dIVX]+\.? )?(?:references|bibliography|works cited|literature cited)", regex.I)
_CITATION = regex.compile(r"\b(?:19|20)\d\d[a-z]?\b|^\[\w+\]|https?:")


def assign_roles(passages: list[Passage], body_size: float) -> None:
    for _, group in groupby(passages, key=lambda passage: passage.column):
        _mark_notes(list(group), body_size)
    for _, group in groupby(passages, key=lambda passage: passage.page.index):
        on_page = list(group)
        _drop_note_marks(on_page)
        slide_title = _slide_title(on_page)
        for passage in on_page:
            if passage.kind is not Kind.PARAGRAPH:
                continue
            if CAPTION.match(passage.text):
                passage.kind = Kind.CAPTION
            elif passage is slide_title or (not passage.page.is_slide and _is_heading(passage, body_size)):
                passage.kind = Kind.HEADING
            elif marker := _item_marker(passage, on_page):
                passage.kind, passage.marker = Kind.ITEM, marker["ordinal"] or "-"
                _cut_start(passage, marker.end())
    _level_headings([passage for passage in passages if passage.kind is Kind.HEADING], passages)
    _mark_references(passages)


def _cut_start(passage: Passage, length: int) -> None:
    passage.lines[0] = replace(passage.lines[0], text=passage.lines[0].text[length:])


def _item_marker(passage: Passage, on_page: list[Passage]) -> regex.Match[str] | None:
    text = passage.lines[0].text
    marker = MARKER.match(text)
    if not marker or marker.end() == len(text):
        return None
    if regex.fullmatch(r"[B-Z]\.|\d+\.\d+", marker["ordinal"] or ""):
        # "J. Smith" and "2.5 million" are no items: a real one has a neighbour that is marked alike.
        alike = regex.compile(r"[A-Z]+\.(?: |$)" if text[0].isalpha() else r"\d+\.(?:\d| |$)")
        has_neighbour = any(other is not passage and alike.match(other.marker or other.text) for other in on_page)
        if not has_neighbour or (text[0].isdigit() and text[marker.end()].islower()):
            return None
    return marker


def _mark_notes(column: list[Passage], body_size: float) -> None:
    """Small type at a column's foot is notes from the first mark, or from the short rule over them."""

    def is_small(passage: Passage) -> bool:
        return passage.kind is Kind.PARAGRAPH and passage.size < NOTE_SIZE_RATIO * body_size

    in_notes = False
    foot = list(takewhile(is_small, reversed(column)))[::-1]
    for passage in foot:
        line, mark = passage.lines[0], _NOTE_MARK.match(passage.lines[0].text)
        is_under_rule = any(
            0 < line.top - rule.top < NOTE_RULE_GAP * line.size
            and abs(rule.left - passage.column.left) < line.size < rule.width < passage.column.width / 2
            for rule in passage.page.rules
        )
        is_at_foot = (
            len(foot) < len(column) and passage is foot[0] and line.top > (1 - FOOT_SHARE) * passage.page.height
        )
        in_notes |= is_under_rule or bool(mark and (mark["sure"] or is_at_foot))
        if in_notes and not CAPTION.match(line.text):
            passage.kind = Kind.NOTE
            if mark and mark.end() < len(line.text):
                passage.marker = mark["sure"] or mark["plain"].translate(_TO_RAISED)
                _cut_start(passage, mark.end())


def _drop_note_marks(on_page: list[Passage]) -> None:
    """A raised number stays if no note on its page has it, or if it may be a power."""
    marks = [passage.marker for passage in on_page if passage.marker and passage.marker[0] in RAISED]
    if marks:
        pattern = regex.compile(rf"(?<=[^\s{RAISED}⁻⁺] ?)(?<!{_POWER_BASE}) ?(?:{'|'.join(marks)})(?![{RAISED}])")
        for passage in on_page:
            for line in passage.lines:
                line.text = line.text if line.text.isascii() else pattern.sub("", line.text)


def _slide_title(on_page: list[Passage]) -> Passage | None:
    if not on_page[0].page.is_slide:
        return None
    first = min(on_page, key=lambda passage: passage.lines[0].top)
    largest = max(on_page, key=lambda passage: passage.size)
    title = first if first.lines[0].is_bold and first.lines[0].top < first.page.height / 5 else largest
    peers = [other for other in on_page if other is not title and is_same_size(other.size, title.size)]
    stands_out = not peers or (title is first and title.lines[0].is_bold)
    is_on_top = title.lines[0].top < title.page.height / 3 or title is first
    return title if stands_out and is_on_top and _is_brief(title) else None


def _is_brief(passage: Passage) -> bool:
    marker = MARKER.match(passage.text)
    return (
        len(passage.lines) <= HEADING_LINES
        and len(passage.text.split()) <= HEADING_WORDS
        and bool(regex.search(r"\p{L}{2}", passage.text))
        and not (marker and marker["bullet"])
    )


def _is_heading(passage: Passage, body_size: float) -> bool:
    text = passage.text
    is_large = passage.size >= HEADING_SIZE_RATIO * body_size
    is_bold = all(line.is_bold for line in passage.lines) and passage.size > body_size / HEADING_SIZE_RATIO
    is_in_capitals = text.isupper() and len(text.split()) <= CAPITALS_WORDS and passage.size >= body_size
    is_in_capitals = is_in_capitals and not MARKER.match(text) and not regex.search(r"\d{3}|:", text)
    if not (is_large or is_bold or is_in_capitals) or not _is_brief(passage) or _STATEMENT.search(text):
        return False
    if not is_large and _ASSERTION.search(text) and not text.endswith("?"):
        return False
    is_numbered_label = bool(_SECTION_NUMBER.match(text)) and is_bold and len(text.split()) <= LABEL_WORDS
    return not SENTENCE_END.search(text) or text.endswith("?") or is_numbered_label


def _level_headings(headings: list[Passage], passages: list[Passage]) -> None:
    """Larger type ranks higher, and within one style a longer section number ranks lower."""

    def style(heading: Passage) -> tuple[int, bool, int]:
        if heading.page.is_slide:
            return 0, False, 0
        number = _SECTION_NUMBER.match(heading.text)
        return -round(heading.size), not heading.text.isupper(), number["subsections"].count(".") if number else 0

    front = takewhile(
        lambda passage: passage.kind is not Kind.PARAGRAPH or len(passage.lines) <= HEADING_LINES, passages
    )
    opening = [passage for passage in front if passage.kind is Kind.HEADING and passage.page is passages[0].page]
    title = max(opening, key=lambda heading: heading.size, default=None)
    if title and not title.page.is_slide:
        unnumbered = [heading for heading in headings if not _SECTION_NUMBER.match(heading.text)]
        peers = [heading for heading in unnumbered if style(heading) == style(title)]
        title = title if peers == [title] or peers[:2] == passages[:2] else None
    sections = [heading for heading in headings if heading is not title]
    above: list[tuple[int, bool, int]] = []
    for heading in sections:
        above = [other for other in above if other < style(heading)] + [style(heading)]
        heading.level = len(above)


def _mark_references(passages: list[Passage]) -> None:
    for at, heading in enumerate(passages):
        if len(heading.lines) == 1 and _REFERENCES.fullmatch(heading.text):
            following = (passages[index] for index in range(at + 1, len(passages)))
            section = list(takewhile(lambda passage: passage.kind not in (Kind.HEADING, Kind.CAPTION), following))
            cited = [index for index, passage in enumerate(section, 1) if _CITATION.search(passage.text)]
            if cited and len(cited) >= CITATION_SHARE * cited[-1]:
                for passage in [heading, *section[: cited[-1]]]:
                    passage.kind, passage.cells = Kind.FURNITURE, []


def level_items(passages: list[Passage]) -> None:
    """An item is nested if it is indented, or has another kind of marker than the items that are open."""
    open_items: list[tuple[str, float, Passage]] = []
    for passage in passages:
        if passage.kind is Kind.ITEM:
            style, indent = _marker_style(passage.marker, open_items), passage.lines[0].left
            for level in reversed(range(len(open_items))):
                other_style, other_indent, other = open_items[level]
                if abs(other.column.left - passage.column.left) > COLUMN_SHIFT * passage.size:
                    other_indent += passage.column.left - other.column.left
                shift = (indent - other_indent) / passage.size
                is_new_list = "-" in (style, other_style) and not other.text.endswith(":")
                is_level = abs(shift) <= INDENT + (style != "-") and (other_style == style or is_new_list)
                if is_level or (shift < -INDENT and level == 0):
                    del open_items[level:]
                    break
            passage.level = len(open_items)
            open_items.append((style, indent, passage))
        elif passage.kind is Kind.HEADING:
            open_items = []
        elif passage.kind is Kind.PARAGRAPH:
            open_items = [item for item in open_items if item[1] + INDENT * passage.size < passage.lines[0].left]


def _marker_style(marker: str, open_items: list[tuple[str, float, Passage]]) -> str:
    """As "(a)" for "(c)". After "(h)", "(i)" is a letter and not a Roman numeral."""
    label = marker.strip("().")
    follows_letter = len(label) == 1 and any(item.marker.strip("().") == chr(ord(label) - 1) for *_, item in open_items)
    if regex.fullmatch(r"[ivx]+|[IVX]+", label) and not follows_letter:
        return marker.replace(label, "i" if label.islower() else "I")
    return regex.sub(r"\d+", "1", regex.sub("[a-z]", "a", regex.sub("[A-Z]", "A", marker)))
