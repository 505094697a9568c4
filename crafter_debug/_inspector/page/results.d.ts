// Generated from results.py by `python tests/generate.py`. Do not edit.

interface AddBreakResult {
  id: number;
  kind: "when" | "on_change" | "at" | "function" | "exception" | "slow";
  expr: string;
  hit_count: number;
  error_count: number;
  error: string | null;
  owned: boolean;
  file?: string | null;
  line?: number | null;
  condition?: string | null;
  hits?: number | string | null;
  log?: string | null;
  note?: string | null;
  value?: unknown;
}

interface AppFrame {
  file: string;
  line: number;
  function: string;
  source: string;
  stack_frame: number;
  lasting: boolean | null;
}

interface BranchInfo {
  tape: string;
  tick: number;
}

interface BreakInfo {
  id: number;
  kind: "when" | "on_change" | "at" | "function" | "exception" | "slow";
  expr: string;
  hit_count: number;
  error_count: number;
  error: string | null;
  owned: boolean;
  file?: string | null;
  line?: number | null;
  condition?: string | null;
  hits?: number | string | null;
  log?: string | null;
  note?: string | null;
}

interface CancelResult {
  cancelled: boolean;
}

interface ChangesResult {
  revision: number;
  stop: Stop | null;
  stop_count: number;
  generation: number;
  frame: number;
  seeking: boolean;
  held: boolean;
  tape: TapeInfo | null;
  breaks: Array<BreakInfo>;
  threads: Array<ThreadInfo>;
}

interface CheckpointsInfo {
  count: number;
  bytes: number;
  reason: string | null;
}

interface ChildInfo {
  expr: string;
  type: string;
  value: unknown;
  total: number;
  indexed: boolean;
  name: string;
}

interface CommandInfo {
  name: string;
  signature: string;
  doc: string;
  schema: Record<string, unknown>;
}

interface DescribeResult {
  commands: Array<CommandInfo>;
  watches: Array<WatchInfo>;
  roots: Array<string>;
  operations: Array<OperationInfo>;
}

interface DivergenceInfo {
  tick: number;
  what: string;
  message: string;
}

interface DrawInfo {
  call: string;
  file: string | null;
  line: number | null;
  function: string | null;
  source: string | null;
  rect: Array<number>;
  type: string | null;
  handle: string | null;
  value: unknown;
  tick: number;
  hidden: boolean;
  through: Array<DrawingCall>;
}

interface DrawingCall {
  call: string;
  file: string | null;
  line: number | null;
  function: string | null;
  source: string | null;
}

interface ErrorInfo {
  code: string;
  message: string;
}

interface ExecResult {
  notice?: string;
  value: unknown;
  output: string;
}

interface FilmPicture {
  png: { base64: string };
  width: number;
  height: number;
  frame: number;
  tick: number;
  time: number;
}

interface FilmResult {
  film: Array<ScreenshotResult>;
}

interface FindResult {
  total: number;
  offset: number;
  next: number | null;
  instances: Array<InstanceInfo>;
}

interface FunctionTime {
  function: string;
  file: string | null;
  line: number | null;
  self_ms: number;
  total_ms: number;
  calls: number | null;
  callers: Array<number>;
}

interface GrowthInfo {
  type: string;
  count: number;
  bytes: number;
  holder: string;
  under: string | null;
  alike: number;
}

interface HoldResult {
  notice?: string;
  keys: Array<string>;
}

interface InputResult {
  notice?: string;
  ticks: number;
  played: boolean;
}

interface InspectResult {
  expr: string;
  type: string;
  value: unknown;
  total: number;
  indexed: boolean;
  children: Array<ChildInfo>;
  offset: number;
  next: number | null;
  properties: Array<string>;
  handle: string | null;
}

interface InstanceInfo {
  expr: string;
  type: string;
  value: unknown;
  total: number;
  indexed: boolean;
  handle: string;
}

interface LineStepResult {
  paused: boolean;
  stop: Stop | null;
}

interface LocalsResult {
  total: number;
  offset: number;
  next: number | null;
  stack: Array<AppFrame>;
  traceback: Array<AppFrame>;
  module: string;
  children: Array<ChildInfo>;
}

interface LogEntry {
  seq: number;
  time: number;
  frame: number;
  tick: number;
  kind: "log" | "stdout" | "stderr" | "output" | "logpoint" | "call" | "set" | "exec" | "reload" | "input" | "speed" | "pause" | "resume" | "seek" | "mark" | "quit" | "break" | "crash" | "tape" | "overrun" | "dropped" | "debugger";
  severity: "debug" | "info" | "warning" | "error" | "critical";
  message: string;
  fields: Record<string, unknown>;
  abandoned: boolean;
}

interface LogResult {
  entries: Array<LogEntry>;
  dropped: number;
  last_seq: number;
}

interface MarkInfo {
  tick: number;
  text: string;
}

interface MemoryResult {
  growth: Array<GrowthInfo>;
  turnover: Array<GrowthInfo>;
  omitted: number;
  ticks: number;
  objects: number;
  bytes: number;
  change: number;
  reason: "count" | "paused" | "break";
}

interface MetricsResult {
  fps: number;
  frames: number;
  frame_ms: Percentiles | null;
  pump_ms: Percentiles | null;
  memory_bytes: number;
}

interface ModuleInfo {
  name: string;
  file: string;
  app: boolean;
}

interface Observation {
  values: Record<string, unknown>;
  frame: number;
  tick: number;
}

interface OperationInfo {
  name: string;
  answered: string;
  doc: string;
  schema: Record<string, unknown>;
}

interface OutlineInfo {
  expr: string;
  label: string;
  points: Array<Array<number>>;
  guess: boolean;
}

interface OverlayResult {
  exprs: Array<string>;
}

interface PauseResult {
  paused: boolean;
  changed: boolean;
}

interface Percentiles {
  p50: number;
  p95: number;
  p99: number;
  max: number;
}

interface PickResult {
  tick: number;
  draws: Array<DrawInfo>;
  not_before: number | null;
  caveat: string | null;
}

interface Place {
  file: string;
  line: number;
  function: string;
  source: string;
}

interface ProfileResult {
  slowest: Array<TickTime>;
  measured: number;
  median_ms: number | null;
  clock: "real" | "processor";
  tick: number | null;
  ticks: number;
  ms: number | null;
  replay_ms: number | null;
  reproduced: boolean | null;
  functions: Array<FunctionTime>;
  notes: Array<string>;
}

interface ProgressItem {
  ticks: number;
  of: number;
}

interface QuitResult {
  forced: boolean;
}

interface ReadReply {
  result: unknown;
  error: ErrorInfo | null;
}

interface ReadResult {
  tick: number;
  replies: Array<ReadReply>;
}

interface RefusedFunction {
  name: string;
  reason: string;
}

interface ReloadResult {
  notice?: string;
  reloaded: Array<string>;
  refused: Array<RefusedFunction>;
}

interface RemoveBreakResult {
  removed: Array<number>;
}

interface ResumeResult {
  paused: boolean;
  changed: boolean;
  stop?: Stop | null;
}

interface ScreenshotResult {
  png: { base64: string };
  width: number;
  height: number;
  frame: number;
  tick: number;
  outlines?: Array<OutlineInfo>;
  warnings?: Array<string>;
}

interface SearchResult {
  matches: Array<ChildInfo>;
  complete: boolean;
}

interface SeekResult {
  tick: number;
  generation: number;
  edited: Array<string>;
  diverged: DivergenceInfo | null;
  checkpoint: number | null;
  reloaded?: Array<string>;
  refused?: Array<RefusedFunction>;
  notice?: string;
}

interface SetResult {
  notice?: string;
  old: unknown;
  new: unknown;
}

interface SpeedResult {
  speed: number | "max";
}

interface StackResult {
  threads: Array<ThreadStack>;
}

interface StatusResult {
  id: string;
  name: string;
  pid: number;
  port: number | null;
  protocol: number;
  engine: string | null;
  notice: string | null;
  responding: boolean;
  state: "starting" | "running" | "paused" | "stalled" | "crashed" | "exited";
  frame: number;
  tick: number;
  paused: boolean;
  generation: number;
  fps: number;
  since_pump: number;
  uptime: number;
  stop: Stop | null;
  speed: number | "max" | null;
  tape: TapeInfo | null;
  checkpoints: CheckpointsInfo | null;
  at: Place | null;
  queued: number | null;
  pending: number | null;
  overrunning: number | null;
  break_count: number | null;
  quit_requested: boolean | null;
}

interface StepResult {
  notice?: string;
  ticks: number;
  reason: "count" | "until" | "paused" | "resumed" | "break";
  values: Record<string, unknown>;
  stop: Stop | null;
  screenshot: ScreenshotResult | null;
  film: Array<FilmPicture>;
}

interface Stop {
  reason: "start" | "pause" | "step" | "break" | "breakpoint" | "exception" | "line" | "entry" | "crash" | "exit" | "seeking" | "seek" | "tape" | "diverged";
  message: string;
  tick?: number;
  at?: Place;
  lines?: Array<Array<number | string>>;
  id?: number;
  ids?: Array<number>;
  kind?: "when" | "on_change" | "at" | "function" | "exception" | "slow";
  expr?: string;
  old?: unknown;
  new?: unknown;
  ms?: number;
  returned?: unknown;
  error?: string;
  type?: string;
  traceback?: string;
  uncaught?: boolean;
}

interface StoredTape {
  path: string;
  program: string;
  args: Array<string>;
  date: string;
  bytes: number;
  ticks: number;
  ending: "exit" | "crash" | "stopped" | "recording" | "unfinished" | "unreadable";
  detail: string;
  branched_from: BranchInfo | null;
  marks: Array<MarkInfo>;
}

interface TapeInfo {
  path: string;
  following: boolean;
  last_tick: number;
  diverged: DivergenceInfo | null;
  old_tape: string | null;
  overlaid: Array<string>;
  stopped: string | null;
  marks: Array<MarkInfo>;
}

interface ThreadFrame {
  file: string;
  line: number;
  function: string;
  source: string;
  debugger: boolean;
  stack_frame: number | null;
}

interface ThreadInfo {
  id: number;
  name: string;
  owner: boolean;
}

interface ThreadStack {
  id: number;
  name: string;
  owner: boolean;
  debugger: boolean;
  frames: Array<ThreadFrame>;
  omitted: number;
}

interface TickTime {
  tick: number;
  ms: number;
  gc_ms: number;
  caveat: "batch" | "checkpoint" | null;
}

interface TickTimesResult {
  from_tick: number;
  ms: Array<number | null>;
}

interface TraceResult {
  notice?: string;
  values: Record<string, Array<unknown>>;
  ticks: Array<number>;
  frames: Array<number>;
  dropped: number;
  reason: "count" | "paused" | "resumed" | "break";
}

interface WaitResult {
  value: unknown;
  tick: number;
  ticks: number;
}

interface WatchInfo {
  name: string;
  writable: boolean;
}

interface WhyResult {
  expr: string;
  became: string | null;
  tick: number;
  old: unknown;
  new: unknown;
  file: string | null;
  line: number | null;
  function: string | null;
  source: string | null;
  stack: Array<Place>;
  writes: Array<WriteInfo>;
  edit: string | null;
  initial: boolean;
  unfinished: number | null;
}

interface WriteInfo {
  file: string;
  line: number;
  function: string;
  source: string;
  old: unknown;
  new: unknown;
  stack: Array<Place>;
  edit?: string;
}
