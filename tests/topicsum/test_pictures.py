"""Images and video as sides."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

from tests.tiny import write_video
from tests.topicsum.test_summarize import GARDEN, NAVY
from topicsum import InputError, summarize


@pytest.fixture(scope="module")
def portrait():
    """An officer in uniform, which matplotlib ships."""
    return Path(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


@pytest.mark.parametrize("order", [1, -1])
def test_a_photo_and_a_clip_steer(tmp_path, portrait, order):
    document = "\n\n".join([NAVY, GARDEN][::order])
    pixels = np.asarray(Image.open(portrait).resize((256, 300)))
    clip = write_video(tmp_path / "clip.mp4", [pixels * 0] * 25 + [pixels] * 5)
    for side in (portrait, pixels, ["", Image.open(portrait)], clip):
        summary = summarize(document, side, sentences=2)
        assert all(document[span.start : span.end] in NAVY for s in summary.sentences for span in s.sources)
    assert [(frame.index, frame.seconds) for frame in summary.frames] == [(25, 1.0), (0, 0.0)]


@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
@pytest.mark.parametrize("content", [None, b"", b"not media"])
def test_broken_media_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        summarize("Short text.", tmp_path / name)
