// What the command, the bundler and a fork in a runtime tell each other.

interface BundleRequest {
  dir: string;
  resultPath: string;
  /** A bench file. */
  file?: string;
  /** Asks only whether that file is a plain module, and for its snippet if it is. */
  seeksRivals?: boolean;
  /** Or else the text of a module. */
  entry?: string;
  /** With an entry: the code that imports from it, as one script. */
  snippet?: string;
}

/** What vitest gives a file, as far as a bundle can keep it. */
interface VitestSettings {
  root: string;
  /** The variables that the command was started with. */
  shell: Record<string, string | undefined>;
  /** Those that vitest sets in every project. */
  ownVariables: Record<string, unknown>;
  /** Those of this project, which may be secret. */
  variables: Record<string, unknown>;
  /** A file of variables that only vitest can read. */
  unreadFile?: string;
  /** Code, by the name that it replaces. */
  defines: Record<string, string>;
  plugin?: import("esbuild").Plugin;
  config?: any;
  close?(): Promise<void>;
}

/** What the bundler has learnt from the files that it read. */
interface Findings {
  inputs: Set<string>;
  harnesses: Harness[];
  usesDenoBench: boolean;
  /** Some file is one that no runtime loads as it is. */
  needsBundler: boolean;
}

/** One import of a harness. */
interface Harness {
  name: string;
  specifier: string;
  /** The project's copy, or else ours. */
  path: string;
  isInstalled: boolean;
  isRequired: boolean;
  /** Deno fetches it. */
  isFromDeno?: boolean;
}

interface VitestProject {
  major: number;
  root: string;
  /** The file of `vitest/node`. */
  api: string;
}

/** A bench file that a runtime loads itself. */
interface Program {
  file: string;
  /** As the program, by an import, or by vitest. */
  start: "main" | "import" | "vitest";
  runtimes: string[];
  /** Those whose timing is taken over. */
  harnesses: Harness[];
  /** Imports that lead to a file of ours. */
  redirects: Record<string, string>;
  vitest?: VitestProject;
  denoImportMap?: object;
  /** Node does not say where a module's syntax error is. */
  bundlersError?: string;
}

/** What the command tells a fork in a runtime. */
interface Job {
  /** The paths of the pipes to and from the command begin with this. */
  pipes: string;
  /** The process that started this fork can start more. */
  hasLauncher?: boolean;
  seed: number;
  cores: number;
  version: string;
  /** The source's files, without their ending. They are in a folder that lasts as long as the run. */
  stem: string;
  suiteDir: string;
  program?: Program;
  /** For the old side of a comparison: the tree that it must not load from, and its own. */
  workingTree?: string;
  ownTree?: string;
}

declare module "acorn";
declare module "eslint-scope";

/** Either our copy or the project's. */
declare module "tinybench";
declare module "vitest";
declare module "vitest/suite";
