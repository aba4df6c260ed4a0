"""Names the topics of what was selected."""

import torch
from torch import Tensor

from topicsum.common.model import Source
from topicsum.common.topics.neural import naming_words
from topicsum.pipeline.material import Text
from topicsum.summary import PageDetails, Topic
from topicsum.uss.model import USS
from topicsum.uss.salience import Salience
from topicsum.uss.unified_topic_model import Bags

_SHOWN = 5
_NAMING_CHARACTERS = 10_000
_LEAST_WEIGHT = 0.08  # for any but the strongest topic


@torch.inference_mode()
def describe_topics(model: USS | Salience, read: Source, text: Text) -> tuple[list[Topic], PageDetails]:
    words = model.vocabulary.words
    bags = Bags.of([read], model.vocabulary, model.vision.width, model.device)
    inferred = model.utm.infer(bags)
    opening = model.vocabulary.bags([text.texts[0][:_NAMING_CHARACTERS]])[0].to(model.device)
    theta, unused = inferred.theta[0].float(), 2 * bags.document[0] + opening
    distinctiveness = model.utm.distinctiveness()
    topics: list[Topic] = []
    shown = []
    for index in theta.argsort(descending=True)[:_SHOWN].tolist():
        # A topic is named by those of its words that this text holds.
        own = naming_words(distinctiveness[index], unused)
        if own and (not topics or (len(own) > 1 and theta[index] >= _LEAST_WEIGHT)):
            unused[own] = 0
            top = [words[word] for word in distinctiveness[index].topk(min(10, len(words))).indices.tolist()]
            topics.append(Topic(", ".join(words[word] for word in own), float(theta[index]), top))
            shown.append(index)

    def shares(logits: Tensor) -> list[float]:
        return logits[0].float().softmax(0)[shown].tolist()

    def attention(summary: str) -> list[tuple[str, list[float]]]:
        assert isinstance(model, USS)
        return [(piece, [row[index] for index in shown]) for piece, row in model.topic_attention_along(read, summary)]

    distributions = {"document": shares(inferred.document.mean)}
    if inferred.side is not None and bags.has_side[0]:
        distributions["side"] = shares(inferred.side.mean)
    return topics, PageDetails(topic_shares=distributions, attention=attention if isinstance(model, USS) else None)
