"""Numeric columns, standardised. A gap is no evidence either way."""

from dataclasses import dataclass

import numpy as np

from textodds.validation import require, require_array, require_strings

_FURTHEST = 1e6  # deviations from the mean; keeps squares finite in single precision


@dataclass(eq=False)
class Numeric:
    names: list[str]
    centres: np.ndarray
    spreads: np.ndarray

    def check(self) -> None:
        require_strings(self.names)
        for array in (self.centres, self.spreads):
            require_array(array, np.float64, (len(self.names),))
        require((self.spreads > 0).all())

    @classmethod
    def fit(cls, names: list[str], numbers: np.ndarray) -> "Numeric":
        present = np.ma.masked_invalid(numbers)
        spreads = present.std(axis=0).filled(0)
        return cls(names, present.mean(axis=0).filled(0), np.where(spreads > 0, spreads, 1))

    def standardise(self, numbers: np.ndarray) -> np.ndarray:
        return np.clip((numbers - self.centres) / self.spreads, -_FURTHEST, _FURTHEST)


def gaussian_moments(values: np.ndarray) -> np.ndarray:
    """The features (1, z, z^2) of each column, in which a Gaussian's log density is linear."""
    known = np.nan_to_num(values).astype(np.float64)
    return np.hstack([~np.isnan(values), known, known**2])
