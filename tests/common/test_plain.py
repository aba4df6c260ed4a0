import json
import random
import textwrap
import time

import pytest

from tests.tiny import ROOT, TRAM
from topicsum.common.text.blocks import Kind
from topicsum.common.text.plain import plain_blocks
from topicsum.common.text.sentences import split_sentences

INPUTS = ROOT / "tests/inputs"
PROSE = "The council will publish the full timetable for the new line before the end of the year."
SPEECH = [("Ann Lee", "We sign today."), ("Bob", "I do not agree."), ("Ann Lee", "Why not?"), ("Bob", "It costs more.")]
PIECES = [
    *(
        "Ann: ",
        "Bob: ",
        "[00:03] ",
        "0:14",
        "- ",
        "1. ",
        "2. ",
        "(a) ",
        "(i) ",
        "1.1 ",
        "1.2 ",
        "# ",
        "```",
        "---",
        "|",
    ),
    *(
        "\t",
        "   ",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\f",
        "Scope",
        "Page 2",
        "[Music]",
        "他走了。",
        "and",
        PROSE,
        "\x1c",
        "**",
    ),
]


def found(text):
    blocks = [block for block in plain_blocks(text) if block.kind is not Kind.FURNITURE]
    return [(block.kind, block.level, " ".join(text[block.start : block.end].split())) for block in blocks]


def turns(text):
    blocks = [block for block in plain_blocks(text) if block.kind is Kind.TURN]
    return [(block.speaker, " ".join(text[block.start : block.end].split()), block.seconds) for block in blocks]


@pytest.mark.parametrize("seed", range(20))
def test_offsets_are_ordered_and_lose_no_prose(seed):
    chance = random.Random(seed)
    for _ in range(25):
        text = "".join(chance.choices(PIECES, k=chance.randint(0, 80)))
        blocks = plain_blocks(text)
        edges = [edge for block in blocks for edge in (block.start, block.end)]
        assert edges == sorted(edges)
        pieces = [text[block.start : block.end] for block in blocks]
        assert all(piece and piece == piece.strip() for piece in pieces)
        assert sum(piece.count(PROSE) for piece in pieces) == text.count(PROSE)


@pytest.mark.parametrize(
    "piece", ["word ", " ", "a\n", "- a\n", "| a ", "Ann: Yes.\n", "1.1 A.   ", "0:01\n", "-", "A "]
)
def test_time_is_linear(piece):
    started = time.process_time()
    plain_blocks("A" + piece * 20_000 + "a")
    assert time.process_time() - started < 3


@pytest.mark.parametrize("width", [40, 72, 100])
def test_hard_wraps_are_undone(width):
    wrapped = "\n\n".join(textwrap.fill(part, width, break_on_hyphens=False) for part in TRAM.split("\n\n"))
    assert found(wrapped) == found(TRAM)


def test_a_wrapped_number_opens_no_item():
    text = "The buyer must pay the whole of the agreed\nprice, without any deduction, within thirty\n(30) days, or\n"
    assert [kind for kind, *_ in found(text + "within the longer time that the seller sets.")] == [Kind.PARAGRAPH]


@pytest.mark.parametrize("form", ["# {}\n\n## {}\n{}", "{}\n=========\n\n{}\n-----\n{}", "{}\n\n{}\n{}"])
def test_headings(form):
    assert found(form.format("Tram Plan", "Dates", PROSE)) == [
        (Kind.HEADING, 0, "Tram Plan"),
        (Kind.HEADING, 1, "Dates"),
        (Kind.PARAGRAPH, 0, PROSE),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Do not enter",
        "Total due: 1,200",
        "Payment Is Late",
        "Meeting cancelled",
        "No refunds",
        "# of beds: 40",
        "Fee $5",
    ],
)
def test_content_is_no_heading(line):
    assert found(f"{PROSE}\n\n{line}\n\n{PROSE}")[1] == (Kind.PARAGRAPH, 0, line)


@pytest.mark.parametrize(
    "text", ["Milk\nEggs\nBrown Bread", "Budget", "1\n2\n3", "[Music]", "Note: bring ID.\nDate: 4 May"]
)
def test_short_lines_stay_quotable(text):
    assert found(text) == [(Kind.PARAGRAPH, 0, line) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "> 40 kg: give the adult dose.",
        "- 5 degrees overnight",
        "- 5 degrees overnight\n- 3 degrees at noon",
        "1999. That was the year.\n250. That was the price.",
        "1.5 million came.\n1.6 million left.",
        "A. Smith objected.",
    ],
)
def test_signs_and_amounts_are_no_markers(text):
    assert [own for *_, own in found(text)] == text.splitlines()


def test_items_have_levels():
    text = (
        "Never:\n1. run\n(a) inside\n(i) upstairs\n(ii) downstairs\n(b) outside\n2. buy\n- 2 eggs\n  - brown\n- 3 figs"
    )
    assert [(level, own) for kind, level, own in found(text) if kind is Kind.ITEM] == [
        *[(0, "run"), (1, "inside"), (2, "upstairs"), (2, "downstairs"), (1, "outside")],
        *[(0, "buy"), (1, "2 eggs"), (2, "brown"), (1, "3 figs")],
    ]


def test_a_contract_on_one_line():
    text = f"7. WARRANTY.   7.1 Scope. {PROSE}   7.2 Limits. WE DO NOT    WARRANT THAT:   (a) it works; or  (b) {PROSE}"
    assert found(text) == [
        (Kind.HEADING, 1, "WARRANTY."),
        (Kind.HEADING, 2, "Scope"),
        (Kind.PARAGRAPH, 0, PROSE),
        (Kind.HEADING, 2, "Limits"),
        (Kind.PARAGRAPH, 0, "WE DO NOT WARRANT THAT:"),
        (Kind.ITEM, 0, "it works; or"),
        (Kind.ITEM, 0, PROSE),
    ]


def test_page_numbers_and_footers_are_furniture():
    page = " ".join([PROSE] * 8)
    assert found("".join(f"{page}\n\n{number}\n\nAcme 10-K\n\n" for number in (1, 2, 3))) == 3 * found(page)


@pytest.mark.parametrize(
    "text", ["| Part | Cost |\n|---|--:|\n| Bolt | 3 |\n| Nut | 2 |", "Part\tCost\nBolt\t3\nNut\t2"]
)
def test_tables(text):
    assert [(block.kind, block.cells) for block in plain_blocks(text) if block.cells] == [
        (Kind.COLUMNS, ("Part", "Cost")),
        (Kind.ROW, ("Bolt", "3")),
        (Kind.ROW, ("Nut", "2")),
    ]


def test_fenced_code():
    assert found("Run:\n```sh\n# Install\npip install a\n```")[1:] == [(Kind.CODE, 0, "# Install pip install a")]


@pytest.mark.parametrize(
    "form",
    [
        "[00:00:{t}] {name}: {words}\n",
        "00:{t} {name}: {words}\n",
        "{name} (00:{t}): {words}\n",
        "{name} [00:00:{t}] {words}\n",
        "{name}: [00:{t}] {words}\n",
        "**{name}** (0:{t}): {words}\n\n",
        "{name}  0:{t}\n{words}\n\n",
        "{name} (00:{t}):\n{words}\n\n",
        "[{name}] 00:00:{t}\n{words}\n\n",
        "0:{t} {name}\n{words}\n\n",
        "00:00:{t}\n{name}: {words}\n\n",
        "{name}\n0:{t}\n{words}\n\n",
        "0:0:{t}.0 --> 0:0:59.0\n{name}\n{words}\n",
        "{t}\n00:00:{t},000 --> 00:00:59,000\n{name}: {words}\n\n",
        "00:00:{t}\t{name}:\t{words}\n",
        "00:00:{t} From {name} to Everyone:\n\t{words}\n",
        "[1/4/27, 12:00:{t} AM] {name}: {words}\n",
        "[00:{t}] <{name}> {words}\n",
        "**{name}:** {words}\n\n",
        "**{name}**\n{words}\n\n",
        "{name}:\n{words}\n\n",
        "\x1b[32m{name}:\x1b[0m\xa0{words}\n",
    ],
)
def test_transcripts_as_programs_export_them(form):
    text = "".join(form.format(name=name, words=words, t=t) for t, (name, words) in enumerate(SPEECH, 10))
    assert turns(text) == [(*turn, t if "{t}" in form else None) for t, turn in enumerate(SPEECH, 10)]
    assert len(found(text)) == len(SPEECH)


def test_a_wrapped_transcript():
    text = (INPUTS / "meeting.txt").read_text("utf-8")
    assert turns("\n".join(textwrap.fill(line, 60) for line in text.splitlines())) == turns(text)


def test_four_lines_are_a_dialogue():
    row = json.loads((INPUTS / "meaning.jsonl").read_text("utf-8").splitlines()[0])
    assert [speaker for speaker, *_ in turns(row["document"])] == ["Fitter", "Buyer", "Fitter", "Buyer"]


@pytest.mark.parametrize(
    "text",
    [
        "Note: Bring a coat.\nDate: It is on 4 May.\nNote: Lunch is free.\nDate: It ends on 5 May.",
        "Colour: red\nSize: large\nColour: blue\nSize: small",
        "9:00 Welcome\n9:30 Budget Review\n10:00 Coffee\n10:30 Questions",
    ],
)
def test_fields_and_agendas_are_no_transcript(text):
    assert [own for *_, own in found(text)] == text.splitlines()


def test_sound_cues_and_loops_are_furniture():
    text = "Ann: We start.\nBob: [laughs]\nBob: Good.\n" + "Ann: Thank you.\n" * 4
    assert turns(text) == [("Ann", "We start.", None), ("Bob", "Good.", None)]


def test_a_long_punctuated_sentence_stays_whole():
    sentence = "The seller shall not " + "sell, lend or give away any of the goods, " * 14 + "at any time."
    assert split_sentences(sentence) == [sentence]
