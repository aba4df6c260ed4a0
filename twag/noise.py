"""Patterns that pick clear cases of web boilerplate, and of prose, for detectors to learn from."""

import regex

from topicsum.common.text.sentences import ends_sentence
from topicsum.common.text.words import count_words

_MARKUP = r"href=|</?\w+>|https?://|\bwww\.|\{\{|\}\}|function\s*\(|\bjavascript\b|&\w+;|^\(meta data\)|\]\]"
_NOTICE = (
    r"\b(?:uses?|accept|of|enable|disable) cookies\b|\bcookie (?:policy|settings|preferences)|©|all rights reserved"
    r"|^copyright\b|privacy (?:policy|notice)|terms (?:of (?:use|service)|(?:and|&) conditions)|\byour browser\b"
)
_APPEAL = (
    r"^(?:please )?(?:sign (?:up|in)|log ?in|subscribe|click|follow us|share (?:this|on)|skip to|read more)\b"
    r"|\bclick here\b|\b(?:our|the) newsletter\b|\byour (?:e-?mail|inbox|account|password|subscription|comment)\b"
    r"|^advertisement\b|\bad ?blocker\b"
)
_CITATION = r"\bretrieved (?:on )?(?:\d|\w+ \d)|\barchived from the original\b|\bISBN\b|\bdoi:|\bpp\. \d|^\^"
_BOILERPLATE = regex.compile("|".join((_MARKUP, _NOTICE, _APPEAL, _CITATION)), regex.IGNORECASE)
_MENU_WORDS, _PROSE_WORDS, _NOTICE_WORDS = 4, 8, 60


def is_boilerplate(line: str) -> bool:
    words = count_words(line)
    is_menu = (words <= _MENU_WORDS or line.count("|") > 2) and not ends_sentence(line)
    return is_menu or (words <= _NOTICE_WORDS and bool(_BOILERPLATE.search(line)))


def is_prose(line: str) -> bool:
    return count_words(line) >= _PROSE_WORDS and ends_sentence(line) and not _BOILERPLATE.search(line)
