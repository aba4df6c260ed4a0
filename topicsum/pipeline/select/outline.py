"""Selection for the pretrained TWAG, which plans an abstract by topic."""

from collections import Counter
from dataclasses import dataclass, field

from topicsum.common.text.words import count_words
from topicsum.pipeline.length import Length
from topicsum.pipeline.records import Purpose, Request, Selection
from topicsum.pipeline.select.selector import Selector, is_short
from topicsum.summary import SideUse, Topic
from topicsum.twag.heads import MOST_SENTENCES
from topicsum.twag.outline import Step
from topicsum.twag.pretrained import PretrainedTWAG

_SHORT_SENTENCE = 12  # words


@dataclass
class OutlineSelection(Selection):
    steps: list[Step] = field(default_factory=list)


@dataclass(frozen=True)
class OutlineSelector:
    planner: PretrainedTWAG  # Its backbone need not be loaded.
    general: Selector  # for text that is short, or in another language

    def __call__(self, request: Request) -> Selection:
        material, length = request.material, request.length or Length.free()
        if material.text.language != self.general.settings.language or is_short(material.text, request.length):
            return self.general(request)
        side, salience = material.side, self.general.salience
        entity_item, entity = next(iter(side.texts_by_item.items()), (None, ""))
        most = MOST_SENTENCES if length.is_free else length.sentences or 1 + length.most // _SHORT_SENTENCE
        outline = self.planner.outline(
            material.units, entity, request.domain, (salience.utm, salience.vocabulary), most
        )
        steps, words = list[Step](), 0
        for step in outline.planned_steps if length.is_free else outline.steps:
            if length.holds(words + count_words(step.text), len(steps) + 1) or not steps:
                steps.append(step)
                words += count_words(step.text)

        topic_of = {index: outline.topics[topic] for index, topic in outline.topic_of.items()}
        schemes, anchors = self.planner.schemes, [step.anchor for step in steps]
        topics = [
            Topic(
                name,
                count / len(steps),
                schemes[outline.domain].topics[name] if outline.domain in schemes else name.split(", "),
            )
            for name, count in Counter(topic_of[anchor] for anchor in anchors).most_common()
        ]
        sides = [SideUse(name, item == entity_item) for item, name in enumerate(side.names)]
        return OutlineSelection(
            material,
            Purpose.FOCUS,
            length,
            sides,
            anchors,
            anchors,
            [*anchors, *topic_of],
            topics=topics,
            topic_of=topic_of,
            steps=steps,
        )
