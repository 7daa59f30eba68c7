// The page's own modules come as xz, which is a quarter smaller than a host's gzip. Some hosts do not compress wasm at all.

import { XzReadableStream } from "xz-decompress";

/**
 * It streams, so the browser compiles the module while it arrives.
 * @param {string} url
 * @returns {Promise<Response>}
 */
export async function fetchModule(url) {
  const { ok, body, status } = await fetch(url);
  if (!ok || !body) throw new Error(`${url} could not be loaded: ${status}`);
  return new Response(new XzReadableStream(body), { headers: { "Content-Type": "application/wasm" } });
}

/**
 * @param {Uint8Array<ArrayBuffer>} packed
 * @returns {Promise<Uint8Array>}
 */
export async function unpack(packed) {
  return new Uint8Array(await new Response(new XzReadableStream(new Blob([packed]).stream())).arrayBuffer());
}
