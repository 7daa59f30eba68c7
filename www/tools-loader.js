// Loads the tools module and makes one call.
import init, * as tools from "./tickbench-tools.js";

/** @param {MessageEvent<{name: string, args: unknown[]}>} event */
self.onmessage = async ({ data }) => {
  try {
    await init();
    postMessage({ value: new Map(Object.entries(tools)).get(data.name)(...data.args) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
