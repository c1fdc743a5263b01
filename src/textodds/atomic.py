"""Replacing a file so that a reader, a crash or a full disk sees the old one or the new one, never a mixture."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device such as /dev/null must be written to, not renamed over.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def locked(path: str | os.PathLike[str]) -> AbstractContextManager[object]:
    """Around reading, changing and replacing a file, so that two processes take turns."""
    from filelock import FileLock

    target = Path(path).resolve()
    target.parent.stat()  # FileLock would create a mistyped folder.
    return FileLock(target.with_name(f".{target.name[:200]}.lock"))
