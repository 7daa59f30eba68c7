// What a host calls: www/fork/c.js in wasm, and the c-fork crate natively. Builds are stored, so these never change, and
// a host does without those that an older build lacks. Case 0 is the empty loop.

// Nothing, past the last case.
TICKBENCH_EXPORT(const char *, tickbench_name)(int tickbench_index) { return tickbench_cases[tickbench_index].name; }

// Why it cannot be set up, or nothing.
TICKBENCH_EXPORT(const char *, tickbench_set_up)(void) TICKBENCH_NO_THROW {
  if (!tickbench_fault) { TICKBENCH_SETUP; }
  tickbench_is_making_input = false;
  return tickbench_fault;
}

TICKBENCH_EXPORT(int, tickbench_has_each)(int tickbench_index) { return tickbench_cases[tickbench_index].each != 0; }

// Fills the input of the next call.
TICKBENCH_EXPORT(void, tickbench_each)(int tickbench_index) TICKBENCH_NO_THROW {
  tickbench_is_making_input = true;
  tickbench_cases[tickbench_index].each();
  tickbench_is_making_input = false;
}

TICKBENCH_EXPORT(void, tickbench_run)(int tickbench_index, uint32_t tickbench_ops) TICKBENCH_NO_THROW { tickbench_cases[tickbench_index].timed_loop(tickbench_ops); }

TICKBENCH_EXPORT(uintptr_t, tickbench_loop)(int tickbench_index) { return (uintptr_t)tickbench_cases[tickbench_index].timed_loop; }

// Makes one call, and gives the kind of its result.
TICKBENCH_EXPORT(int, tickbench_answer)(int tickbench_index) TICKBENCH_NO_THROW { return tickbench_cases[tickbench_index].timed_loop(1); }

TICKBENCH_EXPORT(unsigned long long, tickbench_answer_bits)(void) { return tickbench_last.whole; }

// Makes calls, and gives what they allocated. Nothing, in a fork that does not count.
TICKBENCH_EXPORT(struct tickbench_heap *, tickbench_count)(int tickbench_index, uint32_t tickbench_ops) TICKBENCH_NO_THROW {
  struct tickbench_heap *volatile tickbench_counts = &tickbench_heap;
  if (!tickbench_counts) return 0;
  tickbench_heap.allocations = tickbench_heap.bytes = tickbench_heap.peak_bytes = 0;
  for (; tickbench_ops > 0; tickbench_ops--) {
    if (tickbench_has_each(tickbench_index)) tickbench_each(tickbench_index);
    tickbench_heap.live_bytes = 0;
    tickbench_heap.is_counting = true;
    tickbench_run(tickbench_index, 1);
    tickbench_heap.is_counting = false;
  }
  return tickbench_counts;
}

// These two are negative if the snippet does not say.
TICKBENCH_EXPORT(double, tickbench_bytes)(void) { return TICKBENCH_BYTES; }
TICKBENCH_EXPORT(double, tickbench_elements)(void) { return TICKBENCH_ELEMENTS; }

#ifdef __wasm__
// Weak, so that a module that allocates nothing gets no allocator.
TICKBENCH_LINKAGE __attribute__((weak)) void *tickbench_malloc(size_t) TICKBENCH_FROM_LIBC(malloc);
TICKBENCH_LINKAGE __attribute__((weak)) void tickbench_free(void *) TICKBENCH_FROM_LIBC(free);

TICKBENCH_EXPORT(void, tickbench_grow_heap)(size_t tickbench_size) {
  void *(*volatile tickbench_allocate)(size_t) = tickbench_malloc;
  if (tickbench_allocate) tickbench_free(tickbench_allocate(tickbench_size));
}

// libc++ makes its locale when the first stream needs it.
TICKBENCH_LINKAGE __attribute__((weak)) void *tickbench_classic_locale(void) TICKBENCH_FROM_LIBC(_ZNSt3__26locale7classicEv);

TICKBENCH_EXPORT(void, tickbench_start_library)(void) {
  if (tickbench_classic_locale) tickbench_classic_locale();
}
#endif
