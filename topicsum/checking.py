"""`check`: verifies a summary that came from anywhere."""

from pathlib import Path

from topicsum.common.errors import InputError
from topicsum.pipeline.material import Text, read_text
from topicsum.pipeline.records import Written
from topicsum.pipeline.settings import VerificationSettings
from topicsum.pipeline.verify.verifier import judge_sentences
from topicsum.reading.document import Document
from topicsum.reading.documents import Documents, checked_text, read_file
from topicsum.summary import PageDetails, Sentence, Summary

MAX_SENTENCES = 2000


def check(summary: str | Path | Summary, documents: Documents) -> Summary:
    """A Summary of that very text, in which each sentence has its `sources`, `support`, `supported` and `reason`."""
    if not isinstance(summary, str | Path | Summary):
        raise InputError(f"summary: expected text, a Path or a Summary, not {type(summary).__name__}")
    claimed = Text(
        [read_file(summary) if isinstance(summary, Path) else Document.of_plain(checked_text(str(summary), "summary"))]
    )
    claims = (
        [own.text for own in summary.sentences]
        if isinstance(summary, Summary)
        else [u.quotation for u in claimed.units]
    )
    if not claims:
        raise InputError("summary: it has no sentence to check")
    if len(claims) > MAX_SENTENCES:
        raise InputError(
            f"summary: {len(claims):,} sentences is over the limit of {MAX_SENTENCES:,}; is it the source?"
        )
    text = read_text(documents)
    everything = range(len(text.units))
    verdicts = judge_sentences(
        [Written(claim, everything) for claim in claims], text.units, VerificationSettings(), text.is_english
    )
    sentences = [
        Sentence(claim, text.spans(own.sources), supported=not own.fault, support=own.support, reason=own.fault)
        for claim, own in zip(claims, verdicts, strict=True)
    ]
    return Summary(claimed.texts[0].strip(), sentences, text.texts, details=PageDetails(is_check=True))
