"""Files of texts and labels, in the forms people save them in.

Bytes (`streams`) become UTF-8 (`decoding`), then a `Table` of some format (`formats`), whose columns get their
roles (`columns`) and their meaning (`rows`, `labels`). `Source` streams the result and `read` gathers it.
"""

from textodds.readers.dataset import Dataset, Texts, read
from textodds.readers.rows import Batch
from textodds.readers.source import Source

__all__ = ["Batch", "Dataset", "Source", "Texts", "read"]
