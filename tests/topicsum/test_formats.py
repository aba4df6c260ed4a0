"""One document, written in each format, gives the same blocks. Then what is particular to each format."""

import json
import random
import zipfile
from email.message import EmailMessage

import docx
import pptx
import pytest
from docx.enum.text import WD_BREAK
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from topicsum import InputError
from topicsum.common.text.blocks import Kind
from topicsum.reading.documents import read_file

BLOCKS = [
    (Kind.HEADING, 0, "Tank"),
    (Kind.HEADING, 1, "Size"),
    (Kind.PARAGRAPH, 0, "It holds 10⁶ litres from Tuesday. Never:"),
    (Kind.ITEM, 0, "swim"),
    (Kind.ITEM, 1, "at night"),
    (Kind.COLUMNS, 0, "Part | Cost"),
    (Kind.ROW, 0, "Lid | 30"),
]
HTML = """<h1>Tank</h1><h2>Size</h2><p>It holds 10<sup>6</sup> litres<br>from <del>Monday</del>
<span style="display: none">secret</span> Tuesday. Never:</p><ul><li>swim<ul><li>at night</li></ul></li></ul>
<table><tr><th>Part</th><th>Cost</th></tr><tr><td>Lid</td><td>30</td></tr></table>"""
MARKDOWN = """# Tank\n## Size\nIt holds 10<sup>6</sup> litres\nfrom ~~Monday~~ **Tuesday**. Never:
- swim\n  - at night\n
| Part | Cost |\n|---|---|\n| Lid | 30 |"""
ODT = """<document-content xmlns:s="s"><style s:name="up"><text-properties s:text-position="super 58%"/></style>
<style s:name="out"><text-properties s:text-line-through-style="solid"/></style><body><text>
<tracked-changes><p>Deleted</p></tracked-changes><p s:style-name="Title">Tank</p><h s:outline-level="1">Size</h>
<p>It holds<s/>10<span s:style-name="up">6</span> litres<line-break/>from <span s:style-name="out">Monday</span>
Tuesday.<note><note-citation>1</note-citation><note-body><p>If dry.</p></note-body></note> Never:</p>
<list><list-item><p>swim</p><list><list-item><p>at night</p></list-item></list></list-item></list>
<table><table-row><table-cell><p>Part</p></table-cell><table-cell><p>Cost</p></table-cell></table-row>
<table-row><table-cell><p>Lid</p></table-cell><table-cell><p>30</p></table-cell></table-row></table>
</text></body></document-content>"""
RTF = r"""{\rtf1\ansi{\fonttbl{\f0 Arial;}}{\stylesheet{\s1\b\outlinelevel0 heading 1;}}
\pard\outlinelevel0 Tank\par\pard\outlinelevel1 Size\par\pard It holds 10{\super 6} litres\line from
 \strike Monday\strike0 {\v secret} {\field{\*\fldinst{HYPERLINK "a"}}{\fldrslt{\ul Tuesday}}}.{\footnote If dry.}
 Never:\par
{\listtext (a)\tab}swim\par{\listtext (i)\tab}at night\par
\trowd\intbl Part\cell Cost\cell\row\trowd\intbl Lid\cell 30\cell\row}"""
NOTE = (Kind.NOTE, 0, "If dry.")
PROSE = "The council will publish the full timetable for the new line before the end of the year."


def blocks_of(path, content=None):
    if content is not None:
        path.write_bytes(content.encode())
    document = read_file(path)
    return [
        (block.kind, block.level, " ".join(document.text[block.start : block.end].split())) for block in document.blocks
    ]


def texts_of(path, content=None):
    return [text for *_, text in blocks_of(path, content)]


def zipped(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def mail(body, subject="Re: Tank", subtype="plain"):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body, subtype, cte="base64")
    return message


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.html", HTML), ("a.md", MARKDOWN), ("b.md", f"---\nid: 3\n---\n{HTML}")],
    ids=["html", "md", "html in md"],
)
def test_markup(tmp_path, name, content):
    assert blocks_of(tmp_path / name, content) == BLOCKS


def test_rtf(tmp_path):
    assert blocks_of(tmp_path / "a.rtf", RTF) == [*BLOCKS, NOTE]


def test_odt(tmp_path):
    assert blocks_of(zipped(tmp_path / "a.odt", {"content.xml": ODT})) == [*BLOCKS, NOTE]


def test_epub(tmp_path):
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": """<package><title>Tank</title><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
            <item id="b" href="b%201.xhtml" media-type="application/xhtml+xml"/><itemref idref="b"/><itemref idref="a"/>
            </package>""",
        "book/a.xhtml": '<aside epub:type="footnote"><p>If dry.</p></aside>',
        "book/b 1.xhtml": f'<?xml version="1.0"?><html><head><title/></head><body>{HTML.partition("</h1>")[2]}',
    }
    assert blocks_of(zipped(tmp_path / "a.epub", parts)) == [*BLOCKS, NOTE]
    parts["META-INF/encryption.xml"] = '<encryption><CipherReference URI="book/a.xhtml"/></encryption>'
    with pytest.raises(InputError, match="DRM"):
        read_file(zipped(tmp_path / "a.epub", parts))


def test_notebook(tmp_path):
    outputs = [{"name": "stdout", "text": ["4\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": MARKDOWN},
        {"cell_type": "code", "source": ["2 + 2"], "outputs": outputs},
    ]
    assert blocks_of(tmp_path / "a.ipynb", json.dumps({"cells": cells})) == [
        *BLOCKS,
        (Kind.CODE, 0, "2 + 2"),
        (Kind.CODE, 0, "4"),
    ]


def fill(table):
    for place, text in enumerate(("Part", "Cost", "Lid", "30")):
        table.cell(*divmod(place, 2)).text = text


def test_docx(tmp_path):
    word = docx.Document()
    word.add_heading("Tank", 0)
    word.add_heading("Size", 1)
    paragraph = word.add_paragraph("It holds 10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" litres").add_break(WD_BREAK.PAGE)
    paragraph.add_run("Monday").font.strike = True
    paragraph.add_run("secret").font.hidden = True
    for change, text in (("del", "until"), ("ins", "from")):
        paragraph._p.append(parse_xml(f"<w:{change} {nsdecls('w')}><w:r><w:t>{text}</w:t></w:r></w:{change}>"))
    paragraph.add_run(" Tuesday. Never:")
    word.add_paragraph("swim", "List Number")
    word.add_paragraph("at night", "List Bullet 2")
    fill(word.add_table(2, 2))
    word.add_paragraph("dive", "List Number")
    word.save(tmp_path / "a.docx")
    assert blocks_of(tmp_path / "a.docx") == [*BLOCKS, (Kind.ITEM, 0, "dive")]
    assert read_file(tmp_path / "a.docx").text.endswith("2. dive")


@pytest.mark.parametrize("form", ["{}: ", "{}\n"])
def test_bold_names_in_docx(tmp_path, form):
    word = docx.Document()
    for name in ("Ann", "Bob", "Ann", "Bob"):
        paragraph = word.add_paragraph()
        paragraph.add_run(form.format(name).strip("\n")).bold = True
        (word.add_paragraph() if "\n" in form else paragraph).add_run(PROSE)
    word.save(tmp_path / "a.docx")
    blocks = read_file(tmp_path / "a.docx").blocks
    assert [block.speaker for block in blocks if block.kind is Kind.TURN] == ["Ann", "Bob", "Ann", "Bob"]


def test_pptx(tmp_path):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Tank"
    hidden = deck.slides.add_slide(deck.slide_layouts[1])
    hidden.shapes.title.text = "Draft"
    hidden.element.set("show", "0")
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Size"
    slide.placeholders[1].text = "swim\nat night"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    fill(slide.shapes.add_table(2, 2, 0, 5_000_000, 100, 100).table)
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Level", [7])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 6_000_000, 100, 100, figures)
    paragraph = slide.shapes.add_textbox(0, 0, 100, 100).text_frame.paragraphs[0]
    runs = [("It holds 10", {}), ("6", {"baseline": "30000"}), ("Monday", {"strike": "sngStrike"})]
    for text, settings in [*runs, (" litres from Tuesday. Never:", {})]:
        run = paragraph.add_run()
        run.text = text
        run.font._element.attrib.update(settings)
    slide.notes_slide.notes_text_frame.text = PROSE
    deck.save(tmp_path / "a.pptx")
    chart = [(Kind.COLUMNS, 0, "| Level"), (Kind.ROW, 0, "May | 7")]
    assert blocks_of(tmp_path / "a.pptx") == [*BLOCKS, *chart, (Kind.PARAGRAPH, 0, PROSE)]
    document = read_file(tmp_path / "a.pptx")
    assert [document.span(0, document.text.index(word), 0).page for word in ("Tank", "Size")] == [1, 3]


def test_a_page_without_its_site(tmp_path):
    menu = "<ul><li><a href='/'>Home</a></li><li><a href='/a'>About us</a></li></ul>"
    around = f"<div>{menu}</div><div class='cookie-notice'>We use cookies.</div><footer>Privacy</footer>"
    for page in (f"{around}<div class='has-sidebar'>{HTML}</div>", f"{around}<main><nav>{menu}</nav>{HTML}</main>"):
        assert blocks_of(tmp_path / "a.html", page) == BLOCKS


@pytest.mark.parametrize(
    ("page", "texts"),
    [
        ("<p>Yes.</p>", ["Yes."]),
        ("<p>The ﬁrst of 1,200<sup><a href='#n'>3</a></sup> came.<sup>4</sup>", ["The first of 1,200 came."]),
        ("<p>On the 4<sup>th</sup>, 2<sup>n</sup> and CO<sub>2</sub>", ["On the 4th, 2^n and CO2"]),
        ("<style>.a{text-decoration:line-through}</style><p>On <span class=a>Monday</span> Friday", ["On Friday"]),
        ("<dl><dt>Fare<dd>Two pounds.</dl><pre><b>pip</b> install a</pre>", ["Fare: Two pounds.", "pip install a"]),
        ("<p>Never:<br>- run<br>- swim", ["Never:", "run", "swim"]),
        (
            "<table><tr><th rowspan=2>Part<th colspan=2>Cost<tr><th>May<th>June"
            "<tr><td rowspan=2>Lid<td>1<td>2<tr><td>3<td>4</table>",
            ["Part | Cost May | Cost June", "Lid | 1 | 2", "Lid | 3 | 4"],
        ),
    ],
)
def test_html(tmp_path, page, texts):
    assert texts_of(tmp_path / "a.html", page) == texts


@pytest.mark.parametrize(
    "text", ["> 40 kg: give 500 mg.", "- 5 degrees overnight", "1999. A wet year.", "It is 2*3*4 m."]
)
def test_markdown_keeps_signs(tmp_path, text):
    assert texts_of(tmp_path / "a.md", text) == [text]


def test_markdown_code_and_notes(tmp_path):
    blocks = blocks_of(tmp_path / "a.md", "Run 12[^a] times:\n```sh\npip install a\n```\n[^a]: If dry.")
    assert blocks == [(Kind.PARAGRAPH, 0, "Run 12 times:"), (Kind.CODE, 0, "pip install a"), NOTE]


OUTLOOK = "From: Ann\nSent: 1 May 2027\nTo: Bob\nSubject: Tank\n\nIt is full."


@pytest.mark.parametrize(
    ("subject", "body", "texts"),
    [
        (
            "Re: Tank",
            "On 1 May 2027, Ann <a@example.org>\nwrote:\n> Is it full?\n\nNo.\n\n> 40 came?\n\nYes.",
            ["No.", "Yes."],
        ),
        ("Re: Tank", f"No.\n\nKind regards,\nBob Lee\nAcme Ltd\n\n{OUTLOOK}", ["No."]),
        (
            "Tank",
            f"Thanks!\n\n{PROSE}\n\n> 40 kg is too much.\n\nSent from my phone",
            ["Thanks!", PROSE, "> 40 kg is too much."],
        ),
        ("Tank", "On 1 May, the auditor wrote:\n\nIt leaks.", ["On 1 May, the auditor wrote:", "It leaks."]),
        ("Tank", f"No.\n\n--\n\n{PROSE}", ["No.", "--", PROSE]),
        ("FW: Tank", f"See this.\n\n{OUTLOOK}\n\n{OUTLOOK}", ["See this.", "It is full."]),
        ("Tank", f"See this.\n-- \nBob\n\n------ Forwarded message ------\n{OUTLOOK}", ["See this.", "It is full."]),
        ("Tank", "Begin forwarded message:\n\n> From: Ann\n> Date: 1 May\n>\n> It is full.", ["It is full."]),
    ],
)
def test_mail(tmp_path, subject, body, texts):
    assert texts_of(tmp_path / "a.eml", mail(body, subject).as_string()) == ["Tank", *texts]


def test_html_mail_with_an_attached_message(tmp_path):
    history = "<div>On 1 May, Ann wrote:</div><blockquote type=cite>Old.</blockquote><p class=gmail_signature>Bob</p>"
    message = mail(HTML.partition("</h1>")[2] + history, subtype="html")
    message.add_attachment(b"\0", "application", "octet-stream")
    message.add_attachment(mail(PROSE))
    assert blocks_of(tmp_path / "a.eml", message.as_string()) == [*BLOCKS, (Kind.PARAGRAPH, 0, PROSE)]


@pytest.mark.parametrize("seed", range(10))
def test_offsets_are_ordered_in_tag_soup(tmp_path, seed):
    chance = random.Random(seed)
    tags = ["p", "div", "ul", "ol", "li", "table", "tr", "td", "th", "h2", "b", "pre", "dl", "dd", "br"]
    pieces = [
        *(f"<{end}{tag}>" for tag in tags for end in ("", "/")),
        "1. ",
        "2. ",
        "Ann: ",
        "Bob: ",
        *[f"{PROSE} "] * 9,
    ]
    for _ in range(20):
        page = "".join([PROSE, *chance.choices(pieces, k=60)])
        (tmp_path / "a.html").write_text(page)
        document = read_file(tmp_path / "a.html")
        edges = [edge for block in document.blocks for edge in (block.start, block.end)]
        assert edges == sorted(edges)
        assert sum(document.text[block.start : block.end].count(PROSE) for block in document.blocks) >= 1
