"""The stated limits. docs/security.md lists them for users."""

PROTOCOL = 1

DEFAULT_TIMEOUT = 10.0

# Messages
MAX_MESSAGE = 64 * 2**20
MAX_MESSAGE_BEFORE_TOKEN = 16 * 2**10
MAX_NESTING = 64
MAX_REQUEST_VALUES = 1_000_000
MAX_CODE = 100_000
MAX_EXPRESSIONS = 256

# Connections
MAX_CONNECTIONS = 128
SECONDS_TO_SHOW_TOKEN = 10.0
MAX_BYTES_HELD = 2 * MAX_MESSAGE  # for one connection, in each direction

# Requests that have no answer yet
MAX_PENDING = 16_384
MAX_PENDING_PER_CLIENT = 2_048
MAX_STANDING = 256  # those that take a share of every frame: waits, traces, slow results
MAX_BREAKS = 256

# Ticks
MAX_STEPS_PER_FRAME = 1_000
DEFAULT_UNTIL_TICKS = 600
MAX_TRACE_VALUES = 1_000_000

# Looking at values
DEFAULT_DEPTH = 6
DEFAULT_SIZE = 1_000
MAX_RESULT_VALUES = 5_000_000
MAX_PICTURE_PIXELS = 64 * 2**20
MAX_HANDLES = 10_000

# The timeline
TIMELINE_ENTRIES = 10_000
MAX_ENTRY_TEXT = 8_000
