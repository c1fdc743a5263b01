"""What the neural models share: a pretrained encoder and one training loop. These need the extra `neural`."""
