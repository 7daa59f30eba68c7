// The files of this folder are joined into one function, after wasm-bindgen's glue for the worker crate.

/** What crates/core/snippets makes of a source, and what the host adds for one fork. */
interface Code {
  version: string;
  salt: number;
  /** For the setup's random numbers. Every fork of a round has the same. */
  seed: number;
  thread: number;
  suite?: Uint8Array<ArrayBuffer>;
  memory?: WebAssembly.Memory;
  hasWorkerForEachThread?: boolean;
  /** In a browser: a second way to the host, for a thread that fails while the main one waits for it. */
  failurePort?: MessagePort;
  /** In a runtime. */
  cores?: number;
  disk?: WasiWorld["disk"];
  modules: [string, string][];
  /** In base64, by name. */
  files: Record<string, string>;
  setup: Piece;
  variables: string[];
  cases: [string, { body: Piece; each?: Piece }][];
  watCases?: [string, Assembled][];
  literals?: [string, Assembled][];
  textParams: string[];
  bytesParam?: string;
  elementsParam?: string;
  setupUsesWasm: boolean;
  html?: string | null;
  forcesLayout: boolean;
}

/** What every thread of a module that was built for WASI is given. */
interface WasiWorld {
  module: WebAssembly.Module;
  seed: number;
  cores: number;
  /** When the main thread's clock began. */
  originMs: number;
  /** That of all the carried files. Threads share it. */
  content?: ArrayBufferLike;
  /** Only in the trial that finds which files a suite reads: where its renamed folders are, and where to note each file. */
  disk?: { folders: [string, string][]; logPath: string; mostBytes: number; leftOutSteps: number[] };
}

interface ThreadsOrder {
  source: string;
  world: WasiWorld;
  memory: WebAssembly.Memory;
  table: Int32Array;
  isEnded: Int32Array;
  failurePort?: MessagePort;
}

interface Piece {
  text: string;
  awaits: boolean | null;
  returns: boolean;
  faultyLine?: number | null;
}

interface Assembled {
  bytes?: number[];
  error?: string;
}

/** What a JavaScript runtime offers and a browser does not. */
interface Runtime {
  load(name: string): Promise<Namespace>;
  require(name: string): unknown;
  /** `import.meta` for a file, by its path from the suite's folder. */
  metaOf(path: string): object;
  usedHeapBytes?(): number;
  gzip(bytes: ArrayBuffer): Uint8Array;
  /** From now on, these files are read from `take`. Their names are paths from the suite's folder. */
  answerReads(names: string[], take: (name: string) => Uint8Array): void;
  onUncaught(note: (reason: unknown) => void): void;
  /** A bench file that the runtime loads itself. */
  benchFile?: BenchFile;
  /** What the bundler had to say of that file. */
  bundlersError?: string;
  /** The innermost frame of a stack that is in one of its files. */
  placeIn(stack: string): string | undefined;
  /** Settles when the event loop is empty. */
  idle(): Promise<void>;
  /** Intervals and servers never end by themselves. `letGo` keeps those so far from holding the event loop. */
  watchRepeaters(): { letGo(): void; stop(): void };
  /** What it returns stops the watching, and gives the files that were written. */
  watchWrites(): () => string[];
  /** Answers the pending request and all later ones without returning, until the case is closed. */
  serveInPlace(serveNow: (request: unknown) => unknown): void;
}

/** A generator whose `yield` stands for `await`. */
type Steps<Result> = Generator<unknown, Result, any>;

/** What a fork offers a bench file. Bundles are stored, so fields may only be added. */
interface Life {
  runSteps<Result>(steps: Steps<Result>): Result | Promise<Result>;
  /** Settles when the file has nothing left to wait for. */
  idle(): Promise<void>;
  /** Is rejected with the first error that nothing catches. */
  crashed(): Promise<never>;
  /** Stops counting the intervals and servers so far as work that is still to be done. */
  letGoOfRepeaters(): void;
  /** Has the case measured before this returns. */
  serveInPlace?(opened: Case): void;
}

interface BenchFile {
  /** Its groups, or nothing if it must be run again with `needsFigures`. */
  list(life: Life, needsFigures: boolean): Promise<object[] | undefined>;
  /** Each case that ran without a fault, and the nanoseconds that its call took. */
  callUpTo(last: CaseKey, life: Life): Promise<[CaseKey, number][]>;
  /** Nothing, if the case has been served in place. */
  open(key: CaseKey, life: Life): Promise<Case | undefined>;
}

interface CaseKey {
  name: string;
  language: string;
  params?: Record<string, string>;
  locator?: number;
  skips_others?: boolean;
}

type Namespace = Record<string, any>;

/** A case that is set up. Bundled bench files make these too, and are stored: fields may only be added. */
interface Case {
  /** One operation. */
  body(input?: unknown): unknown;
  /** In place of a loop around `body`. */
  repeat?(ops: number): unknown;
  /** Makes one call's input, untimed. */
  each?(): unknown;
  /** Runs after one call, untimed. */
  afterEach?(): unknown;
  /** `each` changes shared state, so it must alternate with the calls. */
  alternates?: boolean;
  /** Its own account of the time since this was last called. */
  takeOwnTimeMs?(): number | undefined;
  /** What that account leaves out of the last run: the fields of `Breaks` in the timing loop. */
  breaks?(): Float64Array;
  /** How many of so many operations one run can make. */
  mostOps?(ops: number): number;
  /** Runs operations, and gives a `Profile` of the protocol if it can count their allocations. */
  heapCounts?(ops: number): object | undefined;
  /** Given the last of some calls' results: a body that times itself, if that result shows that it does. */
  withOwnTime?(result: unknown, calls: number): Pick<Case, "body" | "takeOwnTimeMs"> | undefined;
  /** In a module that counts them. */
  instructions?: { value: bigint };
  /** What it says about itself, as fields of `Facts` in the protocol. */
  facts?: object;
  /** Those that it knows only once it has run. */
  lastFacts?(): object;
  close?(): unknown;
  /** Lets the rest of its file run, after `close`. */
  finishFile?(): unknown;
  /** What the body returns is consumed, but neither awaited nor compared. */
  isImplicit?: boolean;
  hasAnswer?: boolean;
  /** The setup's variables, by name. */
  variables?(): Record<string, unknown>;
}

declare const wasm_bindgen: any;
