"""What holds for every format: the sample exports, encodings, refusals and limits."""

import base64
import random
import re
import zipfile

import pytest

from tests.tiny import ROOT
from topicsum import InputError
from topicsum.common.text.blocks import Kind
from topicsum.reading import documents, limits
from topicsum.reading.documents import read_documents, read_file
from topicsum.reading.formats import READERS

INPUTS = ROOT / "tests/inputs"
MEMO = (INPUTS / "memo.txt").read_text("utf-8")


def said(path):
    document = read_file(path)
    blocks = [block for block in document.blocks if block.kind not in (Kind.FURNITURE, Kind.HEADING)]
    return [(block.kind, block.speaker, " ".join(document.text[block.start : block.end].split())) for block in blocks]


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("path", sorted(INPUTS.glob("meeting-*")), ids=lambda path: path.name)
def test_meeting_exports_give_the_same_turns_with_times(path):
    assert said(path) == said(INPUTS / "meeting.txt")
    document = read_file(path)
    times = [document.span(0, block.start, block.end).seconds for block in document.blocks if block.kind is Kind.TURN]
    assert len(times) == 13
    assert times[0] == (180 if "chat" in path.name else 3)


@pytest.mark.parametrize("path", sorted(INPUTS.glob("memo*")), ids=lambda path: path.name)
def test_memo_exports_give_the_memo(path):
    opening = [(Kind.PARAGRAPH, "", "That notice is out of date.")] * ("reply" in path.name)
    assert said(path) == opening + said(INPUTS / "memo.txt")


@pytest.mark.parametrize("line_end", [b"\r", b"  \n"])
def test_mail_with_other_line_ends(tmp_path, line_end):
    content = (INPUTS / "memo.eml").read_bytes().replace(b"\n", line_end).replace(b"\n  \n", b"\n\n")
    assert said(saved(tmp_path / "a.eml", content)) == said(INPUTS / "memo.txt")


def test_rolling_captions_give_the_talk():
    ((kind, speaker, text),) = said(INPUTS / "talk-rolling-captions.vtt")
    assert (kind, speaker) == (Kind.TURN, "")
    assert text.split() == re.findall(r"\w+", (INPUTS / "talk.txt").read_text("utf-8").lower())


def test_two_voices_in_a_cue():
    assert said(INPUTS / "two-voices.vtt")[:2] == [
        (Kind.TURN, "Secretary", "I approve the plan."),
        (Kind.TURN, "Treasurer", "I reject it."),
    ]


@pytest.mark.parametrize(
    ("name", "opening", "mark"), [("a.srt", "", ","), ("a.vtt", "WEBVTT\n\nNOTE by hand\n\n", "."), ("a.txt", "", ",")]
)
def test_subtitles_run_on_and_keep_their_times(tmp_path, name, opening, mark):
    cues = [
        "The <i>tram</i> has run",
        "[Music]",
        "since\n1984",
        *["Thanks for watching!"] * 3,
        "- Why?\n- Rents &amp; fares.",
    ]
    text = "".join(f"{n}\n00:01:0{n}{mark}500 --> 00:01:0{n + 1}{mark}000\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    path = saved(tmp_path / name, (opening + text).replace("\n", "\r\n").encode("utf-8-sig"))
    assert [text for *_, text in said(path)] == ["The tram has run since 1984", "Why?", "Rents & fares."]
    document = read_file(path)
    assert [document.span(0, document.text.index(word), 0).seconds for word in ("The", "since")] == [61.5, 63.5]


POLISH = "Biuro w Łodzi zostanie zamknięte pod koniec marca, a pracownicy przeniosą się nad rzekę. Nikt nie straci pracy, a koszty dojazdów będą zwracane przez dwanaście miesięcy."  # noqa: E501


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, MEMO) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *((encoding, POLISH) for encoding in ("cp1250", "iso8859-2")),
        ("cp1253", "Το γραφείο θα κλείσει στα τέλη Μαρτίου και οι υπάλληλοι θα μετακομίσουν δίπλα στο ποτάμι."),
        ("cp1254", "Ofis mart ayının sonunda kapanacak ve kırk çalışanı nehir kıyısındaki binaya taşınacak."),
        ("koi8-r", "Офис закроется в конце марта, и сорок сотрудников переедут в здание у реки."),
        ("euc-jp", "事務所は三月末に閉鎖され、四十人の職員は川沿いの建物に移ります。"),
    ],
    ids=lambda value: value[:9],
)
def test_encodings(tmp_path, encoding, text):
    assert read_file(saved(tmp_path / "notes", text.replace("\n", "\r\n").encode(encoding))).text == text


@pytest.mark.parametrize(
    ("declared", "encoding", "text"), [("iso-8859-2", "iso8859-2", "Aš ą"), ("iso-8859-1", "cp1252", "It’s ½")]
)
def test_a_declared_charset_is_honoured(tmp_path, declared, encoding, text):
    assert read_file(saved(tmp_path / "a.html", f'<meta charset="{declared}"><p>{text}'.encode(encoding))).text == text


@pytest.mark.parametrize("name", ["memo.eml", "memo.rtf", "superscript.html", "two-voices.vtt"])
def test_a_format_is_known_without_its_extension(tmp_path, name):
    assert said(saved(tmp_path / "download", (INPUTS / name).read_bytes())) == said(INPUTS / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((f"a.{suffix}", MEMO, f".{suffix} files cannot be read") for suffix in ("doc", "xlsx", "csv", "json", "py")),
        ("a.txt", '[{"name": "Ann"}]', "JSON"),
        ("a", '<?xml version="1.0"?><a>Text</a>', "XML"),
        ("a.txt", base64.encodebytes(MEMO.encode()), "encoded data"),
        ("a.dat", "name,cost\nbolt,3\nnut,2\n", "rows of data"),
        ("a.lua", "x = 1\nprint(x)\nreturn x\n", "source code"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_prose_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_documents(saved(tmp_path / name, content))


@pytest.mark.parametrize(
    "text", ["[1] See the note.", "<Ann> left.", "It cost 1,200.\nThen 1,300.\nNow 1,400, we hear."]
)
def test_prose_with_an_unknown_extension_is_read(tmp_path, text):
    assert read_file(saved(tmp_path / "a.notes", text)).text == text


@pytest.mark.parametrize("suffix", [*READERS, ".unknown"])
def test_random_bytes_are_a_one_line_error_that_names_the_file(tmp_path, suffix):
    with pytest.raises(InputError, match=rf"\A.*a\{suffix}: .*\Z"):
        read_documents(saved(tmp_path / f"a{suffix}", random.Random(0).randbytes(3000)))


@pytest.mark.parametrize("name", ["memo.rtf", "meeting-name-and-time-above.docx"])
def test_a_cut_off_file_is_an_error(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read_documents(saved(tmp_path / name, (INPUTS / name).read_bytes()[:500]))


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".odt", ".epub"])
def test_zip_bombs(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("topicsum.reading.archive.MAX_XML_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / f"a{suffix}", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", bytes(1001))
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_documents(tmp_path / f"a{suffix}")


def test_xml_entities(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.odt", "w") as archive:
        archive.writestr("content.xml", '<!DOCTYPE a [<!ENTITY b "text">]><a>&b;</a>')
    with pytest.raises(InputError, match="declares XML entities"):
        read_documents(tmp_path / "a.odt")


@pytest.mark.parametrize(
    ("name", "opening", "level"), [("a.html", "", "<div>"), ("a.md", "", "> "), ("a.rtf", "{\\rtf1", "{")]
)
def test_nesting(tmp_path, name, opening, level):
    with pytest.raises(InputError, match="nested past the limit"):
        read_documents(saved(tmp_path / name, opening + level * (limits.MAX_DEPTH + 1) + "Text"))


def test_spanning_cells_are_limited(tmp_path):
    with pytest.raises(InputError, match="cells"):
        read_documents(saved(tmp_path / "a.html", '<table><tr><td colspan="900000000">a<td>b'))


def test_a_folder_and_the_file_limit(tmp_path, monkeypatch):
    for name in ("a.txt", "b.md", ".hidden.txt", "c.json"):
        saved(tmp_path / name, MEMO)
    monkeypatch.setattr(documents, "MAX_FILES", 2)
    assert len(read_documents(tmp_path)) == 2
    with pytest.raises(InputError, match="limit of 2 files"):
        read_documents([tmp_path, tmp_path / "a.txt"])
