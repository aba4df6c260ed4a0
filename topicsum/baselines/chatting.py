"""A chat model alone: it reads the documents as they are, and nothing checks what it writes."""

from collections.abc import Sequence
from dataclasses import dataclass

from topicsum.baselines.generating import model_input
from topicsum.common.data.dataset import Example
from topicsum.common.text.words import first_words
from topicsum.pipeline.length import DEFAULT_WORDS
from topicsum.pipeline.settings import WritingSettings
from topicsum.pipeline.write.chat import Chat, Instruction, find_chat


@dataclass(frozen=True)
class Chatting:
    name: str
    words: int | None = None
    sentences: int | None = None
    device: str | None = None

    def load(self) -> None:
        self._chat()

    def __call__(self, examples: Sequence[Example]) -> list[str]:
        words = self.words or DEFAULT_WORDS
        asks = (Instruction(model_input(own, False), " ".join(own.side), words, self.sentences) for own in examples)
        texts = [self._chat().reply(instruction).text for instruction in asks]
        return [first_words(text, self.words) if self.words else text for text in texts]

    def _chat(self) -> Chat:
        return find_chat(self.name, self.device, WritingSettings().timeout)
