"""Images and video as sides."""

import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

from recipes.constructed import slide_image
from tests.tiny import TRAM, write_video
from tests.topicsum.test_summarize import GARDEN, NAVY
from topicsum import InputError, summarize
from topicsum.common.text.units import read_units
from topicsum.pipeline.select import gallery
from topicsum.pipeline.select.figures import Figures
from topicsum.pipeline.settings import PictureSettings
from topicsum.summary import Still


@pytest.fixture(scope="module")
def portrait():
    """An officer in uniform, which matplotlib ships."""
    return Path(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


def quoted(document, side, **options):
    return summarize(document, side, wording="quote", **options)


def cited(summary):
    return [summary.documents[0][span.start : span.end] for own in summary.sentences for span in own.sources]


@pytest.mark.parametrize("order", [1, -1])
def test_a_photo_and_a_clip_steer(tmp_path, portrait, order):
    document = "\n\n".join([NAVY, GARDEN][::order])
    pixels = np.asarray(Image.open(portrait).resize((256, 300)))
    clip = write_video(tmp_path / "clip.mp4", [pixels * 0] * 25 + [pixels] * 30)
    for side in (portrait, pixels, ["", Image.open(portrait)], clip):
        summary = quoted(document, side, sentences=2)
        assert summary.sides[0].used and all(own in NAVY for own in cited(summary))
    assert [(frame.index, frame.seconds, frame.weight) for frame in summary.frames] == [
        (25, 1, 1),
        (0, 0, 0),
        (50, 2, 0),
    ]
    assert summary.cover == summary.frames[0] and summary.details.pictures[summary.cover].shape == pixels.shape
    assert summary.to_dict()["cover"]["index"] == 25


def test_a_photo_steers_a_text_in_another_language(portrait):
    navy = "Grace Hale a servi quarante ans dans la marine. L'amirale portait son uniforme et sa casquette d'officier."
    garden = "Les tomates aiment le soleil et un sol humide. On sème les graines en mars, et on les plante en mai."
    summary = quoted(f"{garden}\n\n{navy}", portrait, sentences=1)
    assert summary.sides[0].used and cited(summary)[0] in navy
    assert not quoted(garden, portrait, sentences=1).sides[0].used


def test_the_writer_takes_a_photo(portrait):
    assert "Tomatoes" not in summarize(f"{GARDEN}\n\n{NAVY}", portrait, sentences=2).text


def test_only_a_sentence_that_the_picture_shows_gets_it(portrait):
    summary = quoted(f"{GARDEN}\n\n{NAVY}", ["growing tomatoes", portrait], sentences=4)
    shown = [sentence for sentence in summary.sentences if sentence.picture]
    assert "Tomatoes" in summary.text and shown and summary.cover is None
    assert all(own.text in NAVY and own.picture == Still(1, str(portrait)) for own in shown)


def test_an_unrelated_or_blank_picture_is_unused(portrait):
    summary = quoted(TRAM, [portrait, np.zeros((40, 40, 3), np.uint8)])
    assert [side.used for side in summary.sides] == [False, False] and summary.text == quoted(TRAM, None).text
    assert not any(sentence.picture for sentence in summary.sentences)


def test_the_model_reads_few_passages_of_a_long_text(portrait, monkeypatch):
    read, encode = [], gallery._text_vector
    monkeypatch.setattr(gallery, "_text_vector", lambda text: read.append(text) or encode(text))
    summary = quoted("\n\n".join([TRAM] * 10 + [NAVY] + [GARDEN] * 10), portrait, sentences=1)
    assert cited(summary)[0] in NAVY and len(read) <= PictureSettings().most_passages + 1


def test_a_slide_steers_by_its_words_and_is_no_source_of_facts():
    pytest.importorskip("rapidocr")
    slide = slide_image("Housing", ["Rents near the stops are up 77 percent", "Tenants and families move out"])
    summary = quoted(TRAM, slide)
    assert summary.sides[0].used and "18 percent" in summary.text and "77" not in summary.text
    assert not quoted(TRAM, slide_image("Chess openings", ["The Sicilian defence", "The queen's gambit"])).sides[0].used


def test_a_picture_steers_without_the_extras(monkeypatch):
    for module in ("rapidocr", "faster_whisper"):
        monkeypatch.setitem(sys.modules, module, None)
    slide = slide_image("Tomatoes", ["Sow the seeds in March", "Water the plants in summer"])
    summary = quoted(f"{NAVY}\n\n{GARDEN}", slide, sentences=1)
    assert summary.sides[0].used and cited(summary)[0] in GARDEN


PAPER = """We grew barley in nine plots, and counted the aphids and the ladybirds on it each week.

Yield rose with nitrogen in every plot (Fig. 1a). The gain was largest on sandy soil.

Aphids peaked in June, and ladybirds followed them (Figures 2 and 3). Spraying removed both.

Figure 2. Insects per stem. Bars are weekly means.

Figure 3. A map of the plots and the hedges.

Rainfall, humidity and temperature were close to the average of the decade."""


@pytest.mark.parametrize(
    ("written", "citing"),
    [
        ("Yield\n10 20 30\nNitrogen\nsandy soil", ["Yield rose"]),
        ("Insects per stem\naphids\nladybirds\nJune", ["Aphids peaked", "Figure 2", "Insects per", "Bars are"]),
        ("aphids ladybirds June\nFigure 3: where they were", ["Aphids peaked", "Figure 3", "A map"]),
        ("Rainfall\nhumidity\ntemperature\nJune", None),
        ("Quarterly revenue and profit margin of barley plots, with yield forecasts by sales region", None),
    ],
)
def test_a_documents_own_figure_is_told_by_its_words(written, citing):
    units = read_units([PAPER])
    figure = Figures(units).find(written, PictureSettings())
    assert (figure is None) == (citing is None)
    if figure:
        text = " ".join(units[index].text for index in figure.citing)
        assert all(own in text for own in citing) and "The gain" not in text and "Spraying" not in text
        assert figure.salience[figure.citing].sum() > 0.7 and figure.salience[0] == 0


def test_the_sentences_that_cite_a_figure_lead_and_get_it():
    pytest.importorskip("rapidocr")
    first = quoted(
        PAPER, slide_image("Yield against nitrogen", ["Sandy soil", "Gain per plot"]), sentences=1
    ).sentences[0]
    assert first.text.startswith("Yield rose") and first.picture == Still(0, "image 1")


@pytest.mark.parametrize("name", ["a.png", "a.mp4", "a.mp3"])
@pytest.mark.parametrize("content", [None, b"", b"not media"])
def test_broken_media_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        summarize("Short text.", tmp_path / name)
    with pytest.raises(InputError, match=name):
        summarize(tmp_path / name)
