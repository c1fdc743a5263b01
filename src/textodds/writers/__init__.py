"""Writing results as CSV, TSV, JSON, Parquet or xlsx, and showing untrusted text on a terminal."""

from textodds.writers.output import check_output, write_table
from textodds.writers.terminal import printable

__all__ = ["check_output", "printable", "write_table"]
