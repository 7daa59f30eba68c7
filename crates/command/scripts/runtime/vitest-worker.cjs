// vitest leaves what is required alone, and with it this import.

module.exports = import("./vitest-worker.mjs");
