"""Files of mail: one message, or an mbox of many."""

import re
from collections.abc import Iterator
from pathlib import Path

from textodds import limits
from textodds.errors import InputError
from textodds.readers.decoding import too_long
from textodds.readers.documents import document_table
from textodds.readers.streams import Stream
from textodds.readers.table import Hints, Table

MAILBOX_SUFFIXES = (".mbox", ".mbx")
MAILDIR_FOLDERS = ("cur", "new")
MAIL_CLASSES = ("ham", "spam", "junk")

_FIELD = rb"[!-9;-~]+:"
_ENVELOPE = rb"From [^\n]{0,300}\d:\d\d[^\n]{0,60}\n"
# Not every program escapes a body line that starts with "From ", so a time and a header must follow too.
_NEXT_MESSAGE = re.compile(rb"\n(?=%b%b)" % (_ENVELOPE, _FIELD))
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(%b)?((?:%b.*\n(?:[ \t].*\n)*)+)" % (_ENVELOPE, _FIELD))
_ORIGIN_FIELDS = {b"from", b"return-path", b"received", b"subject"}
_DELIVERY_FIELDS = {b"to", b"received", b"delivered-to", b"message-id", b"date", b"mime-version", b"content-type"}
_LOOKAHEAD = 1000


def is_mail(stream: Stream) -> bool:
    if stream.suffix in (".eml", *MAILBOX_SUFFIXES) or _is_in_maildir(stream):
        return True
    opening = _OPENING.match(stream.head[:65_536])
    if not opening:
        return False
    fields = set(re.findall(rb"(?m)^([\w-]+):", opening[2].lower()))
    is_addressed = fields & _ORIGIN_FIELDS and fields & _DELIVERY_FIELDS and b"newsgroups" not in fields
    return bool(opening[1] or is_addressed)


def is_maildir(folder: Path) -> bool:
    return sum((folder / name).is_dir() for name in (*MAILDIR_FOLDERS, "tmp")) > 1


def _is_in_maildir(stream: Stream) -> bool:
    folder = stream.path.parent if stream.path else None
    return bool(folder and folder.name in MAILDIR_FOLDERS and is_maildir(folder.parent))


def open_mail(stream: Stream, hints: Hints) -> Table:
    """A file that was named on its own. A mailbox's label is its name, and a lone message's is its folder's."""
    if hints.labelled and not stream.is_file:
        raise InputError(f"{stream.name} is mail, which takes its label from a name. Save it as, say, spam.mbox.")
    label = ""
    if stream.path:
        folder = stream.path.absolute().parent
        label = own_label(stream) or (folder.parent if _is_in_maildir(stream) else folder).name.lstrip(".")
    return document_table(stream.name, lambda: ((text, place, label) for text, place in messages(stream)))


def own_label(stream: Stream) -> str | None:
    """The name of a file of mail, if that is the name of a class and not of one message."""
    name = Path(stream.name).name
    stem = re.sub(r"(?i)(\.(eml|mbox|mbx|txt|gz|bz2|xz|zstd?|zip))+$", "", name)
    return stem if stem.lower() in MAIL_CLASSES or _is_mailbox(stream) else None


def _is_mailbox(stream: Stream) -> bool:
    """Whether a file of mail holds, or is named as if it might hold, several messages."""
    if stream.suffix == ".eml" or _is_in_maildir(stream):
        return False
    return stream.suffix in MAILBOX_SUFFIXES or bool(
        stream.head.startswith(b"From ") and _NEXT_MESSAGE.search(stream.head)
    )


def messages(stream: Stream) -> Iterator[tuple[str, str]]:
    """The text of each message, and where it is."""
    from textodds.readers.message import message_text

    def from_mbox(raw: bytearray) -> str:
        return message_text(re.sub(rb"\n>(>*From )", rb"\n\1", raw))

    is_mbox = stream.suffix != ".eml" and stream.head.lstrip().startswith(b"From ") and not _is_in_maildir(stream)
    held, number = bytearray(), 1
    for chunk in stream.chunks():
        start, searched = 0, max(len(held) - _LOOKAHEAD, 0)
        held += chunk
        for end in [found.end() for found in _NEXT_MESSAGE.finditer(held, searched)] if is_mbox else ():
            if held[start:end].strip():
                yield from_mbox(held[start:end]), f"{stream.name}, message {number}"
                number += 1
            start = end
        del held[:start]
        if len(held) > limits.MAX_TEXT_BYTES:
            raise too_long(f"{stream.name}, message {number}")
    if held or stream.suffix not in MAILBOX_SUFFIXES:
        text = from_mbox(held) if is_mbox else message_text(bytes(held))
        yield text, stream.name + f", message {number}" * (number > 1)
