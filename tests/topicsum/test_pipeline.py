import pytest

from topicsum.pipeline.compose import compose
from topicsum.pipeline.ground import Line, ground
from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material

SOURCE = [
    "Mary Smith opened the bakery in Leeds with 12 staff.",
    "She did not renew the lease on the second shop.",
    "John Doe bought the flour mill in York.",
]


@pytest.fixture
def material():
    return Material(" ".join(SOURCE), None, None)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Smith opened the bakery with twelve staff.", None),
        ("Mary Smith opened the bakery in Leeds with 15 staff.", SOURCE[0]),
        ("Mary Smith opened the bakery in Paris.", SOURCE[0]),
        ("Mary Doe opened the bakery in Leeds.", SOURCE[0]),
        ("She did renew the lease on the second shop.", SOURCE[1]),
        ("John Doe did not buy the flour mill in York.", SOURCE[2]),
    ],
)
def test_an_unsupported_sentence_gives_way_to_its_source(material, written, expected):
    line = ground(written, material, range(3))
    assert (line.text, line.replaced) == (expected or written, expected is not None)


def test_a_sentence_with_no_source_is_dropped(material):
    assert ground("Follow CNN's coverage on Twitter for more of the stories.", material, range(3)) is None


def test_speech_keeps_its_speaker():
    meeting = Material("Ann: We buy the red van.\nBob: I want a bicycle for town.\nAnn: Fine.\nBob: Good.", None, None)
    assert ground("Ann: I want a bicycle.", meeting, range(4)).text == "Bob: I want a bicycle."


def test_a_summary_does_not_open_with_a_pronoun(material):
    assert [line.text for line in compose(material, [Line(SOURCE[1], [1])], [1, 0, 2], Length(20, 25))] == SOURCE[:2]
