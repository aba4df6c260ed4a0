"""E-mail: what its sender wrote or forwarded, without quoted history and signatures."""

from collections.abc import Sequence
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path
from typing import cast

import regex

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.common.text.encoding import decode
from topicsum.common.text.lists import AMOUNT
from topicsum.common.text.sentences import ends_sentence
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.limits import read_bytes
from topicsum.reading.markup import add_html, parse_html

_LONGEST_SIGNATURE_LINE = 80  # characters
_MOST_SIGNATURE_LINES = 12
_FEWEST_WORDS = 4  # in a sentence, as against a name or a job title
_LOOKAHEAD = 4  # lines
_SIGNATURE_MARK = "-- "

_PREFIXES = regex.compile(r"(?i)^(?:(?:re|aw|sv|fwd?|wg|tr|rv) ?: *)+")
_FORWARD_PREFIX = regex.compile(r"(?i)(?:fwd?|wg|tr|rv) ?:")
_FORWARD = regex.compile(
    r"(?i)-+ ?(?:forwarded|weitergeleitete|message transféré|mensaje reenviado).*|begin forwarded message:"
)
_ORIGINAL = regex.compile(
    r"(?i)-+ ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original) ?-+"
)
_FIELD = regex.compile(
    r"(?i)\*?(?:(?P<sender>from|von|de)|(?P<date>sent|date|gesendet|datum|envoyé|enviado|fecha)"
    r"|to|cc|subject|reply-to|importance|an|betreff|à|objet|para|asunto) ?:"
)
_ATTRIBUTION = regex.compile(
    r"(?:(?:On|Am|Le|El|Il|Op|Em) (?=.*\d)|(?=.*@)).{0,200}"
    r"\b(?:wrote|writes|schrieb|écrit|escribió|scritto|schreef|escreveu)\b.{0,80}:"
)
_DISCLAIMER = regex.compile(
    r"(?i)(?:confidentiality notice|disclaimer): th"
    r"|this (?:e-?mail|message)(?:,? (?:and|including) .{0,50})?"
    r" (?:is|are|may (?:be|contain)|contains) .{0,20}(?:confidential|intended)"
)
_SIGN_OFF = regex.compile(
    r"(?i)(?:(?:best|kind|warm|many|with) )*(?:regards|wishes|thanks|thank you|best|cheers|sincerely|yours \w+)[,!.]?"
    r"|--|sent from my \w+(?: \w+)?|get outlook for \w+"
)
# Mail servers may pad lines, and the decoder then misses the name of an encoding, or a "=" that joins two lines.
_LINE_END = regex.compile(rb"(?i)(?:(?<==|quoted-printable|base64)[ \t]+)?(?:\r\n?|\n)")
_QUOTE_MARK = regex.compile(r"^> ?")


def read_eml(path: Path) -> Document:
    source = _LINE_END.sub(b"\n", read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    message = message_from_bytes(source.lstrip(), policy=policy.default)
    if not any(field in message for field in ("from", "subject", "content-type")):
        raise InputError(f"{path}: not an e-mail")
    flow = Flow(path)
    flow.add(Kind.HEADING, _PREFIXES.sub("", message.get("subject", "")))
    _add_message(flow, message)
    return flow.build()


def _add_message(flow: Flow, message: EmailMessage) -> None:
    is_forward = bool(_FORWARD_PREFIX.match(message.get("subject", "")))
    # Only the HTML form shows what is struck out, and where a table's cells are.
    if body := message.get_body(("html", "plain")):
        content = cast(bytes, body.get_payload(decode=True))
        text = body.get_content() if body.get_content_charset() else decode(content, flow.path)
        if body.get_content_subtype() == "html":
            _add_html(flow, text, is_forward)
        else:
            if str(body.get_param("format")).lower() == "flowed":
                joint = "" if str(body.get_param("delsp")).lower() == "yes" else " "
                text = regex.sub(r"(?m)(?<!^--) \r?\n(?![>\r\n])", joint, text)
            flow.add_plain("\n".join(_own_lines(text.splitlines(), is_forward)))
    for attachment in message.iter_attachments():
        if attachment.get_content_type() == "message/rfc822":
            _add_message(flow, attachment.get_content())


def _add_html(flow: Flow, page: str, is_forward: bool) -> None:
    root, whole = parse_html(page, flow.path), Flow(flow.path)
    # They are replaced by the marks that plain text has for them, so that one set of rules reads both.
    quotes = "//blockquote[@type='cite' or contains(@class, 'gmail_quote')] | //*[contains(@class, 'yahoo_quoted')]"
    signatures = "//*[contains(@class, 'gmail_signature') or contains(@class, 'moz-signature') or @id='Signature']"
    for mark, xpath in ((">", quotes), ("--", signatures)):
        for element in root.xpath(xpath):
            if mark == "--" or not (is_forward or "forwarded message" in element.text_content()[:200].lower()):
                element.clear(keep_tail=True)
                element.tag, element.text = "div", mark
    add_html(whole, root)
    lines = [(part.text or " ".join(part.cells)).split("\n") for part in whole.parts]
    kept = iter(_own_lines([line for own in lines for line in own], is_forward))
    for part, own in zip(whole.parts, lines, strict=True):
        if text := "\n".join(next(kept) for _ in own).strip():
            flow.parts.append(replace(part, text=text))


def _own_lines(lines: Sequence[str], is_forward: bool) -> list[str]:
    """The lines, with those of history, signatures and repeated headers made blank."""
    kept = list(lines)
    is_skipping = in_header = has_history = False
    signature_lines = 0  # how many more there may be
    for number in range(len(kept)):
        line = kept[number].strip()
        following = [own.strip() for own in kept[number + 1 : number + 1 + _LOOKAHEAD]]
        next_line = next(filter(None, following), "")
        is_own = False
        if _FORWARD.fullmatch(line.lstrip("> ")) and not has_history:
            is_skipping, in_header, is_forward, signature_lines = False, True, False, 0
            if next_line.startswith(">"):
                kept[number:] = [_QUOTE_MARK.sub("", own) for own in kept[number:]]
        elif in_header and (_FIELD.match(line) or not line):
            pass
        elif _opens_header(line, following):
            # Outlook marks what is forwarded as it marks history: only the subject tells them apart.
            is_skipping = has_history = not is_forward
            in_header, is_forward, signature_lines = True, False, 0
        elif count := _attribution_lines(line, following):
            kept[number : number + count] = [""] * count
            has_history = True
            is_skipping |= not next(filter(None, following[count - 1 :]), "").startswith(">")
        elif kept[number] == _SIGNATURE_MARK or _DISCLAIMER.match(line):
            is_skipping = True
        elif _SIGN_OFF.fullmatch(line) and _may_follow_sign_off(next_line):
            signature_lines = _MOST_SIGNATURE_LINES
        elif line.startswith(">"):
            is_own = not has_history and bool(AMOUNT.match(line[1:].lstrip()))  # "> 40 kg"
        elif signature_lines and not _is_sentence(line):
            signature_lines -= bool(line)
        else:
            is_own, in_header, signature_lines = True, False, 0
        if is_skipping or not is_own:
            kept[number] = ""
    return kept


def _opens_header(line: str, following: Sequence[str]) -> bool:
    sender, *others = (_FIELD.match(own) for own in (line, *following))
    is_header = sender and sender["sender"] and any(field and field["date"] for field in others)
    return bool(is_header or _ORIGINAL.fullmatch(line))


def _attribution_lines(line: str, following: Sequence[str]) -> int:
    """How many lines "On Monday, Ann wrote:" takes, if it starts here. Prose says that too, but quotes no address."""
    for count, own in enumerate((line, " ".join([line, *following[:1]])), 1):
        if _ATTRIBUTION.fullmatch(own) and (count == 1 or (line.startswith("On ") and not ends_sentence(line))):
            is_quoting = next(filter(None, following[count - 1 :]), "").startswith(">")
            return count if is_quoting or "@" in own else 0
    return 0


def _is_sentence(line: str) -> bool:
    return (
        len(line) > _LONGEST_SIGNATURE_LINE
        or (len(line.split()) >= _FEWEST_WORDS and ends_sentence(line))
        or line.endswith(":")
    )


def _may_follow_sign_off(line: str) -> bool:
    """Whether what comes after "Thanks" is a name or history, and not the rest of the message."""
    is_name = line.count(" ") < _FEWEST_WORDS and not line.endswith((".", "?"))
    return is_name or line.startswith(("-", ">", "_")) or bool(_FIELD.match(line) or _ATTRIBUTION.fullmatch(line))
