// The files of a module that was built for WASI, in memory. This is bundled with the shim, and the module carries it.

// @ts-expect-error: the command installs it when a suite first needs files.
import { Directory, File, OpenFile, PreopenDirectory, WASI, wasi } from "@bjorn3/browser_wasi_shim";

/** Each thread has its own copy of the files. With numbers this far apart, it cannot take another's for its own. */
const DESCRIPTORS_FOR_EACH_WORKER = 1 << 20;

/**
 * @typedef {{path: string, bytes: number, has_content: boolean}} CarriedFile
 * @typedef {{folders: string[], files: CarriedFile[]}} Carried
 * @typedef {{folders: [string, string][], logPath: string, mostBytes: number, require(name: string): any}} Disk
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
 * @param {ArrayBufferLike} content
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
    // The shim takes the whole buffer behind a file for its content, so each file needs its own.
    const file = lazyFile(bytes, () => (has_content ? new Uint8Array(content, start, bytes).slice() : undefined));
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

  /** A module knows some folders by other names, and one name may stand for several.
   * @type {(path: string) => string | undefined} */
  real = (path) => {
    const renamed = this.disk.folders.filter(([name]) => path.startsWith(name));
    return [path || "/", ...renamed.map(([name, folder]) => folder + path.slice(name.length))].find(this.disk.require("node:fs").existsSync);
  };

  /** @type {(name: string) => void} */
  look = (name) => {
    if (this.looked.has(name) || super.has(name)) return;
    this.looked.add(name);
    const [fs, path] = [this.disk.require("node:fs"), `${this.path}/${name}`];
    const real = this.real(path);
    const note = (/** @type {string} */ use) => fs.appendFileSync(this.disk.logPath, `${JSON.stringify([use, path, real])}\n`);
    const stats = real && fs.statSync(real);
    if (stats?.isDirectory()) {
      note("folder");
      this.set(name, new Directory(new DiskEntries(this.disk, path)));
    } else if (stats?.isFile()) {
      note("seen");
      const load = () => {
        note("read");
        return stats.size > this.disk.mostBytes ? undefined : new Uint8Array(fs.readFileSync(real));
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
 * What the shim takes for an array of open files. A real one that began this high up would take up megabytes.
 * @param {object[]} standard Those from 0.
 * @param {number} first The lowest descriptor to give out.
 * @returns {object}
 */
function descriptorTable(standard, first) {
  /** @type {any} */
  const table = { ...standard };
  table.push = (/** @type {object} */ opened) => {
    let free = first;
    while (table[free]) free++;
    table[free] = opened;
    // The shim learns the new descriptor from this.
    table.length = free + 1;
  };
  return table;
}

/**
 * Modules are stored with this script, so what it takes and gives may only grow.
 * @param {Carried} carried
 * @param {ArrayBufferLike} content
 * @param {number} worker
 * @param {Disk} [disk] In place of what is carried.
 * @returns {{imports: object, attach(instance: WebAssembly.Instance): void}}
 */
export function open(carried, content, worker, disk) {
  const root = new PreopenDirectory("/", disk ? new DiskEntries(disk, "") : carriedEntries(carried, content));
  // There are no links. `canonicalize` asks about each part of a path, and gives up at the shim's own answer.
  root.path_readlink = (/** @type {string} */ path) => ({ ret: root.path_lookup(path, 0).ret || wasi.ERRNO_INVAL, data: null });
  const standard = [0, 1, 2].map(() => new OpenFile(new File([])));
  const descriptors = descriptorTable([...standard, root], worker * DESCRIPTORS_FOR_EACH_WORKER);
  const system = new WASI([], [], descriptors, { debug: false });
  return {
    imports: system.wasiImport,
    attach(instance) {
      system.inst = instance;
    },
  };
}
