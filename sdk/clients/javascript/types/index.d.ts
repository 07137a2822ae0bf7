import type { Report, Sample } from "./formats.js";

export * from "./formats.js";

/** profkit could not be run or reached, or it failed. The message is its own, if it left one. */
export class ProfkitError extends Error {}

export type State = "running" | "paused" | "stopped";

/** A run of profkit. Each call settles once it has taken effect. */
export interface Run {
  /** Observes nothing until resume(). */
  pause(): Promise<void>;
  /** Observes again, or for the first time if the run began paused. */
  resume(): Promise<void>;
  /** Says whether the run observes. */
  status(): Promise<State>;
  /** Has a flight recorder (--backtrack) save the recent past, and gives the file's path. */
  output(): Promise<string>;
  /** Ends the run, and settles when its outputs are whole. */
  stop(): Promise<void>;
}

export interface Options {
  /** More words for profkit's command, such as ["-F", 4999] or ["--children"]. */
  flags?: readonly (string | number)[];
  /** The executable; by default $PROFKIT, or else profkit on PATH. */
  profkit?: string;
}

export interface StartOptions extends Options {
  /** The recording; by default perf.data. */
  output?: string;
  /** Observe nothing until resume(). */
  paused?: boolean;
  /** A pipeline file to run in place of `profkit record`. */
  pipeline?: string;
}

/** Starts to profile every thread of this process. */
export function start(options?: StartOptions): Promise<Run>;

/** Profiles this process until `block` has returned or settled, and gives its result. */
export function profile<T>(options: StartOptions, block: (run: Run) => T): Promise<Awaited<T>>;

/** Steers a run that is going already, and was given `--control SOCKET`. */
export function connect(socket: string): Promise<Run>;

/** Gives what `profkit report -f json` prints. The recording is by default perf.data. */
export function report(recording?: string, options?: Options): Promise<Report>;

/** Yields the samples of `profkit script -f jsonl` one by one, in order of time. */
export function samples(recording?: string, options?: Options): AsyncGenerator<Sample, void, void>;
