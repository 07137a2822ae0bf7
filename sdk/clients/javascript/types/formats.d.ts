// The shapes of reports and samples: JSON schema 1, which profkit's docs/json.md explains.
// The objects may have more members. An integer above 2 ** 53 is rounded to the nearest number.

interface Origin {
  command: string[];
  duration_ns: number | null;
  labels: Record<string, string>;
  properties: Record<string, string>;
}

export interface Meta extends Origin {
  runs: number;
  sort: string[];
}

export interface Source extends Origin {
  file: string | null;
}

export interface Note {
  level: "warning" | "notice";
  text: string;
}

export interface Shown {
  samples: number;
  total: number;
  truncated: number;
  unnamed: number;
}

export interface Event {
  name: string;
  samples: number;
  total: number | null;
  lost: number;
  truncated: number;
  unnamed: number;
  simulated: boolean;
  approximate: boolean;
  derived: boolean;
  user_only: boolean;
  status: string;
  unit?: string;
  base?: number;
  shown?: Shown;
  truncated_by?: Record<string, number>;
  joined?: number;
  throttled?: number;
  runnable?: number;
  source?: string;
  description?: string;
  scale?: number;
}

export interface Call {
  func: string;
  weight: number[];
  callers?: Call[];
  callees?: Call[];
  cut?: boolean;
}

/** A row. It has its sort keys, and a figure for each of the report's events. */
export interface Item {
  samples: (number | null)[];
  self: (number | null)[];
  inclusive: (number | null)[];
  comm?: string | null;
  pid?: number | null;
  tid?: number | null;
  cpu?: number | null;
  dso?: string | null;
  func?: string | null;
  addr?: string | null;
  srcline?: string | null;
  from_dso?: string | null;
  from_func?: string | null;
  labels?: Record<string, string>;
  time_ns?: number;
  own?: boolean;
  inlined?: boolean;
  start?: string | null;
  end?: string | null;
  length?: number | null;
  metrics?: (number | null)[];
  few_samples?: boolean[];
  callers?: Call[];
  callees?: Call[];
}

export interface Stack {
  event: number;
  pid: number | null;
  tid: number | null;
  samples: number;
  weight: number;
  /** Indexes into the report's frames, leaf first. */
  frames: number[];
  comm?: string;
  labels?: Record<string, string>;
}

interface Place {
  func: string;
  dso: string | null;
  file: string | null;
  line: number | null;
}

export interface Frame extends Place {
  addr: string | null;
  inlined: boolean;
  kind?: string;
  reason?: string;
}

export interface Report {
  schema: number;
  meta: Meta;
  sources: Source[];
  notes: Note[];
  events: Event[];
  metrics: Record<string, unknown>[];
  counters: Record<string, unknown>[];
  items: Item[];
  stacks?: Stack[];
  frames?: Frame[];
  branches?: Record<string, unknown>[];
  latencies?: Record<string, unknown>[];
  levels?: Record<string, unknown>[];
  annotations?: Record<string, unknown>[];
}

export interface SampleFrame extends Place {
  inlined?: boolean;
}

export interface Sample {
  time_ns: number;
  pid: number | null;
  tid: number | null;
  comm: string | null;
  event: string;
  weight: number;
  /** It begins with the leaf. */
  stack: SampleFrame[];
  cpu?: number;
  labels?: Record<string, string>;
  samples?: number;
  source?: number;
}

// Without this, a file of declarations exports its private types too.
export {};
