// The files of a module that was built for WASI, in memory. This is bundled with the shim, and the module carries it.

// @ts-expect-error: the command installs it when a suite first needs files.
import { Directory, File, OpenFile, PreopenDirectory, WASI, wasi } from "@bjorn3/browser_wasi_shim";

/** Each thread has its own copy of the files. With numbers this far apart, it cannot take another's for its own. */
const DESCRIPTORS_FOR_EACH_WORKER = 1 << 20;

/**
 * @typedef {{path: string, bytes: number, has_content: boolean}} CarriedFile
 * @typedef {{folders: string[], files: CarriedFile[]}} Carried
 * @typedef {{home: string, logPath: string, mostBytes: number, require(name: string): any}} Disk
 */

/**
 * A file whose content is fetched when it is first opened.
 * @param {number} bytes
 * @param {() => Uint8Array | undefined} load
 * @returns {any}
 */
function lazyFile(bytes, load) {
  const file = new File([]);
  Object.defineProperty(file, "size", { value: BigInt(bytes), configurable: true });
  file.path_open = (/** @type {number} */ flags, /** @type {unknown[]} */ ...rest) => {
    const content = flags & wasi.OFLAGS_TRUNC ? file.data : load();
    if (!content) return { ret: wasi.ERRNO_NOTCAPABLE, fd_obj: null };
    file.data = content;
    for (const name of ["size", "path_open"]) delete file[name];
    return file.path_open(flags, ...rest);
  };
  return file;
}

/**
 * @param {Carried} carried
 * @param {ArrayBuffer} content
 * @returns {Map<string, any>} The root's entries.
 */
function carriedEntries({ folders, files }, content) {
  const root = new Map();
  /** @type {(names: string[]) => Map<string, any>} */
  const entriesOf = (names) => names.reduce((entries, name) => (entries.get(name) ?? entries.set(name, new Directory([])).get(name)).contents, root);
  for (const path of folders) entriesOf(path.split("/").slice(1));
  let offset = 0;
  for (const { path, bytes, has_content } of files) {
    const [names, start] = [path.split("/").slice(1), offset];
    offset += has_content ? bytes : 0;
    const file = lazyFile(bytes, () => (has_content ? new Uint8Array(content, start, bytes) : undefined));
    entriesOf(names.slice(0, -1)).set(names[names.length - 1], file);
  }
  return root;
}

/** A real folder's entries, which notes each that is asked for. What is written stays in memory. */
class DiskEntries extends Map {
  /** @type {Set<string>} */
  looked = new Set();

  /**
   * @param {Disk} disk
   * @param {string} path As the module sees it.
   */
  constructor(disk, path) {
    super();
    this.disk = disk;
    this.path = path;
  }

  /** @type {(path: string) => string} */
  real = (path) => path.replace(/^\/~(?=\/|$)/, () => this.disk.home) || "/";

  /** @type {(name: string) => void} */
  look = (name) => {
    if (this.looked.has(name) || super.has(name)) return;
    this.looked.add(name);
    const [fs, path] = [this.disk.require("node:fs"), `${this.path}/${name}`];
    const note = (/** @type {string} */ use) => fs.appendFileSync(this.disk.logPath, `${JSON.stringify([use, path, this.real(path)])}\n`);
    const stats = fs.existsSync(this.real(path)) ? fs.statSync(this.real(path)) : undefined;
    if (stats?.isDirectory()) {
      note("folder");
      this.set(name, new Directory(new DiskEntries(this.disk, path)));
    } else if (stats?.isFile()) {
      note("seen");
      const load = () => {
        note("read");
        return stats.size > this.disk.mostBytes ? undefined : new Uint8Array(fs.readFileSync(this.real(path)));
      };
      this.set(name, lazyFile(stats.size, load));
    }
  };

  /** @param {string} name */
  get(name) {
    this.look(name);
    return super.get(name);
  }

  /** The shim asks for this when a folder is listed. */
  get size() {
    for (const name of this.disk.require("node:fs").readdirSync(this.real(this.path))) this.look(name);
    return super.size;
  }
}

/**
 * Modules are stored with this script, so what it takes and gives may only grow.
 * @param {Carried} carried
 * @param {ArrayBuffer} content
 * @param {number} worker
 * @param {Disk} [disk] In place of what is carried.
 * @returns {{imports: object, attach(instance: WebAssembly.Instance): void}}
 */
export function open(carried, content, worker, disk) {
  const root = new PreopenDirectory("/", disk ? new DiskEntries(disk, "") : carriedEntries(carried, content));
  const descriptors = [0, 1, 2].map(() => new OpenFile(new File([]))).concat(root);
  descriptors.length += worker * DESCRIPTORS_FOR_EACH_WORKER;
  const system = new WASI([], [], descriptors, { debug: false });
  return {
    imports: system.wasiImport,
    attach(instance) {
      system.inst = instance;
    },
  };
}
