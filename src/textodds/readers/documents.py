"""Files that are texts and not tables, as a table whose labels come from the names of files and folders."""

from collections.abc import Callable, Iterator

from textodds.readers.arrays import from_strings
from textodds.readers.streams import CHUNK_BYTES
from textodds.readers.table import Block, Table

Document = tuple[str, str, str]  # Its text, where it is, and its label.


def document_table(name: str, documents: Callable[[], Iterator[Document]]) -> Table:
    def block(rows: list[Document], wanted: list[int]) -> Block:
        columns = list(zip(*rows, strict=True))
        return Block([from_strings(columns[position]) for position in wanted], list(columns[1]).copy)

    def blocks(wanted: list[int]) -> Iterator[Block]:
        rows, size = [], 0
        for document in documents():
            rows.append(document)
            size += len(document[0])
            if size > CHUNK_BYTES:
                yield block(rows, wanted)
                rows, size = [], 0
        if rows:
            yield block(rows, wanted)

    return Table(name, ["text", "file", "label"], [], blocks)
