import pytest

from topicsum.pipeline.compose import compose
from topicsum.pipeline.ground import Line, ground
from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.write import with_stops

SOURCE = [
    "Mary Smith opened the bakery in Leeds with 12 staff.",
    "She did not renew the lease on the second shop.",
    "John Doe bought the flour mill in York.",
    "However, the mill has barely made a profit since.",
    'He called the deal "a fair price for an old ruin".',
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
        ("The mill has made a profit since.", SOURCE[3]),
        ('He called the deal "a fair price".', None),
        ('He called the deal "an old price".', SOURCE[4]),
    ],
)
def test_an_unsupported_sentence_gives_way_to_its_source(material, written, expected):
    line = ground(written, material, range(5))
    assert (line.text, line.replaced) == (expected or written, expected is not None)


def test_source_words_in_a_new_order_are_not_trusted(material):
    assert ground("The staff in the bakery bought Smith a lease.", material, range(5), own_words=True).replaced


def test_an_invented_attribution_goes(material):
    assert (
        ground("John Doe bought the flour mill, he says.", material, range(5)).text == "John Doe bought the flour mill."
    )


def test_a_sentence_that_ends_in_a_quotation_gets_its_stop():
    read = "She was 'not happy' that Leeds lost. The 'Old Mill' Inn shut."
    assert (
        with_stops("She was 'not happy' The 'Old Mill' Inn shut.", read)
        == "She was 'not happy'. The 'Old Mill' Inn shut."
    )
    assert with_stops("She was 'not happy' Leeds lost.", read) == "She was 'not happy' Leeds lost."


def test_a_sentence_with_no_source_is_dropped(material):
    assert ground("Follow CNN's coverage on Twitter for more of the stories.", material, range(3)) is None


def test_speech_keeps_its_speaker():
    meeting = Material("Ann: We buy the red van.\nBob: I want a bicycle for town.\nAnn: Fine.\nBob: Good.", None, None)
    assert ground("Ann: I want a bicycle.", meeting, range(4)).text == "Bob: I want a bicycle."


def test_a_summary_does_not_open_with_a_pronoun(material):
    assert [line.text for line in compose(material, [Line(SOURCE[1], [1])], [1, 0, 2], Length(20, 25))] == SOURCE[:2]


def composed(material, indices, wanted=()):
    lines = [Line(SOURCE[index], [index]) for index in indices]
    return [line.text for line in compose(material, lines, [0], Length(60, 80, is_free=True), wanted)]


def test_a_pronoun_does_not_pass_to_another_person(material):
    assert composed(material, [2, 1]) == [SOURCE[2], SOURCE[0], SOURCE[1]]


def test_a_link_stays_only_after_what_it_answers(material):
    assert composed(material, [2, 3]) == SOURCE[2:4]
    assert composed(material, [0, 3]) == [SOURCE[0], "The mill has barely made a profit since."]


def test_wanted_sentences_are_added_in_order_if_they_can_stand_there(material):
    assert composed(material, [2], wanted=[0, 1, 4]) == SOURCE[:3]
