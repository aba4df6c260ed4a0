"""Keeps an abstract to its entity. A scraped page also holds other stories, teasers and notes on its author."""

from collections.abc import Iterable

import torch
from torch.nn import functional

from topicsum.common.text.words import stems
from topicsum.twag.evidence import Evidence
from topicsum.twag.scheme import Scheme

# Cosines to the paragraphs that name the entity: for one that follows such a paragraph, and for any other.
_GOES_ON, _ALIKE = 0.35, 0.6


def about_entity(evidence: Evidence, schemes: Iterable[Scheme]) -> list[int]:
    """The sentences to keep. A source that never names the entity is kept whole: nothing tells its parts apart."""
    name, units = stems(evidence.entity), evidence.text.sentences
    if not name:
        return list(range(len(units)))
    # A person is soon named by the surname alone.
    is_named = [name[-1] in own or 2 * len(own.intersection(name)) > len(name) for own in evidence.text.stems]
    names = evidence.by_paragraph(torch.tensor(is_named).float()) > 0
    likeness = evidence.paragraph_vectors @ functional.normalize(names.float() @ evidence.paragraph_vectors, dim=0)
    follows = functional.pad(names[:-1], (1, 0))
    is_about = (names | (follows & (likeness > _GOES_ON)) | (likeness > _ALIKE))[evidence.paragraph_of].tolist()
    naming = {unit.document for unit, named in zip(units, is_named, strict=True) if named}
    headings = {unit.heading for unit in units}
    # Under "Plot" or "Habitat", a page does not repeat the name.
    known = {heading for scheme in schemes for heading in headings if scheme.topic_of(heading)}
    return [i for i, unit in enumerate(units) if is_about[i] or unit.document not in naming or unit.heading in known]
