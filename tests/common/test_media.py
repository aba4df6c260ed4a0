import json
import random
import socket
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from multiprocessing import get_context

import av
import numpy as np
import pytest
import torch
from PIL import Image
from pillow_heif import register_heif_opener
from safetensors.torch import save_file

from tests.tiny import word_tokenizer, write_video
from topicsum.common.errors import InputError
from topicsum.common.media import images
from topicsum.common.media.encoder import ImageEncoder, VisionConfig
from topicsum.common.media.frame_index import FrameIndex
from topicsum.common.media.image_text import ImageTextModel
from topicsum.common.media.images import read_image
from topicsum.common.media.stills import distinct, held_still
from topicsum.common.media.video import VideoFrameSample, sample_frames


def numbered(count):
    """Eight bars spell the frame's number; a white band marks the top."""
    frames = []
    for number in range(count):
        pixels = np.zeros((64, 128, 3), np.uint8)
        pixels[:16] = 255
        pixels[32:48] = np.repeat([255 * (number >> bit & 1) for bit in range(8)], 16)[:, None]
        frames.append(pixels)
    return frames


def read_numbers(path, **options):
    found = []
    for frame in sample_frames(path, **options):
        assert frame.pixels.shape == (64, 128, 3) and frame.pixels[:12].mean() > 200, "not upright"
        found.append(sum(int(frame.pixels[40, 16 * bit + 8, 0] > 128) << bit for bit in range(8)))
        assert frame.number == found[-1]
    return found


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mp4", "libx264", {"x264-params": "open-gop=1:keyint=27:bframes=5:b-adapt=0:scenecut=0"}),
        ("a.mov", "libx265", {"x265-params": "log-level=none:keyint=27"}),
        ("a.mkv", "libx264", {"g": "10"}),
        ("a.webm", "libvpx", {}),
        ("a.webm", "libvpx-vp9", {}),
        ("a.mkv", "libsvtav1", {}),
        ("a.mp4", "libsvtav1", {"g": "16"}),
        ("a.mp4", "libx264", {"x264-params": "intra-refresh=1:keyint=20"}),
        ("a.webm", "libvpx-vp9", {"g": "20"}),
        ("a.ts", "libx264", {"g": "20"}),
        ("a.avi", "mpeg4", {}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "libx264", {}),
    ],
)
def test_every_25th_frame(tmp_path, name, codec, options):
    write = partial(write_video, tmp_path / name, numbered(110), codec, options=options)
    if codec == "libsvtav1":  # As root, it leaves its process at real-time priority, which starves other threads.
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            child.submit(write).result()
    else:
        write()
    assert read_numbers(tmp_path / name) == [0, 25, 50, 75, 100]


@pytest.mark.parametrize("seed", range(12))
def test_the_index_gives_the_pixels_of_a_full_decode(tmp_path, seed):
    chance = random.Random(seed)
    name, codec = [("a.mp4", "libx264"), ("a.mkv", "libx265"), ("a.webm", "libvpx"), ("a.avi", "mpeg4")][seed % 4]
    group = chance.randint(5, 40)
    settings = f"open-gop={chance.randint(0, 1)}:keyint={group}:bframes={chance.randint(0, 4)}:b-adapt=0"
    options = {f"{codec[3:]}-params": settings} if codec.startswith("libx") else {"g": str(group)}
    path = write_video(tmp_path / name, numbered(120), codec, options=options)
    with av.open(str(path)) as container:
        expected = [frame.to_ndarray() for frame in container.decode(video=0)]
    numbers = sorted(chance.sample(range(120), 12))
    found = [frame.to_ndarray() for frame in FrameIndex(path).frames(numbers)]
    assert np.array_equal(found, [expected[number] for number in numbers])


@pytest.mark.parametrize("reader", ["pyav", "decord", "opencv"])
def test_readers_agree_and_thin_evenly(tmp_path, reader):
    pytest.importorskip({"pyav": "av", "opencv": "cv2"}.get(reader, reader))
    path = write_video(tmp_path / "a.mp4", numbered(210))
    assert read_numbers(path, reader=reader, limit=3) == [0, 100, 200]
    assert [round(frame.seconds) for frame in sample_frames(path, reader=reader)] == list(range(9))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_clip_is_upright(tmp_path, turns):
    stored = [np.rot90(frame, -turns) for frame in numbered(30)]
    assert read_numbers(write_video(tmp_path / "a.mp4", stored, rotation=90 * turns)) == [0, 25]


def write_with(path, frames, prepare):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=25, width=frames[0].shape[1], height=frames[0].shape[0])
        prepare(stream)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_a_mirrored_clip_is_read_as_it_is_shown(tmp_path, turns):
    stored = [np.rot90(frame[:, ::-1], -turns) for frame in numbered(30)]
    path = write_with(tmp_path / "a.mp4", stored, lambda stream: stream.set_display_rotation(90 * turns, hflip=True))
    assert read_numbers(path) == [0, 25]


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert read_numbers(write_with(tmp_path / "a.mp4", [frame[:, ::2] for frame in numbered(30)], widen)) == [0, 25]


@pytest.mark.parametrize("matrix", ["YCgCo", "bt2020c", "smpte2085", "chroma-derived-c", "ICtCp"])
def test_an_unusual_colour_space(tmp_path, matrix):
    path = write_video(tmp_path / "a.mp4", numbered(30), options={"x264-params": f"colormatrix={matrix}"})
    assert read_numbers(path) == [0, 25]


def test_distinct_frames_leave_out_repeats_and_blanks():
    one, other = numbered(256)[15], numbered(256)[240]
    frames = [one * 0, other, one, one, one // 8 * 8]
    assert distinct(frames, 8) == [2, 1] and distinct(frames, 1) == [2] and distinct(frames[:1], 8) == []


def test_a_slide_is_found_once_though_its_speaker_moves():
    chance, frames = np.random.default_rng(0), []
    for second in range(30):
        pixels = numbered(256)[15 if second < 20 else 240]
        pixels[-14:, -24:] = chance.integers(256, size=(14, 24, 1))
        frames.append(chance.integers(256, size=pixels.shape, dtype=np.uint8) if 10 <= second < 14 else pixels)
    found = [frame.seconds for frame in held_still(VideoFrameSample(25 * n, n, own) for n, own in enumerate(frames))]
    assert [seconds for seconds in found if seconds > 2] == [20] and found[0] == 0


def test_siglip_gives_the_vectors_of_transformers(tmp_path):
    from transformers import SiglipConfig, SiglipModel

    tokenizer = word_tokenizer(["<s>", "</s>", "<unk>"], "<s>", "</s>", "<unk>")
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = shape | {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 8}
    theirs = SiglipModel(SiglipConfig(text_config=text, vision_config=shape | {"image_size": 32})).eval()
    theirs.save_pretrained(tmp_path)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    pixels, texts = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8), ["red apple", "boat " * 9]
    ids = [tokenizer.encode(texts[0]).ids + [1] * 4, tokenizer.encode("boat " * 6).ids]
    expected = theirs(torch.tensor(ids), torch.from_numpy(pixels).permute(2, 0, 1)[None] / 127.5 - 1)
    ours = ImageTextModel(str(tmp_path), "float32")
    assert torch.allclose(ours.texts(texts), expected.text_embeds, atol=1e-5)
    assert torch.allclose(ours.pictures([pixels]), expected.image_embeds, atol=1e-5)


def test_variable_rate_no_duration_and_few_frames(tmp_path):
    path = write_video(tmp_path / "a.mkv", numbered(60), times=[10 * n + n * n for n in range(60)], muxer={"live": "1"})
    assert read_numbers(path) == [0, 25, 50]
    assert [frame.seconds for frame in sample_frames(path)] == pytest.approx([0, 0.875, 3])
    assert read_numbers(write_video(tmp_path / "b.mp4", numbered(3))) == [0]


def test_a_cut_off_file_gives_the_frames_it_has_though_its_count_says_more(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered(250), muxer={"movflags": "faststart"}, options={"g": "5"})
    path.write_bytes(path.read_bytes()[: int(0.7 * path.stat().st_size)])
    found = read_numbers(path)
    assert 2 < len(found) < 10 and found == list(range(0, 25 * len(found), 25))


def test_a_tag_that_is_not_utf8(tmp_path):
    path = write_video(tmp_path / "a.avi", numbered(30), "mpeg4")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert read_numbers(path) == [0, 25]


def test_audio_only(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    with pytest.raises(InputError, match=r"a\.mp4: the file has no video track"):
        list(sample_frames(tmp_path / "a.mp4"))


@pytest.mark.parametrize("reader", ["pyav", "decord", "opencv"])
def test_a_playlist_opens_nothing(tmp_path, reader):
    write_video(tmp_path / "other.mp4", numbered(3))
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        url = f"http://127.0.0.1:{own_server.getsockname()[1]}/a.ts"
        for text in (
            "ffconcat version 1.0\nfile other.mp4\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
        ):
            (tmp_path / "a.mp4").write_text(text)
            with pytest.raises(InputError, match="not a readable video"):
                list(sample_frames(tmp_path / "a.mp4", reader=reader))
        own_server.setblocking(False)
        with pytest.raises(BlockingIOError):
            own_server.accept()


def halves():
    pixels = np.full((32, 64, 3), 60, np.uint8)
    pixels[:, 32:] = 200
    return Image.fromarray(pixels)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "RGB"), ("a.jpg", "CMYK"), ("a.jpg", "L"), ("a.png", "RGBA"), ("a.png", "I;16"), ("a.tiff", "I;16"),
     ("a.tiff", "CMYK"), ("a.webp", "RGB"), ("a.gif", "L"), ("a.heic", "RGB")],
)  # fmt: skip
def test_image_formats_give_the_same_pixels(tmp_path, name, mode):
    register_heif_opener()
    deep = Image.fromarray(np.asarray(halves())[..., 0].astype(np.uint16) * 257)
    (deep if mode == "I;16" else halves().convert(mode)).save(tmp_path / name)
    assert np.abs(np.asarray(read_image(tmp_path / name)) - np.asarray(halves()).astype(int)).mean() < 3


def test_exif_rotation_transparency_and_arrays(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    halves().rotate(90, expand=True).save(tmp_path / "a.png", exif=exif)
    assert read_image(tmp_path / "a.png").tobytes() == read_image(np.asarray(halves())).tobytes() == halves().tobytes()
    assert read_image(Image.new("RGBA", (4, 4), (0, 0, 0, 0))).getpixel((0, 0)) == (255, 255, 255)


def test_too_many_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    halves().save(tmp_path / "a.png")
    with pytest.raises(InputError, match="over the limit of 1,000 pixels"):
        read_image(tmp_path / "a.png")


def test_efficientnet_pytorch(tmp_path):
    from efficientnet_pytorch import EfficientNet

    network = EfficientNet.from_name("efficientnet-b0", image_size=64).eval()
    save_file(network.state_dict(), tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "efficientnet-b0"}))
    encoder = ImageEncoder(VisionConfig(library="efficientnet-pytorch", model=str(tmp_path), size=64))
    vectors = encoder.encode([encoder.crop(halves())])
    assert vectors.shape == (1, 1280)
