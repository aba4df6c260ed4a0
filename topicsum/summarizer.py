"""`summarize` and `Summarizer`."""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from topicsum.common.checkpoint import load_checkpoint, read_config
from topicsum.common.errors import InputError
from topicsum.common.media.encoder import ImageEncoder, VisionConfig
from topicsum.common.model import Model
from topicsum.common.search import Decoding
from topicsum.common.text.embedding import sentence_encoder
from topicsum.common.transformer.loading import choose_device, choose_precision
from topicsum.kinds import SHIPPED, checkpoint_folder, class_of
from topicsum.pipeline.draft import Draft, Job, Written
from topicsum.pipeline.finish import as_written, bare_window, finish, is_short, unchanged
from topicsum.pipeline.length import DEFAULT_WORDS, Length, whole_sentences
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Selector, selector_in
from topicsum.pipeline.write import write_windows
from topicsum.reading.documents import Documents
from topicsum.reading.sides import Sides
from topicsum.summary import Summary

_BATCH = 8  # documents decoded together; on a CPU more gain nothing and cost memory
_GPU_BATCH = 32
_LOADING = threading.RLock()


class Summarizer:
    """A model, and the pipeline around it. Its weights are loaded on first use, and threads may share it.

    `model` is "uss", "twag", a checkpoint folder or a Hub id. `precision` is "int8", "bfloat16" or "float32", by
    default the fastest on the device. `select` and `ground` override the checkpoint's own pipeline settings.
    """

    def __init__(
        self,
        model: str | Path = "uss",
        *,
        device: str | None = None,
        precision: str | None = None,
        select: bool | None = None,
        ground: bool | None = None,
    ) -> None:
        self.folder = checkpoint_folder(model)
        self.config = read_config(self.folder)
        if not class_of(self.config.kind).writes:
            raise InputError(f"{model}: a {self.config.kind} checkpoint does not write summaries")
        steps = {name: value for name, value in (("select", select), ("ground", ground)) if value is not None}
        self.pipeline = self.config.pipeline.replace(**steps)
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device)
        self.image_encoder = ImageEncoder(VisionConfig(**self.config.model.get("vision", {})))
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        with _LOADING:
            if self._model is None:
                self._model = load_checkpoint(self.folder, class_of, self.precision)[0].to(self.device)
            return self._model

    @property
    def selector(self) -> Selector:
        with _LOADING:
            return selector_in(self.folder / self.pipeline.salience if self.pipeline.salience else SHIPPED / "salience")

    def load(self) -> "Summarizer":
        """Load the weights now, and not in the first call."""
        if self.model and self.pipeline.select:
            sentence_encoder(self.selector.model.config.encoder)
        return self

    def __call__(
        self,
        document: Documents,
        side: Sides = None,
        *,
        max_words: int | None = None,
        sentences: int | None = None,
        decoding: Decoding | None = None,
        domain: str | None = None,
    ) -> Summary:
        asked = Length.asked(max_words, sentences)
        return self._summarize([Material(document, side, self.image_encoder)], asked, decoding, domain)[0]

    def batch(
        self,
        documents: Sequence[Documents],
        sides: Sequence[Sides] | None = None,
        *,
        max_words: int | None = None,
        sentences: int | None = None,
        decoding: Decoding | None = None,
        domain: str | None = None,
    ) -> list[Summary]:
        """One summary for each document: the same as one call each, but faster."""
        asked = Length.asked(max_words, sentences)
        if isinstance(documents, str | Path) or isinstance(sides, str | Path):
            raise InputError("batch takes a list of documents, and a list with a side (or None) for each")
        if sides is not None and len(sides) != len(documents):
            raise InputError(f"batch got {len(documents)} documents but {len(sides)} sides")
        materials = self._read_each(documents, [None] * len(documents) if sides is None else sides)
        summaries = []
        while group := list(islice(materials, _BATCH if self.device.type == "cpu" else _GPU_BATCH)):
            summaries += self._summarize(group, asked, decoding, domain)
        return summaries

    def _read_each(self, documents: Sequence[Documents], sides: Sequence[Sides]) -> Iterator[Material]:
        for number, (document, side) in enumerate(zip(documents, sides, strict=True)):
            try:
                yield Material(document, side, self.image_encoder)
            except InputError as error:
                raise InputError(f"batch item {number}: {error}") from error

    def _summarize(
        self, materials: list[Material], asked: Length | None, decoding: Decoding | None, domain: str | None
    ) -> list[Summary]:
        if not isinstance(decoding, Decoding | None):
            raise InputError(f"decoding: expected a topicsum.Decoding, not {type(decoding).__name__}")
        if domain is not None and self.config.kind != "twag-pretrained":
            raise InputError('domain: only model="twag" takes one')
        decoding, pipeline = self.config.decoding.overridden_by(decoding), self.pipeline
        if not pipeline.select:
            return self._without_selection(materials, asked, decoding)

        summaries: dict[int, Summary] = {}
        jobs: dict[int, Job] = {}
        for number, material in enumerate(materials):
            if is_short(material, asked):
                summaries[number] = unchanged(material)
            elif material.language != pipeline.language:
                weights = self.selector.weigh(material)
                job = Job(material, asked or Length.default(DEFAULT_WORDS, material.words))
                summaries[number] = finish(job, Draft([], weights.ranked(), [], weights.picture_vectors), False)
            else:
                jobs[number] = Job(material, asked or Length.default(pipeline.words, material.words))
        drafts = self._write(list(jobs.values()), decoding, domain) if jobs else []
        for (number, job), draft in zip(jobs.items(), drafts, strict=True):
            summaries[number] = finish(job, draft, pipeline.ground)
        return [summaries[number] for number in range(len(materials))]

    def _write(self, jobs: list[Job], decoding: Decoding, domain: str | None) -> list[Draft]:
        if self.config.kind == "twag-pretrained":
            from topicsum.pipeline.abstract import write_abstract

            return [write_abstract(self.model, self.selector, job, decoding, domain) for job in jobs]
        return write_windows(self.model, self.selector, jobs, decoding, narrow=self.pipeline.words is not None)

    def _without_selection(self, materials: list[Material], asked: Length | None, decoding: Decoding) -> list[Summary]:
        texts = self.model.write([material.whole_source() for material in materials], decoding)
        summaries = []
        for material, text in zip(materials, texts, strict=True):
            if material.sentences and (asked or self.pipeline.ground):
                window = bare_window(material)
                draft = Draft([Written(sentence, window) for sentence in whole_sentences(text)], window)
                job = Job(material, asked or Length.default(None, material.words))
                summaries.append(finish(job, draft, self.pipeline.ground))
            else:
                summaries.append(as_written(material, text))
        return summaries


_loaded: dict[Path, Summarizer] = {}


def summarize(
    document: Documents,
    side: Sides = None,
    *,
    model: str | Path = "uss",
    max_words: int | None = None,
    sentences: int | None = None,
    decoding: Decoding | None = None,
    domain: str | None = None,
) -> Summary:
    """Summarize a text, a file, a folder or a list of them, steered by any mix of texts, images and videos.

    A `str` is always text, and a `Path` is a file. The model stays loaded between calls.
    """
    with _LOADING:
        folder = checkpoint_folder(model).resolve()
        if folder not in _loaded:
            _loaded[folder] = Summarizer(model)
    return _loaded[folder](document, side, max_words=max_words, sentences=sentences, decoding=decoding, domain=domain)
