/** What the exporter writes. See facts.c, labels.c, tracks.c, sources.c and timeline.c. */

/**
 * @typedef {"measured" | "not supported" | "not counted" | "few samples"} Status
 * @typedef {"user" | "kernel" | "jit" | "other"} Kind
 * @typedef {"before" | "after" | null} SideName
 */

/**
 * @typedef {object} Source
 * @property {string | null} name
 * @property {SideName} side
 * @property {number} duration
 * @property {string[]} command
 * @property {{key: string, value: string, label: boolean}[]} properties
 */

/**
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {string} unit
 * @property {string | null} source
 * @property {string | null} description
 * @property {number} scale
 * @property {SideName} side
 * @property {Status} status
 * @property {string} total In decimal, and exact.
 * @property {number} base What shares are of.
 * @property {number} samples
 * @property {number} period Of an event that is part exact, the weight of one sample of the rest.
 * @property {number} lost
 * @property {number} truncated
 * @property {number} unnamed
 * @property {number} joined
 * @property {number} throttled
 * @property {boolean} shown
 * @property {boolean} sampled
 * @property {boolean} counted
 * @property {boolean} simulated
 * @property {boolean} approximate
 * @property {boolean} derived
 * @property {boolean} userOnly
 * @property {boolean} exact
 * @property {boolean} listed
 * @property {boolean} traced Its samples are allocations or calls, and not CPU time.
 * @property {boolean} stackless It was recorded without callers.
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string | null} unit
 * @property {string | null} description
 * @property {number} numerator An event, or -1.
 * @property {number} denominator
 * @property {number} scale
 * @property {boolean} column
 */

/**
 * @typedef {{value: string, status: Status, spread: number, running: number}} Count
 * @typedef {{value: number, status: Status}} Ratio
 *
 * @typedef {object} CounterRow
 * @property {number} pid
 * @property {number} tid
 * @property {number} cpu
 * @property {string | null} comm
 * @property {boolean} interval
 * @property {number} begin
 * @property {number} end
 * @property {Count[]} counts
 * @property {Ratio[]} metrics
 */

/**
 * @typedef {object} Track
 * @property {string | null} process
 * @property {string | null} comm
 * @property {number} pid
 * @property {number} tid
 * @property {number} threads How many were merged into it, if `comm` is null.
 */

/**
 * @typedef {object} Axis
 * @property {number} begin In nanoseconds since the recording began.
 * @property {number} width Of a bin.
 * @property {number} count Of bins.
 * @property {string[][]} labelSets
 * @property {boolean} lacksLabels
 */

/**
 * In a diff. The function of a part is -1 for the cause's own code.
 * @typedef {{fn: number, before: number, after: number}} Part
 * @typedef {Part & {event: number, share: number, even: boolean, parts: Part[], callers: number[]}} Cause
 */

/**
 * By event: the self weight and its samples, and then the inclusive ones.
 * @typedef {Record<number, number[] | undefined>} Cells
 *
 * @typedef {object} CodeRow An instruction, or the source of those below it.
 * @property {string} text
 * @property {string} [address]
 * @property {Cells} [cells]
 * @property {number} [taken]
 * @property {boolean} [inLoop]
 * @property {boolean} [afterGap]
 *
 * @typedef {object} Listing
 * @property {number[]} functions The one that was compiled, and then those inlined into it.
 * @property {string | null} problem Why it has no rows.
 * @property {boolean} newer
 * @property {Cells} cells
 * @property {CodeRow[]} rows
 */

/**
 * Its figures are in nanoseconds. Row N of the histogram counts the calls from 2^N on.
 * @typedef {Record<"fn" | "event" | "calls" | "errors" | "total" | "p50" | "p90" | "p99" | "max", number> & {
 *   histogram: number[],
 *   failures: {name: string, calls: number}[],
 *   slowest: {end: number, length: number, callers: number[]}[],
 * }} Latency
 */

/**
 * @typedef {object} Facts
 * @property {Latency[]} latencies
 * @property {{name: string, unit: string, step: number, values: number[]}[]} levels
 * @property {Cause[]} causes
 * @property {string} verdict On a diff that has no causes.
 * @property {Listing[]} listings
 * @property {number} [annotated] The function that the page opens with.
 * @property {Axis} [timeline]
 * @property {{name: string, tid: number, path: number}[]} [wakers]
 * @property {string} version
 * @property {{children: boolean, relative: boolean, combined: boolean, diffShares: boolean}} view
 * @property {number} mainEvent
 * @property {number} runs
 * @property {number} enoughSamples For a ratio that can be trusted.
 * @property {Source[]} sources
 * @property {{text: string, warning: boolean}[]} notes
 * @property {ProfileEvent[]} events
 * @property {Metric[]} metrics
 * @property {CounterRow[]} counters
 * @property {{before: number, after: number, sigmas: number}[]} comparisons
 * @property {Track[]} tracks
 * @property {{path: string, kind: Kind}[]} libraries
 * @property {{name: string, short?: string, library: number, own?: boolean, inlined?: boolean}[]} functions
 * @property {{path: string, text?: Record<number, string>, newer?: boolean}[]} files
 * @property {boolean} withSource
 * @property {number} frames
 * @property {number} foldedFrames
 * @property {number} foldedLines
 * @property {number} foldedCounters
 * @property {{table: string, name: string, count: number, wide: boolean}[]} columns
 */

/**
 * @typedef {Record<string, Uint32Array | Float64Array>} Table Its columns, by name.
 * @typedef {"series" | "cells" | "sitePaths" | "wakerPaths"} TimedTable Only there with a timeline.
 * @typedef {Record<"nodes" | "stacks" | "folded" | "sites" | "lines" | TimedTable, Table>} Tables
 */

export {};
