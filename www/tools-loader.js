// Loads one of the modules that the page needs only at times, and makes one call.

import { fetchModule } from "./unpack.js";

/** @param {MessageEvent<{module: string, name: string, args: unknown[]}>} event */
self.onmessage = async ({ data }) => {
  try {
    const tools = await import(`./tickbench-${data.module}.js`);
    await tools.default({ module_or_path: fetchModule(`tickbench-${data.module}_bg.wasm.xz`) });
    postMessage({ value: new Map(Object.entries(tools)).get(data.name)(...data.args) });
  } catch (error) {
    // A tool's own refusal is a plain Error, whose message is meant for the user.
    postMessage({ error: String(error).replace(/^Error: /, "") });
  }
};
