"""`topicsum serve`. Where the model is not the point, a function stands in for it."""

import signal
import socket
import subprocess
import sys
import threading
import wave
from contextlib import contextmanager
from unittest.mock import Mock
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from werkzeug.test import Client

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
from topicsum import InputError, Summarizer
from topicsum.report.server import Site, listen
from topicsum.summary import Sentence, Summary


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@contextmanager
def form(browser, summarizer, folder, size=DESKTOP):
    server = listen(Site(summarizer, folder), 0)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        with browser.new_context(
            viewport=size, has_touch=True, permissions=["clipboard-read", "clipboard-write"]
        ) as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.port}")
            yield page
    finally:
        server.shutdown()


def add(page, name, content, field="Add files"):
    kind = "audio/wav" if name.endswith(".wav") else "text/plain"
    page.get_by_label(field).set_input_files({"name": name, "mimeType": kind, "buffer": content})


def submit(page):
    page.get_by_role("button", name="Summarize").click()
    expect(page.get_by_role("button", name="Summarize")).to_be_enabled()


@pytest.mark.parametrize(("size", "how"), [(DESKTOP, "click"), (PHONE, "tap"), (PHONE, "key")])
def test_the_cited_passage_is_in_view(browser, tmp_path, size, how):
    with form(browser, lambda *_, **__: quoting(), tmp_path, size) as page:
        page.get_by_label("Text", exact=True).fill(TRAM)
        submit(page)
        check_every_passage_comes_into_view(page, QUOTES, how)


def test_one_upload_serves_two_questions_and_the_answer_can_be_kept(browser, tmp_path):
    calls, name = [], "a long name for the <b>minutes of the meeting.txt"

    def summarizer(documents, sides, **options):
        calls.append((*documents, sides, options))
        return quoting([SCRIPT], documents[0].read_text(), str(documents[0]))

    with form(browser, summarizer, tmp_path) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url.removeprefix(page.url).partition("?")[0]))
        add(page, name, f"{TRAM}{SCRIPT}".encode())
        page.get_by_label("Question").fill("Why?")
        submit(page)
        page.get_by_label("Question").fill("When?")
        page.get_by_label("Only quote").check()
        page.get_by_label("Most words").fill("20")
        submit(page)
        (path,) = tmp_path.glob("*/*")
        assert calls == [
            (path, ["Why?"], {"max_words": None, "wording": "write"}),
            (path, ["When?"], {"max_words": 20, "wording": "quote"}),
        ]
        assert requests == ["files", "summary", "summary"]
        assert page.locator(".files li, .words, .cite").all_text_contents() == [f"{name}×", SCRIPT, name]

        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("status")).to_have_text("Copied.")
        assert page.evaluate("navigator.clipboard.readText()") == SCRIPT
        summary = summarizer([path], [])
        for button, content in (("Save page", summary.to_html()), ("Save Markdown", summary.to_markdown())):
            with page.expect_download() as saved:
                page.get_by_role("button", name=button).click()
            assert saved.value.path().read_text(encoding="utf-8") == content

        with page.expect_response("**/files/*"):
            page.get_by_role("button", name="Remove").click()
        submit(page)
        expect(page.get_by_role("alert")).to_have_text("Paste some text or add a file.")
        assert not path.exists() and page.locator("article").count() == 0


def test_a_cited_time_plays_the_recording(browser, tmp_path):
    with wave.open(str(tmp_path / "talk.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000 * 90))
    sentence = Sentence(QUOTES[0], [span_of(QUOTES[0], document=2, name="talk.wav", seconds=65)])
    with form(browser, lambda *_, **__: Summary(QUOTES[0], [sentence], ["", "", TRAM]), tmp_path) as page:
        page.get_by_label("Text", exact=True).fill("Notes.")
        add(page, "other.wav", b"another recording")
        add(page, "talk.wav", (tmp_path / "talk.wav").read_bytes())
        submit(page)
        page.get_by_role("button", name="talk.wav, 1:05").click()
        expect(page.locator("audio")).to_have_js_property("duration", 90)
        assert page.locator("audio").evaluate("own => !own.paused && own.currentTime >= 65")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"text": " https://example.com/a\n"}, "That is a web address, and topicsum fetches nothing."),
        ({"text": "report.pdf"}, "'report.pdf' is only a file's name. Use Add files to read it."),
        ({"text": "Hi there.", "question": "a.png"}, "The question 'a.png' is only a file's name. Ask in words."),
        ({"text": "Hi there.", "words": "0"}, "Most words must be a whole number from 1 to 5,000, or left empty."),
        ({"text": "\0"}, "The pasted text: the text is empty"),
        ({"documents": ["gone"]}, "topicsum was restarted, and no longer has your files."),
    ],
)
def test_messages_speak_of_the_form(tmp_path, entries, message):
    assert Client(Site(Summarizer(), tmp_path)).post("/summary", json=entries).json["error"].startswith(message)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("a.png: it is side information (--media)", 'a.png: it belongs under "Steer by a picture or video"'),
        ('a.txt: too long (--each); pass wording="quote"; or cut it', "a.txt: too long; or cut it"),
    ],
)
def test_options_that_the_form_lacks_are_not_named(tmp_path, theirs, ours):
    client = Client(Site(Mock(side_effect=InputError(theirs)), tmp_path))
    assert client.post("/summary", json={"text": "Hi."}).json == {"error": ours}


def test_an_upload_is_stored_and_blamed_by_its_name_alone(tmp_path):
    client = Client(Site(Summarizer(), tmp_path))
    key = client.post("/files", query_string={"name": "../..\\a b.txt"}, data=b"").json["id"]
    assert list(tmp_path.glob("*/*")) == [tmp_path / key / "a b.txt"]
    assert client.post("/summary", json={"documents": [key]}).json == {"error": "a b.txt: the file is empty"}


def test_other_sites_are_kept_out(tmp_path):
    client = Client(Site(None, tmp_path))
    assert client.get("/", headers={"Host": "example.com"}).status_code == 400
    assert client.post("/files?name=a.txt", data=b"a", headers={"Origin": "http://example.com"}).status_code == 403
    assert not list(tmp_path.iterdir())


def test_the_command_serves_on_loopback_and_deletes_uploads(tmp_path, monkeypatch, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert cli("serve", "--port", port)[2].startswith(f"error: port {port}: cannot be used")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "topicsum", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}" in server.stdout.readline()
            urlopen(f"http://127.0.0.1:{port}/files?name=a.txt", b"Hello.").close()
            assert [path.read_text() for path in tmp_path.glob("topicsum-*/*/a.txt")] == ["Hello."]
        finally:
            server.send_signal(signal.SIGTERM)
    assert not list(tmp_path.glob("topicsum-*"))
