"""The model file: a header, then a safetensors payload of arrays and one JSON record. Loading runs no code.

    "textodds" | format version (4 bytes, little-endian) | payload length (8) | SHA-256 of the payload (32) | payload

The record mirrors the model's dataclasses, so their names and fields are part of the format.
"""

import hashlib
import json
import os
import pkgutil
import struct
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from textodds.atomic import replacing
from textodds.errors import InputError, MissingExtra
from textodds.validation import Malformed, require

FORMAT_VERSION = 1
_MAGIC = b"textodds"
_HEADER = struct.Struct("<8sIQ32s")
_KINDS = {
    "Model": "a model of whole texts, not of aspects. Use it without the word aspect, as in: textodds predict",
    "AspectModel": "an aspect model. Use it with: textodds aspect predict, evaluate, summary or explain",
}


class OtherKind(InputError):
    """The file holds a model of whole texts where one of aspects is wanted, or the reverse."""


def encode(root: Any) -> tuple[bytes, bytes]:
    """A file's header and payload."""
    arrays: dict[str, np.ndarray] = {}

    def plain(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[place] = np.ascontiguousarray(value)
            return {"array": place}
        if is_dataclass(value):
            parts = {part.name: plain(getattr(value, part.name), f"{place}.{part.name}") for part in fields(value)}
            return {"type": type(value).__name__, "fields": parts}
        if isinstance(value, dict):
            return {"pairs": plain(list(value.items()), place)}
        if isinstance(value, list | tuple):
            return [item if isinstance(item, str) else plain(item, f"{place}.{at}") for at, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    record = json.dumps(plain(root, "model"), allow_nan=False)
    payload = safetensors.numpy.save({**arrays, "record": np.frombuffer(record.encode(), np.uint8)})
    return _HEADER.pack(_MAGIC, FORMAT_VERSION, len(payload), hashlib.sha256(payload).digest()), payload


def write(path: str | os.PathLike[str], root: Any) -> None:
    parts = encode(root)
    with replacing(path) as file:
        file.writelines(parts)


def read(path: str | os.PathLike[str], root_type: type, part_types: Iterable[type | str]) -> Any:
    """Rebuild what `write` saved, from these dataclasses alone, and have the root `check` itself.

    A part that needs an extra is given by its dotted name, and is imported only if the file holds one.
    """
    arrays_bytes = _verified_payload(Path(path))
    known: dict[str, Any] = {
        getattr(kind, "__name__", str(kind)).rpartition(".")[2]: kind for kind in (root_type, *part_types)
    }

    def rebuilt(value: Any) -> Any:
        if isinstance(value, list):
            return [item if isinstance(item, str) else rebuilt(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        if "pairs" in value:
            return dict(rebuilt(value["pairs"]))
        kind = known[value["type"]]
        kind = pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
        return kind(**{name: rebuilt(part) for name, part in value["fields"].items()})

    try:
        arrays = safetensors.numpy.load(arrays_bytes)
        record = json.loads(arrays["record"].tobytes())
        if record["type"] != root_type.__name__:
            raise OtherKind(f"{path} is {_KINDS[record['type']]}")
        root = rebuilt(record)
        require(isinstance(root, root_type))
        root.check()
    except (MissingExtra, OtherKind):
        raise
    except (Malformed, safetensors.SafetensorError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is not a valid textodds model: its parts do not fit together. Train it again."
        ) from None
    return root


def _verified_payload(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        header = file.read(_HEADER.size)
        if not header or not _MAGIC.startswith(header[: len(_MAGIC)]):
            raise InputError(f"{path} is not a textodds model. Make one with: textodds train DATA -o MODEL")
        _, version, length, digest = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {version}, but this textodds reads up to {FORMAT_VERSION}. "
                "Upgrade textodds; if that does not help, the file is damaged."
            )
        payload = file.readall()
    if len(header) < _HEADER.size or len(payload) < length:
        raise InputError(f"{path} is damaged: the file ends early. Copy or train it again.")
    if version < 1 or len(payload) > length or hashlib.sha256(payload).digest() != digest:
        raise InputError(f"{path} is damaged: its checksum does not match. Copy or train it again.")
    return payload
