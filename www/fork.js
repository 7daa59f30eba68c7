// Runs in each fork, after wasm-bindgen's glue, and hands requests to the worker crate.

const MAX_PRINTED_LINES = 1000;

// Output would flood the page and be timed with the case, so it is dropped, and a flood is an error.
let printedLines = 0;
const print = () => {
  printedLines += 1;
  if (printedLines > MAX_PRINTED_LINES) {
    throw new Error(`it printed more than ${MAX_PRINTED_LINES} times: take the output out of the benchmark`);
  }
};
for (const name of Object.keys(console)) console[name] = print;
for (const owner of [self, Object.getPrototypeOf(self)]) owner.postMessage = print;

/** @param {MessageEvent<{harness: WebAssembly.Module | Uint8Array, code: object}>} event */
self.onmessage = ({ data, ports: [port] }) => {
  self.onmessage = null;
  const reply = port.postMessage.bind(port);
  try {
    wasm_bindgen.initSync({ module: data.harness });
    const fork = new wasm_bindgen.Fork(data.code);
    port.onmessage = async (request) => reply(await fork.serve(request.data));
    reply("Done");
  } catch (error) {
    reply({ Failed: String(error) });
  }
};
