"""Stated limits, set well above real use. Input past one is refused before any long work starts."""

MAX_TEXT_BYTES = 128 * 2**20
MAX_LABELS = 50_000
