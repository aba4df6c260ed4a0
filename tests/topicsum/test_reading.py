import random
import textwrap
import zipfile

import docx
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from tests.tiny import TRAM
from topicsum import InputError, summarize
from topicsum.common.text.prose import read_sentences
from topicsum.reading import formats
from topicsum.reading.documents import read_documents

TEXT = TRAM.replace("Marlow Bay", "Café “Marlow” Bay")
PARAGRAPHS = TEXT.strip().split("\n\n")


def sentences_of(source):
    return [sentence.text for sentence in read_sentences([document.text for document in read_documents(source)])]


def wrapped(width):
    return "\n\n".join(textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in PARAGRAPHS)


def write_pdf(path, pages):
    with PdfPages(path) as pdf:
        for number, lines in enumerate(pages, 1):
            figure = Figure(figsize=(9, 11))
            for place, line in enumerate([*lines, *([f"Page {number}"] if lines else [])]):
                figure.text(0.05, 0.95 - 0.02 * place, line)
            pdf.savefig(figure)
    return path


@pytest.mark.parametrize("seed", range(16))
def test_text_as_people_save_it(tmp_path, seed):
    chance = random.Random(seed)
    text = chance.choice([TEXT, wrapped(chance.randint(50, 100))]).replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    path = tmp_path / chance.choice(["a.txt", "a.md", "A.TXT", "notes"])
    path.write_bytes(text.encode(["utf-8", "utf-8-sig", "utf-16", "cp1252"][seed % 4]))
    assert sentences_of(path) == sentences_of(TEXT)


def test_a_wrapped_windows_file_gives_the_same_summary(tmp_path):
    (tmp_path / "a.txt").write_bytes(wrapped(70).replace("\n", "\r\n").encode("cp1252"))
    assert summarize(tmp_path / "a.txt", "rents").text == summarize(TEXT, "rents").text


def test_markdown_html_and_docx_give_the_prose(tmp_path):
    marked = TEXT.replace("ferry", "**ferry**").replace("depot", "[depot](https://example.com)")
    (tmp_path / "a.md").write_text(f"---\ntitle: Tram\n---\n{marked}\n```\ncode()\n```\n", encoding="utf-8")
    body = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    page = f"<html><body><nav><a href='/'>Home</a></nav><article>{body}</article><footer>Privacy</footer></body></html>"
    (tmp_path / "a.html").write_text(page, encoding="utf-8")
    document = docx.Document()
    for paragraph in PARAGRAPHS[:-1]:
        document.add_paragraph(paragraph)
    document.add_table(1, 1).cell(0, 0).text = PARAGRAPHS[-1]
    document.save(tmp_path / "a.docx")
    (tmp_path / ".hidden.txt").write_text("No.")
    assert sentences_of(tmp_path) == 3 * sentences_of(TEXT)


def test_a_pdf_has_page_numbers_and_no_running_footers(tmp_path):
    lines = [line for line in wrapped(90).splitlines() if line]
    path = write_pdf(tmp_path / "a.pdf", [lines[:10], lines[10:20], lines[20:]])
    assert sentences_of(path) == sentences_of(TEXT)
    (document,) = read_documents(path)
    assert [document.span(0, document.text.index(word), 0).page for word in ("Marlow", "airport")] == [1, 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nThe <i>tram</i> runs\n\n2\n00:00:03,000 --> 00:00:04,000\ndaily.\n\n3\n00:01:05,500 --> 00:01:07,000\nRents rose.\n"),  # noqa: E501
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nThe <i>tram</i> runs\n\n00:03.000 --> 00:04.000\ndaily.\n\n01:05.500 --> 01:07.000\nRents rose.\n"),  # noqa: E501
    ],
)  # fmt: skip
def test_subtitles_run_on_and_keep_their_times(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.replace("\n", "\r\n").encode("utf-8-sig"))
    found = [(sentence.text, sentence.sources[0].seconds) for sentence in summarize(tmp_path / name).sentences]
    assert found == [("The tram runs daily.", 1), ("Rents rose.", 65.5)]


def test_a_scan_and_a_password_are_named(tmp_path):
    with pytest.raises(InputError, match="if it is a scan"):
        read_documents(write_pdf(tmp_path / "scan.pdf", [[]]))
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /Root".encode()
    (tmp_path / "locked.pdf").write_bytes(
        write_pdf(tmp_path / "a.pdf", [["Text"]]).read_bytes().replace(b"/Root", lock)
    )
    with pytest.raises(InputError, match="has a password"):
        read_documents(tmp_path / "locked.pdf")


@pytest.mark.parametrize("name", ["a.txt", "a.pdf", "a.docx", "a.vtt", "a.srt", "a.doc", "a.html"])
def test_random_bytes_are_an_error_that_names_the_file(tmp_path, name):
    (tmp_path / name).write_bytes(random.Random(0).randbytes(3000))
    with pytest.raises(InputError, match=name):
        read_documents(tmp_path / name)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_PAGES", 1)
    with pytest.raises(InputError, match="2 pages is over the limit"):
        read_documents(write_pdf(tmp_path / "a.pdf", [["a"], ["b"]]))
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(formats.MAX_XML_BYTES + 1))
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_documents(tmp_path / "a.docx")
