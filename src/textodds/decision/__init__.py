"""From scores to probabilities, and from probabilities to answers. None of it needs the training texts."""
