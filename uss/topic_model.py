"""A topic model trained on its own: the UTM, or GSM and W-LDA to compare it with."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from topicsum.common.media.encoder import VisionConfig
from topicsum.common.model import Model, Source
from topicsum.common.settings import Settings
from topicsum.common.text.vocabulary import Vocabulary, topic_words
from topicsum.common.topics.neural import TopicConfig
from topicsum.uss.unified_topic_model import Bags, UnifiedTopicModel


class TopicModelConfig(Settings):
    topics: TopicConfig = TopicConfig()
    unified_topics: bool = True
    vision: VisionConfig = VisionConfig()


class TopicModel(Model):
    Config = TopicModelConfig
    config: TopicModelConfig
    writes = False

    def __init__(self, config: TopicModelConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.utm = UnifiedTopicModel(config.topics, len(vocabulary.words), config.vision.width, config.unified_topics)

    @classmethod
    def choose_words(cls, config: TopicModelConfig, corpus: Iterable[Source]) -> list[str]:
        return topic_words((source.text for source in corpus), config.topics.words)

    @property
    def vision(self) -> VisionConfig:
        return self.config.vision

    def losses(self, sources: Sequence[Source]) -> dict[str, Tensor]:
        bags = Bags.of(sources, self.vocabulary, self.vision.width, self.device)
        summaries = self.vocabulary.bags([source.summary for source in sources]).to(self.device)
        return {"total": self.utm.loss(self.utm.infer(bags), bags, summaries)}
