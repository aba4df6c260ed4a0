"""A browser for the tests of the report and the form, and summaries built without a model."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.tiny import TRAM
from topicsum.summary import Sentence, Span, Summary

SCRIPT = "<script>document.title = 'run'</script><img src=x onerror=alert(1)>"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 667}
QUOTES = ["Air quality is expected to improve.", "The city expects 40,000 passengers a day by next summer."]

# The passage's first line is inside the window, and nothing clips or covers it.
_IS_SEEN = """mark => {
    const line = mark.getClientRects()[0];
    return [line.top + 2, line.bottom - 2].every(y => document.elementFromPoint(line.left + line.width / 2, y) === mark)
}"""


@contextmanager
def chromium():
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


def span_of(quote, text=TRAM, document=0, **place):
    return Span(document, text.index(quote), text.index(quote) + len(quote), **place)


def quoting(quotes=QUOTES, text=TRAM, name=None, **fields):
    sentences = [Sentence(quote, [span_of(quote, text, name=name)]) for quote in quotes]
    return Summary(" ".join(quotes), sentences, [text], **fields)


def check_every_passage_comes_into_view(page, quotes, how):
    def check(quote):
        mark = page.locator("mark.active")
        assert mark.inner_text() == quote and mark.evaluate(_IS_SEEN)

    for number, quote in enumerate(quotes):
        if how != "key":
            getattr(page.locator(".claims .words").nth(number), how)()
        elif number:
            page.keyboard.press("Tab")
        else:
            page.locator(".cite").first.press("Enter")
        check(quote)
