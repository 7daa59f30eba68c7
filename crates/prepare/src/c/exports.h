// What a host calls: www/fork/c.js in wasm, and the loader crate natively. Builds are stored, so these never change.
// Case 0 is the empty loop.

// Nothing, past the last case.
TICKBENCH_EXPORT(const char *, tickbench_name)(int tickbench_index) { return tickbench_cases[tickbench_index].name; }

// Why it cannot be set up, or nothing.
TICKBENCH_EXPORT(const char *, tickbench_set_up)(void) {
  if (!tickbench_fault) { TICKBENCH_SETUP; }
  return tickbench_fault;
}

TICKBENCH_EXPORT(void, tickbench_run)(int tickbench_index, uint32_t tickbench_ops) { tickbench_cases[tickbench_index].timed_loop(tickbench_ops); }

TICKBENCH_EXPORT(uintptr_t, tickbench_loop)(int tickbench_index) { return (uintptr_t)tickbench_cases[tickbench_index].timed_loop; }

// Makes one call, and gives the kind of its result.
TICKBENCH_EXPORT(int, tickbench_answer)(int tickbench_index) {
  tickbench_kind = TICKBENCH_NONE;
  tickbench_cases[tickbench_index].answer();
  return tickbench_kind;
}

TICKBENCH_EXPORT(unsigned long long, tickbench_answer_bits)(void) { return tickbench_bits.whole; }

// These two are negative if the snippet does not say.
TICKBENCH_EXPORT(double, tickbench_bytes)(void) { return TICKBENCH_BYTES; }
TICKBENCH_EXPORT(double, tickbench_elements)(void) { return TICKBENCH_ELEMENTS; }

#ifndef __wasm__
// A listing finds a loop by its distance from this.
TICKBENCH_EXPORT(uint32_t, tickbench_anchor)(void) { return 0x7469636B; }
#endif
