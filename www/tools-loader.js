// Loads one of the modules that the page needs only at times, and makes one call.

/** @param {MessageEvent<{name: string, args: unknown[]}>} event */
self.onmessage = async ({ data }) => {
  try {
    const tools = await import(data.name === "strip_types" ? "./tickbench-typescript.js" : "./tickbench-tools.js");
    await tools.default();
    postMessage({ value: new Map(Object.entries(tools)).get(data.name)(...data.args) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
