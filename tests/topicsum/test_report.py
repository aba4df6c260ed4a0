import os
import shutil
import signal
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests import tiny
from topicsum import summarize

SCRIPT = "<script>document.title = 'run'</script><img src=x onerror=alert(1)>"
DOCUMENT, SIDE = f"{tiny.TRAM}\n{SCRIPT} is on the sign.", f"effect on rents {SCRIPT}"


@pytest.fixture
def page():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield browser.new_page()
        browser.close()


def check_report(report, summary):
    expect(report.locator(".sentences p")).to_have_text(
        [sentence.text for sentence in summary.sentences], timeout=90_000
    )
    assert SCRIPT in report.locator(".text").inner_text() and SCRIPT in report.locator(".side").inner_text()
    assert report.locator("script").count() == 1 and report.locator("img[src=x]").count() == 0
    report.locator(".sentences li").last.hover()
    cited = [DOCUMENT[span.start : span.end] for span in summary.sentences[-1].sources]
    expect(report.locator("mark.active")).to_have_text(cited)
    assert report.locator(".topics b").all_inner_texts() == [topic.name for topic in summary.topics]
    assert report.locator(".attention > span").count() == len(summary.text.split())


def test_the_page_is_self_contained_and_text_stays_text(page, tmp_path, cli):
    (tmp_path / "a.txt").write_text(DOCUMENT, encoding="utf-8")
    clip = tiny.write_video(tmp_path / "a.mp4", [np.zeros((32, 32, 3), np.uint8)] * 30)
    cli("summarize", tmp_path / "a.txt", "--side", SIDE, "--media", clip, "--html", tmp_path / "a.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "a.html").as_uri())
    check_report(page, summarize(DOCUMENT, [SIDE, clip]))
    assert page.title() == "Summary" and requests == [page.url]
    assert sorted(text[:4] for text in page.locator("figcaption").all_inner_texts()) == ["0:00", "0:01"]


def test_in_a_notebook(page):
    summary = summarize(DOCUMENT, SIDE)
    page.set_content(summary._repr_html_())
    check_report(page.frame_locator("iframe"), summary)


def test_serve(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "topicsum", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(address in line for line in server.stdout)
            outside = []
            page.route(
                lambda url: not url.startswith(address),
                lambda route: (outside.append(route.request.url), route.abort()),
            )
            page.goto(address)
            page.get_by_role("button", name="Summarize").click()
            expect(page.get_by_text("document: the text is empty")).to_be_visible()
            (tmp_path / "a.txt").write_text(DOCUMENT, encoding="utf-8")
            page.locator("input[type=file]").first.set_input_files(tmp_path / "a.txt")
            expect(page.get_by_label("a.txt").first).to_be_visible()
            page.get_by_label("Side").fill(SIDE)
            page.get_by_role("button", name="Summarize").click()
            check_report(page.frame_locator("iframe[title=Summary]"), summarize(DOCUMENT, SIDE))
            assert outside == []
            with pytest.raises(HTTPError, match="400"):
                urlopen(Request(address, headers={"Host": "example.com"}))
        finally:
            server.send_signal(signal.SIGINT)
