// The files of this folder are joined into one function, after wasm-bindgen's glue for the worker crate.

/** What the `prepare` crate makes of a source, and what the host adds for one fork. */
interface Code {
  version: string;
  salt: number;
  /** For the setup's random numbers. Every fork of a round has the same. */
  seed: number;
  thread: number;
  suite?: Uint8Array<ArrayBuffer>;
  memory?: WebAssembly.Memory;
  modules: [string, string][];
  setup: Piece;
  variables: string[];
  cases: [string, { body?: Piece; each?: Piece } & Assembled][];
  literals: [string, Assembled][];
  textParams: string[];
  bytesParam?: string;
  elementsParam?: string;
  setupUsesWasm: boolean;
  html?: string | null;
  forcesLayout: boolean;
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
  onRejection(note: (reason: unknown) => void): void;
}

interface CaseKey {
  name: string;
  language: string;
  params?: Record<string, string>;
  locator?: number;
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
  /** In a module that counts them. */
  instructions?: WebAssembly.Global;
  close?(): unknown;
  /** What the body returns is consumed, but neither awaited nor compared. */
  isImplicit?: boolean;
  hasAnswer?: boolean;
  /** The setup's variables, by name. */
  variables?(): Record<string, unknown>;
}

declare const wasm_bindgen: any;
