"""Stated limits, set well above real use. Input past one is refused before any long work starts."""

MAX_TEXT_BYTES = 128 * 2**20
MAX_LABELS = 50_000
MAX_JSON_DEPTH = 100

# A compressed file may grow to the larger of these. Prose shrinks about 3 times, and logs about 20 times.
MAX_EXPANSION = 250
ALWAYS_ALLOWED_EXPANDED_BYTES = 256 * 2**20

# A message past one of these is still judged: on its start, the start of the field, or its body as it stands.
MAX_MAIL_BYTES = 32 * 2**20
MAX_MAIL_FIELD_BYTES = 4096
MAX_MIME_DEPTH = 30
