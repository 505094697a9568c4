// What the server answers to each question. questions.py is the other side of this file.

/** How a value is coloured. */
type Look = "number" | "string" | "keyword" | "error" | "object";

/** A value in the tree. */
interface Row {
  name?: string;
  expr: string;
  type: string;
  /** How many children it has. */
  total: number;
  text: string;
  look: Look;
  numbers: number[] | null;
  /** The value as it would be typed, where that is simple. */
  typed: string | null;
}

/** The answer to one request within a `read`. */
interface Listing {
  own: Row | null;
  rows: Row[];
  total: number;
  is_complete: boolean;
  stack: AppFrame[];
  error: string | null;
}

/** A value on one tick. */
interface Sample {
  tick: number;
  text: string;
  numbers: number[] | null;
  look: Look;
}

interface Host {
  id: string;
  name: string;
  pid: number;
  state: string;
  tick: number | null;
  /** Whether it is the one that the user has named, or the only one. */
  is_wanted: boolean;
}

interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  prefixItems?: Schema[];
  items?: Schema;
  $ref?: string;
}

interface Command extends Omit<CommandInfo, "schema"> {
  schema: {
    properties: Record<string, Schema>;
    required: string[];
    $defs?: Record<string, Schema>;
  };
}

interface Draw extends DrawInfo {
  value: string | null;
}

interface Notice {
  notice?: string | null;
}

interface Answers {
  hosts: Host[];
  status: StatusResult;
  changes: ChangesResult;
  describe: Pick<DescribeResult, "watches" | "roots"> & {
    commands: Command[];
    operations: string[];
  };
  log: LogResult;
  tick_times: TickTimesResult;
  /** Each is a tick, a key, and whether it went down. */
  keys: [number, string, boolean][];
  screenshot: ScreenshotResult;
  film: FilmResult;
  overlay: OverlayResult;
  pick: { tick: number; draws: Draw[]; notes: string[] };
  read: { tick: number; replies: Listing[] };
  lasting_expression: string;
  history: Sample[];
  why: WhyResult;
  profile: Omit<ProfileResult, "slowest"> & { slowest: (TickTime & { remark: string })[] };
  files: string[];
  /** For each line, pairs of a look and a text. */
  source: [string, string][][];
  set: Notice;
  evaluate: Notice & { text: string };
  call: { text: string };
  hold: HoldResult;
  mark: MarkInfo;
  pause: PauseResult;
  resume: ResumeResult;
  step: StepResult;
  speed: SpeedResult;
  seek: SeekResult;
  next: LineStepResult;
  into: LineStepResult;
  out: LineStepResult;
  add_break: AddBreakResult;
  remove_break: RemoveBreakResult;
}

/** How a question is followed while it is under way. */
interface Following {
  signal?: AbortSignal;
  onProgress?: (progress: ProgressItem) => void;
}

/** A value that can be pinned or asked about. `resolve` gives the expression that means it now. */
interface Subject {
  label: string;
  resolve: (following: Following) => Promise<string>;
}

/** What the parts of the page tell each other, each with what it passes. */
interface News {
  /** Another host is shown. */
  host: [];
  hosts: [];
  status: [];
  /** The cursor has moved, or the game has stopped, gone on or been edited. */
  moment: [];
  /** The past from this tick on is no longer what it was. */
  past: [tick: number];
  /** The game has been started again by a seek, so handles are forgotten. */
  generation: [];
  /** The game has taken in edited code. */
  reloaded: [];
  described: [];
  log: [];
  breaks: [];
  overlay: [];
  /** There is more to draw on the timeline. */
  timeline: [];
  /** The tree has read the stack of the moment. */
  stack: [frames: AppFrame[]];
  notice: [text: string, isError?: boolean];
  pick: [x: number, y: number];
  /** A draw's rect is pointed at, or none. */
  highlight: [rect: number[] | null];
  /** An object is to be opened in the tree. A handle of the past has its tick. */
  open: [expr: string, label: string, tick: number | null];
  line: [place: Place, title: string];
  why: [subject: Subject];
  pin: [subject: Subject];
  profile: [tick: number];
}
