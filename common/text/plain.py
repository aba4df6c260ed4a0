"""Finds the blocks of a text that has no markup of its own."""

from topicsum.common.text.blocks import Block, Kind
from topicsum.common.text.sentences import LIST_MARKER, SPEAKER, paragraph_offsets


def plain_blocks(text: str) -> list[Block]:
    paragraphs = paragraph_offsets(text)
    is_transcript = sum(bool(SPEAKER.match(text, *span)) for span in paragraphs) >= max(4, 0.4 * len(paragraphs))
    blocks = []
    for start, end in paragraphs:
        if is_transcript and (label := SPEAKER.match(text, start, end)):
            blocks.append(Block(Kind.TURN, label.end(), end, speaker=label[0].strip(": ")))
        elif marker := LIST_MARKER.match(text, start, end):
            blocks.append(Block(Kind.ITEM, marker.end(), end))
        else:
            blocks.append(Block(Kind.PARAGRAPH, start, end))
    return blocks
