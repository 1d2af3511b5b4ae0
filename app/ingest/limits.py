"""The reader's limits, all far above real use. docs/importing.md states them."""

MB = 1024**2
GB = 1024**3

MAX_UPLOAD_BYTES = 2 * GB
MAX_UNPACKED_BYTES = 16 * GB
# News packs to between a third and a tenth of its size.
MAX_UNPACK_RATIO = 500
UNPACKED_AT_ANY_RATIO = 32 * MB
MAX_ARCHIVE_MEMBERS = 200_000
MAX_ARCHIVE_INDEX_BYTES = 32 * MB
MAX_ARCHIVE_DEPTH = 3

# Forms that cannot be streamed.
MAX_DOCUMENT_BYTES = 128 * MB
MAX_FEED_BYTES = 64 * MB
MAX_DOCUMENT_VALUES = 5_000_000
# For the process that parses a workbook or a feed. The seconds are of CPU time.
MAX_PARSER_MEMORY = 1 * GB
PARSER_SECONDS = 3
PARSER_SECONDS_PER_MB = 2

# Holds the longest article even when every character is written as \uXXXX.
MAX_LINE_BYTES = 16 * MB
MAX_BODY_CHARS = 2_000_000
MAX_TITLE_CHARS = 10_000
MAX_URL_CHARS = 8_000
MAX_LABEL_CHARS = 500
MAX_ID_CHARS = 500

MAX_JSON_DEPTH = 1024
MAX_COLUMNS = 1_000
# A spreadsheet may pad its export to 1,048,576 rows. A wider empty row counts as several.
MAX_EMPTY_ROWS = 1_100_000
CELLS_IN_AN_EMPTY_ROW = 100
MAX_REJECTED_IN_A_ROW = 100_000

EARLIEST_YEAR = 1900
MAX_DAYS_AHEAD = 366


def size(count: int) -> str:
    return f"{count // GB} GB" if count >= GB else f"{count // MB} MB"
