"""Numeric columns and row weights."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from textodds.errors import InputError
from textodds.readers.arrays import as_strings

_GAP = r"^(?i:|na|n/a|#n/a|nan|null|none|-|\?)$"
_NUMBER = r"^(?:nan|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)$"
_COMMA = r"^([-+]?\d+),(\d+(?:[eE][-+]?\d+)?)$"
# Any comma but that of `1,234`, which is a thousand in some countries and about one in others.
_PLAINLY_DECIMAL_COMMA = r"^([-+]?\d+),(\d{1,2}|\d{4,})$|^([-+]?0),(\d{3})$"


def read_numbers(column: pa.Array, title: str, origin: Callable[[int], str], *, decimal_comma: bool) -> np.ndarray:
    """The column as float64, with NaN for gaps."""
    import pyarrow.compute as pc

    typed = column
    if pa.types.is_nested(column.type):
        raise _not_a_number(typed, 0, title, origin)
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type)):
        column = pc.replace_substring_regex(pc.utf8_trim_whitespace(as_strings(column)), _GAP, "nan")
        pattern, replacement = (_COMMA, r"\1.\2") if decimal_comma else (_PLAINLY_DECIMAL_COMMA, r"\1\3.\2\4")
        column = pc.replace_substring_regex(column, pattern, replacement)
        if len(wrong := pc.indices_nonzero(pc.invert(pc.match_substring_regex(column, _NUMBER)))):
            raise _not_a_number(typed, wrong[0].as_py(), title, origin)
    column = column.cast(pa.float64(), safe=False)
    numbers = column.to_numpy(zero_copy_only=False) if column.null_count else np.from_dlpack(column)
    if np.isinf(numbers).any():
        raise _not_a_number(typed, int(np.isinf(numbers).argmax()), title, origin)
    return numbers


def check_weights(weights: np.ndarray, title: str, origin: Callable[[int], str]) -> None:
    if not (valid := weights >= 0).all():
        raise InputError(
            f"{origin(int(valid.argmin()))}: the weight in {title} is missing or negative. Give 0 or more."
        )


def _not_a_number(column: pa.Array, row: int, title: str, origin: Callable[[int], str]) -> InputError:
    return InputError(
        f'{origin(row)}: {title} holds "{str(column[row])[:40]}", which is not a plain number. Write it like 1234.5, '
        "without units or thousands separators, or leave the cell empty."
    )
