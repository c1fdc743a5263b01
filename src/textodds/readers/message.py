"""One mail message as one text: `Name: value` lines, a blank line, then what a reader would see of the body.

Nothing here fetches or runs anything, and no message is refused: senders choose what it looks like.
"""

import codecs
import html
import re
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.policy import Compat32
from typing import Any

from textodds import limits
from textodds.readers.decoding import guess_encoding

VERDICT_HEADER = "X-Textodds"

# What filters and mail clients add after delivery gives the label away in training, and is absent in use. Dates and
# mailboxes tell only how a class was collected. A mailing list repeats its List-Id in many fields, drowning the rest.
_NOT_LEARNED = re.compile(
    rf"{VERDICT_HEADER}|x-(spam|bogosity|rspamd|dspam|mozilla|gm-|gmail-labels|evolution|keywords|label|uid|imap)"
    r"|(x-)?status$|content-length$|lines$|(.*-)?date$|delivered-to"
    r"|list-(?!id)|x-beenthere|x-mailman|errors-to|sender$|precedence",
    re.IGNORECASE,
)
# Mail programs that name one of these character sets often write its superset.
_SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
_NOT_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape")
_MAILBOX_AND_TIME = re.compile(r"\sfor\s[^;]*|;[^;]*$")
_HOST = re.compile(r"://(?:[^\s/@\"'<>]{1,200}@)?([\w.-]{1,253})")
# Each pattern also matches where its end is missing, so that no text is scanned twice.
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"<(?:/?([a-zA-Z][a-zA-Z0-9]*)|[!?])[^>]*>?")
_BREAKING_TAG = re.compile(r"<(?=/?(?:br|p|div|t[dhr]|table|title|li|h[1-6r]|option|center|blockquote|img)\b)", re.I)
_LONG_NUMBER = re.compile(r"&#0*(\d{1,8})\d*")
_SHORTEST_ALTERNATIVE = 200


class _Part(Message):
    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > limits.MAX_MIME_DEPTH:
            raise RecursionError
        super().attach(payload)


class _Policy(Compat32):
    """Leaves header fields as they were written, but short: the library takes quadratic time over some long ones."""

    message_factory = _Part

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[: limits.MAX_MAIL_FIELD_BYTES]


_POLICY = _Policy()


def message_text(raw: bytes) -> str:
    """The text that models learn from and judge, for a message with or without its mbox `From ` line."""
    raw = raw[: limits.MAX_MAIL_BYTES].removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        message = message_from_bytes(raw, policy=_POLICY)
    except (RecursionError, ValueError, TypeError):  # Then the body counts as it stands.
        message = BytesHeaderParser(policy=_POLICY).parsebytes(raw)
    fields = [(name, _field(name, value)) for name, value in message.items() if not _NOT_LEARNED.match(name)]
    body = _body(message, fields)
    lines = (f"{re.sub('[^A-Za-z0-9]', '', name) or 'Other'}: {' '.join(value.split())}\n" for name, value in fields)
    return f"{''.join(lines) or 'Header: none' + chr(10)}\n{body}"


def _field(name: str, value: str) -> str:
    if name.lower() == "received":
        value = _MAILBOX_AND_TIME.sub("", value)
    if not value.isascii():
        value = _decode(value.encode(errors="surrogateescape"), None)
    if "=?" in value:
        with suppress(HeaderParseError, ValueError):
            return "".join(map(_header_word, decode_header(value)))
    return value


def _header_word(word: tuple[bytes | str, str | None]) -> str:
    text, charset = word
    if isinstance(text, str):
        return text
    return _decode(text, charset) if charset else text.decode("raw-unicode-escape", "replace")


def _body(part: Message, fields: list[tuple[str, str]]) -> str:
    """The text of a part and of those inside it. Link hosts, HTML tags and attachments are added to `fields`."""
    if part.is_multipart():
        children: Any = part.get_payload()
        texts = [_body(child, fields) for child in children]
        if part.get_content_subtype() == "alternative" and texts:
            # Readers see the last alternative. An honest one before it is no longer, so any excess is filler.
            room = max(len(texts[-1]), _SHORTEST_ALTERNATIVE) if texts[-1] else None
            texts = [text[:room] for text in texts]
        return "\n".join(texts)
    name = _parameter(part.get_filename)
    if name or part.get_content_maintype() not in ("text", "multipart"):
        fields.append(("Attachment", f"{part.get_content_type()} {_field('', name)}"))
    if part.get_content_maintype() not in ("text", "multipart"):
        return ""
    payload: Any = part.get_payload(decode=True)
    text = _decode(payload or b"", _parameter(part.get_content_charset))
    is_html = part.get_content_subtype() == "html" or "<html" in text[:1000].lower()
    if hosts := _HOST.findall(_unescape(text) if is_html else text):
        fields.append(("Links", " ".join(dict.fromkeys(hosts))))
    if is_html:
        fields.append(("Tags", " ".join(dict.fromkeys(_TAG.findall(text)))))
        text = " ".join(_unescape(_TAG.sub("", _BREAKING_TAG.sub(" <", _UNSEEN.sub("", text)))).split())
    return text.strip()


def _parameter(get: Any) -> str:
    """A MIME parameter, or nothing where it is malformed."""
    try:
        return get() or ""
    except (ValueError, TypeError):
        return ""


def _unescape(markup: str) -> str:
    return html.unescape(_LONG_NUMBER.sub(r"&#\1", markup))  # Python refuses a number of thousands of digits.


def _decode(data: bytes, charset: str | None) -> str:
    """The text in the character set that is declared, unless the bytes show that to be untrue."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(charset or "utf-8").name
        return data.decode("utf-8" if codec in _NOT_CHARSETS else _SUPERSETS.get(codec, codec))
    return data.decode("utf-8" if data.isascii() else guess_encoding(data[:100_000]) or "cp1252", "replace")
