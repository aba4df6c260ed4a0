"""The page and the Markdown."""

import re
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from tests.tiny import TRAM
from tests.topicsum.browser import (
    DESKTOP,
    PHONE,
    QUOTES,
    SCRIPT,
    check_every_passage_comes_into_view,
    chromium,
    quoting,
    span_of,
)
from topicsum.report.page import render_page
from topicsum.summary import Frame, PageDetails, Sentence, SideUse, Still, Summary, Topic

PIXELS = np.zeros((8, 8, 3), np.uint8)
LONG = "\n\n".join(f"Fact {number} is stated here." for number in range(400))
FACTS = [f"Fact {number} is stated here." for number in (399, 0, 200, 350, 7, 120, 398, 60, 300, 1, 250, 30)]
CHECKED = Summary(
    "A. B.",
    [Sentence("A.", [span_of(QUOTES[0])]), Sentence("B.", [], supported=False, support=0.1, reason='it drops "may"')],
    [TRAM],
    sides=[SideUse("one", True), SideUse("two", False)],
    details=PageDetails(is_check=True),
)
UNANSWERED = Summary(
    "The sources do not answer this.",
    [],
    [TRAM],
    answered=False,
    nearest=[span_of(QUOTES[0])],
    sides=[SideUse("Who won?", False)],
    details=PageDetails(side=["Who won?"]),
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture
def page(browser):
    with browser.new_context(has_touch=True) as context:
        yield context.new_page()


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


@pytest.mark.parametrize(("size", "how"), [(DESKTOP, "click"), (DESKTOP, "key"), (PHONE, "tap"), (PHONE, "key")])
def test_the_cited_passage_is_in_view(page, size, how):
    page.set_viewport_size(size)
    page.set_content(quoting(FACTS, LONG).to_html(whole_text=True))
    check_every_passage_comes_into_view(page, FACTS, how)
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_page_is_self_contained_and_text_stays_text(page, tmp_path):
    details = PageDetails(side=[SCRIPT], attention=lambda text: [(text, [1.0])])
    summary = quoting([SCRIPT], f"{SCRIPT} {SCRIPT}", "<img src=x>.txt", sides=[SideUse(SCRIPT, True)], details=details)
    (tmp_path / "a.html").write_text(replace(summary, topics=[Topic(SCRIPT, 1)]).to_html(), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "a.html").as_uri())
    assert texts(page, "q, .words, mark.active, .cite") == [SCRIPT, SCRIPT, "<img src=x>.txt", SCRIPT]
    assert (page.locator("script").count(), page.locator("img").count(), requests) == (1, 0, [page.url])


def test_in_a_notebook(page):
    page.set_content(quoting()._repr_html_())
    report = page.frame_locator("iframe")
    report.locator(".words").last.click()
    assert report.locator("mark.active").inner_text() == QUOTES[1]


def test_each_outcome_is_told(page):
    sides = [SideUse("rents/prices", True), SideUse("/home/ann/cat.png", False)]
    steered = quoting(sides=sides, details=PageDetails(side=["rents/prices"], images=[PIXELS]))
    page.set_content(render_page([steered, UNANSWERED, quoting(details=PageDetails(is_whole=True))]))
    assert texts(page, ".sides li") == ["rents/prices used", "cat.png not used", "Who won? not answered"]
    assert texts(page, "h2") == ["Summary", "Not answered", "Summary"]
    assert texts(page, ".nearest .words") == QUOTES[:1] and page.locator(".sides img").count() == 1
    assert texts(page, ".notice") == [
        "The sources do not answer this. These passages come closest, but are not an answer.",
        "The text is short, so it comes back whole.",
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_verdicts_are_shown_with_enough_contrast(page, scheme):
    def luminance(colour):
        parts = np.array(re.findall(r"\d+", colour), float) / 255
        return np.where(parts < 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    page.emulate_media(color_scheme=scheme)
    page.set_content(CHECKED.to_html())
    assert texts(page, ".verdict") == ["Supported", 'Not supported: it drops "may"']
    colours = "all => all.map(own => getComputedStyle(own)).map(style => [style.color, style.backgroundColor])"
    for pair in page.locator(".badge, .number, mark").evaluate_all(colours):
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_pictures_are_shown_and_the_models_words_are_not(page):
    cover, other, still = Frame(0, 65.0, 0.7, "/home/ann/a.mp4"), Frame(9, 2.0, 0.3), Still(0, "/home/ann/cat.png")
    details = PageDetails(thumbnails=[PIXELS] * 2, pictures={cover: PIXELS, still: PIXELS})
    summary = quoting(frames=[cover, other], cover=cover, topics=[Topic("air", 1, ["storm"])], details=details)
    page.set_content(replace(summary, sentences=[replace(summary.sentences[0], picture=still)]).to_html())
    assert texts(page, "figcaption") == ["cat.png", "Cover, 1:05", "0:02"]
    assert "%" not in page.inner_text("body") and not re.search("storm|/home/ann", page.content())


def test_a_saved_page_holds_names_and_surroundings_only():
    spans = [span_of(FACTS[2], LONG, number, name=f"/home/ann/{number}/a.txt", page=3) for number in (0, 1)]
    summary = Summary(FACTS[2], [Sentence(FACTS[2], spans)], [LONG, LONG, "A private note."])
    page, whole = summary.to_html(), summary.to_html(whole_text=True)
    assert re.findall(r'class="cite".*>(.*)<', page) == ["a.txt, page 3", "a.txt (2), page 3"]
    assert "Fact 195 " in page and "Fact 150 " not in page and "private" not in page
    assert "Fact 150 " in whole and "A private note." in whole and "/home/ann" not in page + whole


def test_markdown_keeps_paragraphs_and_code_and_numbers_each_source_once():
    text, code = "One.\nTwo.\nRun:\n  a ``` b", "Run:\n  a ``` b"
    one, two = span_of("One.", text, name="/home/ann/a_b.vtt", seconds=65), span_of(code, text)
    sentences = [Sentence("First.", [one]), Sentence("Next.", [one]), Sentence("Last.", [one]), Sentence(code, [two])]
    assert Summary(f"First. Next.\n\nLast.\n{code}", sentences, [text]).to_markdown() == (
        f"First.[^1] Next.[^1]\n\nLast.[^1]\n\n````\n{code}\n````\n\n[^2]\n\n"
        "[^1]: a\\_b.vtt, 1:05: “One.”\n[^2]: a\\_b.vtt: “Run: a \\`\\`\\` b”\n"
    )


def test_markdown_tells_verdicts_and_refusals():
    assert 'A.[^1] **(Supported)** B. **(Not supported: it drops "may")**' in CHECKED.to_markdown()
    assert UNANSWERED.to_markdown() == (
        f"**Who won?**\n\nThe sources do not answer this.\n\nThe closest passages:[^1]\n\n[^1]: Source: “{QUOTES[0]}”\n"
    )


@pytest.mark.parametrize(
    "text", [SCRIPT, "# a", "- a", "1. a", "> a", "![a](b) [^1] &amp; `c` *d* _e_ ~~f~~ \\", "Wow!", "(a) x^", ": a"]
)
def test_in_markdown_text_stays_text(text):
    parser = MarkdownIt().enable("strikethrough").use(footnote_plugin)
    tokens = parser.parse(quoting([text, text], text).to_markdown())
    assert {token.type.partition("_")[0] for token in tokens} == {"paragraph", "inline", "footnote"}
    shown = [(child.type, child.content) for token in tokens for child in token.children or ()]
    reference = ("footnote_ref", "")
    assert shown == [("text", text), reference, ("text", f" {text}"), reference, ("text", f"Source: “{text}”")]
