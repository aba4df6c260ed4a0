"""The default TWAG."""

import pytest

from tests import tiny
from topicsum import InputError, summarize
from topicsum.common.model import Source
from topicsum.twag.pretrained import PretrainedTWAG
from topicsum.twag.scheme import load_scheme
from topicsum.twag.wording import as_sentence, with_name

MENU = "Skip to content\n\nSign in\n\nThis site uses cookies. Accept all cookies to continue.\n\n"
STATUS = "The IUCN lists the species as least concern, although the population in Sweden is endangered and protected."
PAGES = [
    MENU + "Adults weigh about three kilograms and have thick fur that turns from brown in summer to white in winter. "
    "They feed mainly on lemmings, voles and the eggs of seabirds.\n\n© 2020 Wildlife Web. All rights reserved.",
    MENU + "The Arctic fox (Vulpes lagopus) is a small fox that lives on the northern tundra.\n\n"
    "Its range covers northern Canada, Alaska, Greenland, Iceland, Scandinavia and Siberia, and many islands.",
    f"{STATUS}\n\nSubscribe to our newsletter\n\nThe species was first described by Carl Linnaeus in 1758 and was long "
    "placed in its own genus, Alopex. Four subspecies are recognised.",
    STATUS.replace("although", "though"),
]


def test_an_abstract_defines_covers_each_topic_and_drops_noise():
    summary = summarize(PAGES, "Arctic fox", model="twag")
    assert summary.text.startswith("The Arctic fox (Vulpes lagopus) is a small fox")
    assert {sentence.topic for sentence in summary.sentences} == set(load_scheme("animal").topics)
    assert summary.text.count("IUCN") == 1
    assert not any(word in summary.text for word in ("cookies", "Sign in", "rights", "newsletter"))
    assert all(sentence.sources for sentence in summary.sentences)


def test_an_abstract_keeps_to_its_entity():
    page = (
        "Dana Holt is an American television host who has presented the evening news since 2015.\n\n"
        "She began as a radio reporter in Denver, and won an award for her coverage of the floods there.\n\n"
        "Holt has also written two books on the history of broadcasting.\n\n"
        "Eating walnuts every day may lower the risk of heart disease, a large new study has found.\n\n"
        "Storms are expected to bring heavy snow to the northern plains over the coming weekend."
    )
    text = summarize(page, "Dana Holt", model="twag").text
    assert "television host" in text and "two books" in text and "walnuts" not in text and "snow" not in text


def test_lengths_and_domains():
    assert len(summarize(PAGES, "Arctic fox", model="twag", sentences=2).sentences) == 2
    assert 15 < len(summarize(PAGES, "Arctic fox", model="twag", max_words=40).text.split()) <= 40
    forced = summarize(PAGES, "Arctic fox", model="twag", domain="film")
    assert {topic.name for topic in forced.topics} <= set(load_scheme("film").topics)
    with pytest.raises(InputError, match="'plant' is not one of film, company, animal, other"):
        summarize(PAGES, model="twag", domain="plant")


def test_another_subject_gets_learned_topics():
    summary = summarize(tiny.TRAM, "Marlow Bay tram", model="twag", domain="other")
    assert len(summary.topics) > 1
    assert all(word in tiny.TRAM.lower() for topic in summary.topics for word in topic.words)


def test_input_that_is_all_noise_has_a_result():
    assert summarize([MENU] * 9, "Arctic fox", model="twag").sentences


def test_wording():
    film = load_scheme("film")
    assert (
        as_sentence("Ann Lee as Kim - Bo Ray as Sam - Cy Fox.", "Cast", film)
        == "The film stars Ann Lee, Bo Ray and Cy Fox."
    )
    assert as_sentence("It won - to some surprise - twice.", "Cast", film) == "It won - to some surprise - twice."
    assert with_name("In 1995, the film was released.", "Heat", film) == "In 1995, Heat was released."
    assert with_name("The film critic was angry.", "Heat", film) == "The film critic was angry."


def test_the_preset_fine_tunes_with_its_backbone(bart):
    model = PretrainedTWAG.create(PretrainedTWAG.Config(backbone=bart, frozen=False, schemes=["film"]), [])
    passages, labels = (
        ["the apple is red.", "Sign in", "the boat is near the door."],
        ["film:Plot", "NOISE", "film:Cast"],
    )
    losses = model.losses([Source(passages, "apple", summary="the apple is red.\nthe boat is near.", labels=labels)])
    losses["total"].backward()
    assert set(losses) == {"total", "noise", "domain", "detector", "salience", "topics", "stop", "nll"}
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
