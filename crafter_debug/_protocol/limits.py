"""The stated limits and defaults. docs/security.md lists the limits for users."""

PROTOCOL = 1

DEFAULT_TIMEOUT = 10.0
PROGRESS_PERIOD = 0.1
MAX_NAME = 200  # of a host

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
MAX_ACTIVE_PER_OP = 256  # of each operation that takes a share of every frame
MAX_BREAKS = 256

# Ticks
MAX_STEPS_PER_FRAME = 1_000
DEFAULT_UNTIL_TICKS = 600
DEFAULT_TRACE_TICKS = 120
DEFAULT_MEMORY_TICKS = 300
DEFAULT_DRAG_TICKS = 10
MAX_INPUT_TICKS = 2_000  # of one text or drag
MAX_PLAN = 4 * 2**20  # characters
MAX_PLAN_TICKS = 1_000_000
MAX_FILM = 120
SHEET_PICTURES = 12
MAX_TRACE_VALUES = 1_000_000

# Profiles
MAX_TICK_TIMES = 2**20  # that are kept
MAX_PROFILED_TICKS = 100_000
SLOWEST_TICKS = 10  # that `profile` lists
MAX_TIMES_PAGE = 10_000  # ticks in one answer of `tick_times`

# Looking at values
DEFAULT_DEPTH = 6
DEFAULT_SIZE = 1_000
DEFAULT_PAGE = 50
MAX_PAGE = 1_000
MAX_SCALE = 64
MAX_RESULT_VALUES = 5_000_000
MAX_PICTURE_PIXELS = 64 * 2**20
MAX_HANDLES = 10_000
MAX_SEARCHED = 200_000  # variables, attributes and items that one `search` looks at

# Draws
MAX_DRAWS = 50  # that `pick` lists
PICK_TICKS = (30, 600)  # how far it looks back, first and then, for a draw that covers the pixel
MAX_OUTLINES = 2_000  # of one expression

# Tapes
MAX_TAPE_BYTES = 128 * 2**20  # of one that nobody named
MAX_STORE_BYTES = 512 * 2**20  # of all those
MAX_STORED_TAPES = 100
MAX_KEPT_FILE = 16 * 2**20
MAX_KEPT_BYTES = 64 * 2**20
MAX_EFFECTS = 20  # that a tape names
MAX_NOTED_READS = 5_000  # files and sockets that a tape names
MAX_COMMAND_OUTPUT = 2**20  # of one command whose result is on the tape
MAX_MARKS = 1_000
MAX_MARK_TEXT = 1_000
MAX_QUERIES = 4
SECONDS_TO_LOAD = 60.0  # for a game that is run again, before that counts as no progress
MAX_WRITES = 1_000  # that `why` lists

# Checkpoints
DEFAULT_CHECKPOINT_MEMORY = 512  # MiB
MAX_CHECKPOINTS = 128

# Exploring
DEFAULT_EXPLORE_SECONDS = 60
DEFAULT_HANG_SECONDS = 3
DEFAULT_FINDINGS = "findings"  # the folder
MAX_JOBS = 256

# Other debuggers
MAX_DEBUGGERS = 8
MAX_DEBUGGEE_OUTPUT = 128 * 2**10
SECONDS_IDLE = 30 * 60.0

# The timeline
TIMELINE_ENTRIES = 10_000
MAX_ENTRY_TEXT = 8_000
