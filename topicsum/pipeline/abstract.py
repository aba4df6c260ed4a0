"""Steps 2 and 3 for the pretrained TWAG, which selects by topic and writes a sentence at a time."""

from collections import Counter

from topicsum.common.model import Model
from topicsum.common.search import Decoding
from topicsum.pipeline.draft import Draft, Job, Written
from topicsum.pipeline.select import Selector
from topicsum.summary import Topic
from topicsum.twag.heads import MOST_SENTENCES
from topicsum.twag.pretrained import PretrainedTWAG

_SHORT_SENTENCE = 12  # words


def write_abstract(model: Model, selector: Selector, job: Job, decoding: Decoding, domain: str | None) -> Draft:
    assert isinstance(model, PretrainedTWAG)
    material, length = job
    entity = next(iter(material.side.texts), "")
    most = MOST_SENTENCES if length.is_free else length.sentences or 1 + length.most // _SHORT_SENTENCE
    topic_model = selector.model.utm, selector.model.vocabulary
    outline = model.outline(material.sentences, entity, domain, topic_model, most)
    steps = outline.planned_steps if length.is_free else outline.steps
    written: list[Written] = []
    for step, text in zip(steps, model.write_steps(steps, decoding), strict=True):
        if text and length.has_room([line.text for line in written], text):
            written.append(Written(text, [step.anchor], outline.topics[step.topic], quoted=text == step.text))

    counts = Counter(line.topic or "" for line in written)
    topics = [
        Topic(name, count / len(written), _headings(model, outline.domain, name))
        for name, count in counts.most_common()
    ]
    topic_of = {index: outline.topics[topic] for index, topic in outline.topic_of.items()}
    return Draft(written, list(topic_of), topics, own_words=model.config.frozen, topic_of=topic_of)


def _headings(model: PretrainedTWAG, domain: str, topic: str) -> list[str]:
    return model.schemes[domain].topics[topic] if domain in model.schemes else topic.split(", ")
