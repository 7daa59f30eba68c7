// What a cold start needs: that no code is found already compiled, and the size of what was loaded.

/**
 * V8 hands a worker the code that another has compiled from the same bytes, so every module gets this fork's salt.
 * @param {number} salt
 * @returns {void}
 */
function saltEveryModule(salt) {
  /** @type {(source: any) => any} */
  const salted = (source) => {
    if (ArrayBuffer.isView(source)) return withSalt(new Uint8Array(source.buffer, source.byteOffset, source.byteLength), salt);
    return source instanceof ArrayBuffer ? withSalt(new Uint8Array(source), salt) : source;
  };
  /** @type {(response: Response) => Promise<Response>} */
  const saltedResponse = async (response) => new Response(salted(await response.arrayBuffer()), response);
  /** @type {Namespace} */
  const api = WebAssembly;
  api.Module = new Proxy(api.Module, { construct: (real, [source, ...rest]) => new real(salted(source), ...rest) });
  for (const name of ["compile", "instantiate"]) {
    const [plain, streaming] = [api[name], api[`${name}Streaming`]];
    api[name] = (/** @type {unknown[]} */ ...[source, ...rest]) => plain(salted(source), ...rest);
    if (streaming) api[`${name}Streaming`] = async (/** @type {any[]} */ ...[response, ...rest]) => streaming(await saltedResponse(await response), ...rest);
  }
}

/**
 * Names, carried files and other builds are no part of what would be shipped.
 * @param {Uint8Array<ArrayBuffer>} module
 * @returns {Uint8Array<ArrayBuffer>[]} Its other parts.
 */
function withoutCustomSections(module) {
  const HEADER_BYTES = 8;
  const kept = [module.subarray(0, HEADER_BYTES)];
  for (let start = HEADER_BYTES; start < module.length; ) {
    let [at, size] = [start + 1, 0];
    for (let shift = 1, byte = 128; byte >= 128; shift *= 128) {
      byte = module[at++];
      size += (byte % 128) * shift;
    }
    if (module[start] !== 0) kept.push(module.subarray(start, at + size));
    start = at + size;
  }
  return kept;
}

/**
 * @param {BlobPart[][]} files Each in its parts.
 * @param {Runtime} [runtime]
 * @returns {Promise<{bytes: number, gzipped_bytes: number}>}
 */
async function weightOf(files, runtime) {
  /** @type {(file: Blob) => Promise<ArrayBuffer | Uint8Array>} */
  const gzipped = async (file) =>
    runtime ? runtime.gzip(await file.arrayBuffer()) : new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  const weight = { bytes: 0, gzipped_bytes: 0 };
  for (const file of files.map((parts) => new Blob(parts))) {
    weight.bytes += file.size;
    weight.gzipped_bytes += (await gzipped(file)).byteLength;
  }
  return weight;
}
