"""The pretrained preset's trained parts: small heads on a frozen sentence encoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from topicsum.twag.evidence import PARAGRAPH_FEATURES, SENTENCE_FEATURES, WORD_SLOTS, Evidence
from topicsum.twag.scheme import Scheme
from topicsum.twag.topic_predictor import Plan, TopicPredictor

OTHER = "other"
MOST_SENTENCES = 12

_GAIN = 8.0  # unit vectors have small entries
_HIDDEN = 64
_PLAN_WIDTH = 32
_WORD_GAIN = 4.0
_BALANCE = 0.15  # how far a rare topic's disadvantage is undone


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, outputs))


class DomainHeads(nn.Module):
    """One scheme's topic detector (eq. 5) and topic predictor."""

    def __init__(self, width: int, topics: int) -> None:
        super().__init__()
        self.detector = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, topics))
        self.from_form = nn.Linear(PARAGRAPH_FEATURES, topics, bias=False)
        self.from_context = nn.Linear(width, topics, bias=False)
        self.from_words = nn.Parameter(torch.zeros(WORD_SLOTS, topics))
        self.log_prior = nn.Parameter(torch.zeros(topics))
        self.group = nn.Linear(3, _PLAN_WIDTH)
        self.identity = nn.Parameter(torch.empty(topics, _PLAN_WIDTH).uniform_(-0.5, 0.5))
        self.predictor = TopicPredictor(_PLAN_WIDTH, topics)

    def topic_logits(self, evidence: Evidence) -> Tensor:
        """[paragraphs, K]. The mean of all the sources lets it discount what every paragraph has in common."""
        ids, offsets, weights = evidence.hashed_words
        words = functional.embedding_bag(ids, self.from_words, offsets, mode="sum", per_sample_weights=weights)
        context = self.from_context(_GAIN * evidence.text.vectors.mean(0))
        meaning = self.detector(_GAIN * evidence.paragraph_vectors)
        return meaning + context + _WORD_GAIN * words + self.from_form(evidence.paragraph_features)

    def detect(self, evidence: Evidence) -> Tensor:
        """Each paragraph's topic."""
        return (self.topic_logits(evidence) - _BALANCE * _GAIN * self.log_prior).argmax(1)

    def prior_loss(self, topics: Tensor) -> Tensor:
        return functional.cross_entropy(_GAIN * self.log_prior.expand(len(topics), -1), topics, reduction="sum")

    def plan(self, evidence: Evidence, topic_of: Tensor, salience: Tensor) -> Plan:
        """g_k is made from how much the sources say on each topic, and how salient that is."""
        members = functional.one_hot(topic_of, len(self.identity)).float().T  # [K, sentences]
        words = members @ evidence.text.lengths
        amounts = [words.log1p() / 2 - 2, (words.sum().log().clamp_max(9) - 6.5).expand(len(words)), members @ salience]
        groups = (self.group(torch.stack(amounts, 1)) + self.identity).tanh()
        return self.predictor(groups[None], words[None] > 0, MOST_SENTENCES + 1)


class Heads(nn.Module):
    def __init__(self, width: int, schemes: Sequence[Scheme]) -> None:
        super().__init__()
        self.domain_names = [*(scheme.name for scheme in schemes), OTHER]
        self.noise = _perceptron(width + PARAGRAPH_FEATURES, 1)
        self.domain = nn.Linear(width, len(self.domain_names))
        self.domains = nn.ModuleList(DomainHeads(width, len(scheme.topics)) for scheme in schemes)
        self.meaning = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 16))
        self.salience = _perceptron(16 + SENTENCE_FEATURES, 2)

    def of(self, domain: str) -> DomainHeads:
        heads = self.domains[self.domain_names.index(domain)]
        assert isinstance(heads, DomainHeads)
        return heads

    def noise_logits(self, evidence: Evidence) -> Tensor:
        """[paragraphs]"""
        return self.noise(torch.cat([_GAIN * evidence.paragraph_vectors, evidence.paragraph_features], 1))[:, 0]

    def domain_logits(self, evidence: Evidence) -> Tensor:
        # Sentences that are near the entity's name count most, since pages also speak of other things.
        weights = evidence.text.lengths * (3 * evidence.text.vectors @ evidence.entity_vector).exp()
        return self.domain(_GAIN * functional.normalize(weights @ evidence.text.vectors, dim=0))

    def salience_logits(self, evidence: Evidence) -> Tensor:
        """[sentences, 2]: for the abstract as a whole, and for its first sentence."""
        return self.salience(torch.cat([self.meaning(_GAIN * evidence.text.vectors), evidence.sentence_features], 1))
