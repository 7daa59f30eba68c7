// How the bundler reads files, so that a bundle does what the program would.

import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, extname, sep } from "node:path";
import * as esbuild from "esbuild";
import { ENVIRONMENT } from "./data.mjs";
import { HOME, isDeep, isUsersOwn, publicName, wayTo } from "./paths.mjs";

const META = "__tickbench_meta";
const BYTE_ORDER_MARK = "\ufeff";

/** A `require` of a file that is not there fails only if it is reached, as in `coverage ? require("./cov") : …`.
 * @type {esbuild.Plugin} */
export const lateRequires = {
  name: "late-requires",
  setup(build) {
    build.onResolve({ filter: /^\./ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (kind !== "require-call" || pluginData) return;
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: "is asked again" });
      if (found.errors.length > 0) return { path, namespace: "absent" };
    });
    build.onLoad({ filter: /^/, namespace: "absent" }, ({ path }) => ({
      contents: `throw new Error(${JSON.stringify(`Cannot find module "${path}"`)});`,
    }));
  },
};

/**
 * Compilers write the paths of their sources into a module. Its data must stay where it is, so slashes fill the gap.
 * @param {Buffer} module
 * @returns {Buffer}
 */
function withoutHome(module) {
  // Under /root, only folders such as .cargo are surely paths.
  const [home, sought] = [Buffer.from(HOME), `${HOME}${sep}${isDeep(HOME) ? "" : "."}`];
  for (let at = module.indexOf(sought); at >= 0 && home.length > 1; at = module.indexOf(sought, at + 1)) {
    module.write("~".padEnd(home.length, "/"), at);
  }
  return module;
}

/**
 * A `.wasm` file as a module, which is how wasm-pack's default target imports it.
 * @param {Findings} findings
 * @returns {esbuild.Plugin}
 */
export const wasmModules = (findings) => ({
  name: "wasm",
  setup(build) {
    build.onLoad({ filter: /\.wasm$/ }, ({ path, suffix }) => {
      findings.needsBundler = true;
      findings.inputs.add(path);
      const bytes = readFileSync(path);
      if (suffix === "?bytes") return { contents: withoutHome(bytes), loader: "binary" };
      const module = new WebAssembly.Module(bytes);
      const sources = [...new Set(WebAssembly.Module.imports(module).map((each) => each.module))].map((name) => JSON.stringify(name));
      const names = WebAssembly.Module.exports(module).map((each) => JSON.stringify(each.name));
      const contents = `import bytes from ${JSON.stringify(`./${basename(path)}?bytes`)};
        ${sources.map((name, index) => `import * as imports${index} from ${name};`).join(" ")}
        const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { ${sources.map((name, index) => `${name}: imports${index}`)} });
        ${names.map((name, index) => `const export${index} = exports[${name}]; export { export${index} as ${name} };`).join(" ")}`;
      return { contents, resolveDir: dirname(path) };
    });
  },
});

/**
 * wasm-pack's web target fetches its module, and a fork can fetch nothing. So that file gets a `fetch` of its own.
 * @param {string} path
 * @param {string} source
 * @returns {string}
 */
function ownFetch(path, source) {
  const isGlue = source.includes("__wbg_") && source.includes("import.meta.url");
  const name = isGlue && readdirSync(dirname(path)).find((file) => file.endsWith(".wasm") && source.includes(file));
  if (!name) return "";
  const response = `new Response(__tickbench_bytes, { headers: { "content-type": "application/wasm" } })`;
  return `import __tickbench_bytes from ${JSON.stringify(`./${name}?bytes`)}; const fetch = async () => ${response};`;
}

/** @type {(path: string) => esbuild.Loader} */
const loaderOf = (path) => /** @type {esbuild.Loader} */ (extname(path).toLowerCase().replace(/^\.[cm]?/, ""));

/** @type {(bytes: Buffer) => number} */
const firstLineNotUtf8 = (bytes) => 1 + bytes.toString("latin1").split("\n").findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));

/**
 * Reads scripts, and keeps each one's idea of where it is. Native addons stay where they are.
 * @param {BundleRequest} request
 * @param {Findings} findings
 * @param {boolean} isForVitest
 * @returns {esbuild.Plugin}
 */
export const scripts = (request, findings, isForVitest) => ({
  name: "scripts",
  setup(build) {
    const placeOf = build.initialOptions.platform === "node" ? wayTo : publicName;
    const metaOf = (/** @type {string} */ path) => `__tickbenchMetaOf(${JSON.stringify(placeOf(path, request.dir))})`;
    build.onLoad({ filter: /\.node$/ }, ({ path }) =>
      build.initialOptions.platform === "node"
        ? { contents: `const meta = ${metaOf(path)}; module.exports = meta.require(meta.filename);` }
        : { errors: [{ text: "a native addon cannot run in a browser" }] },
    );
    build.onLoad({ filter: /\.[cCmM]?[jJtT][sS][xX]?$/, namespace: "file" }, async ({ path }) => {
      findings.inputs.add(path);
      const bytes = readFileSync(path);
      const [text, loader] = [bytes.toString(), loaderOf(path)];
      if (isUsersOwn(path) && !isUtf8(bytes)) {
        findings.needsBundler = true;
        const location = { file: path, line: firstLineNotUtf8(bytes) };
        return { errors: [{ text: "this is not UTF-8 text. Save the file as UTF-8", location }] };
      }
      findings.needsBundler ||= /[A-Z]/.test(extname(path)) || text.startsWith(`${BYTE_ORDER_MARK}#!`);
      findings.usesDenoBench ||= isUsersOwn(path) && /\bDeno\.bench\s*\(/.test(text);
      // esbuild lets a plugin load a JSON file only under the newer of the two keywords.
      const source = text.replace(/^\ufeff?#!.*/, "").replace(/(?<=\.json["']\s*)assert(?=\s*\{\s*type)/g, "with");
      if (!/import\.meta|__dirname|__filename|require\.(cache|main)/.test(source)) return { contents: source, loader };

      // vitest and `deno bench` import a file, and all other harnesses have it as the program.
      const isMain = path === request.file && !request.seeksRivals && !isForVitest && !findings.usesDenoBench;
      const uncached = `get cache() { throw new Error("require.cache is not there in a bundle: run the file itself, in Node") }`;
      const fields = `main: ${isMain}, ${isForVitest ? `env: ${ENVIRONMENT},` : ""}`;
      const places = { "import.meta": META, __dirname: `${META}.dirname`, __filename: `${META}.filename` };
      const { code } = await esbuild.transform(source, {
        loader,
        jsx: "preserve",
        sourcefile: path,
        sourcemap: "inline",
        define: { ...places, "require.cache": `${META}_require.cache`, "require.main": isMain ? "module" : "undefined" },
        banner: `${/^['"]use strict/m.test(source) ? '"use strict";' : ""}var ${META} = { ...${metaOf(path)}, ${fields} }, ${META}_require = { ${uncached} }; ${ownFetch(path, source)}`,
      });
      return { contents: code, loader: loader.endsWith("x") ? "jsx" : "js" };
    });
  },
});
