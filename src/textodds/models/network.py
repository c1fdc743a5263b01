"""The output layer of `mlp`. Its hidden layer is an ordinary scorer, so predicting needs no PyTorch."""

from dataclasses import dataclass

import numpy as np

from textodds.validation import require_array


@dataclass(eq=False)
class OutputLayer:
    weights: np.ndarray
    bias: np.ndarray

    def check(self, units: int, outputs: int) -> None:
        require_array(self.weights, np.float32, (units, outputs))
        require_array(self.bias, np.float32, (outputs,))

    def scores(self, hidden: np.ndarray) -> np.ndarray:
        return np.maximum(hidden, 0) @ self.weights + self.bias
