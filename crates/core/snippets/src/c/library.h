// What takes the place of parts of the C and C++ libraries. It stands after the snippet, whose headers it can tell.

// Constructors come first, and they count as setup.
static bool tickbench_is_making_input = true;

// Rivals of a round get the same random numbers in their setup and their `each`. Timed code gets the system's own.
// In wasm the host supplies these. The linker is told of each function that is wrapped here.
#ifdef __linux__

// SplitMix64, from the round's seed.
static inline void tickbench_fill_seeded(void *tickbench_start, size_t tickbench_size) {
  static uint64_t tickbench_count;
  const char *tickbench_seed = tickbench_variable("TICKBENCH_SEED");
  uint64_t tickbench_first = tickbench_seed ? (uint64_t)tickbench_strtoll(tickbench_seed, 0, 10) << 32 : 0;
  for (size_t tickbench_at = 0; tickbench_at < tickbench_size; tickbench_at++) {
    uint64_t tickbench_word = (tickbench_first + ++tickbench_count) * 0x9E3779B97F4A7C15u;
    tickbench_word = (tickbench_word ^ (tickbench_word >> 30)) * 0xBF58476D1CE4E5B9u;
    tickbench_word = (tickbench_word ^ (tickbench_word >> 27)) * 0x94D049BB133111EBu;
    ((unsigned char *)tickbench_start)[tickbench_at] = (unsigned char)(tickbench_word >> 56);
  }
}

// Not every library has all of them.
#define TICKBENCH_WRAP(type, name, ...) \
  TICKBENCH_LINKAGE __attribute__((weak, visibility("default"))) type __real_##name(__VA_ARGS__); \
  TICKBENCH_LINKAGE type __wrap_##name(__VA_ARGS__)

TICKBENCH_WRAP(ptrdiff_t, getrandom, void *tickbench_start, size_t tickbench_size, unsigned tickbench_flags) {
  if (!tickbench_is_making_input) return __real_getrandom(tickbench_start, tickbench_size, tickbench_flags);
  tickbench_fill_seeded(tickbench_start, tickbench_size);
  return (ptrdiff_t)tickbench_size;
}

TICKBENCH_WRAP(int, getentropy, void *tickbench_start, size_t tickbench_size) {
  if (!tickbench_is_making_input) return __real_getentropy(tickbench_start, tickbench_size);
  tickbench_fill_seeded(tickbench_start, tickbench_size);
  return 0;
}

// This is `std::random_device`, which asks the processor and not the system.
TICKBENCH_WRAP(unsigned, _ZNSt13random_device9_M_getvalEv, void *tickbench_device) {
  if (!tickbench_is_making_input) return __real__ZNSt13random_device9_M_getvalEv(tickbench_device);
  unsigned tickbench_value;
  tickbench_fill_seeded(&tickbench_value, sizeof tickbench_value);
  return tickbench_value;
}

#endif

#ifndef __wasm__
// A listing finds a loop by its distance from this.
TICKBENCH_EXPORT(uint32_t, tickbench_anchor)(void) { return 0x7469636B; }
#endif

// The C++ library for wasm cannot unwind. Code that has `throw` and `try` still compiles, and fails only if it throws.
#if defined(__wasm__) && defined(__cplusplus)

TICKBENCH_LINKAGE ptrdiff_t tickbench_write(int, const void *, size_t) TICKBENCH_FROM_LIBC(write);
TICKBENCH_LINKAGE void *tickbench_begin_throw(size_t) TICKBENCH_FROM_LIBC(__cxa_allocate_exception);
TICKBENCH_LINKAGE void tickbench_throw(void *, void *, void *) TICKBENCH_FROM_LIBC(__cxa_throw);
TICKBENCH_LINKAGE void tickbench_rethrow() TICKBENCH_FROM_LIBC(__cxa_rethrow);

// The one thread never ends, so a `thread_local` is never destroyed.
TICKBENCH_LINKAGE int tickbench_at_thread_exit(void (*)(void *), void *, void *) TICKBENCH_FROM_LIBC(__cxa_thread_atexit);
int tickbench_at_thread_exit(void (*)(void *), void *, void *) { return 0; }

void tickbench_rethrow() {
  const char tickbench_cause[] = "it threw an exception, which wasm cannot catch\n";
  tickbench_write(2, tickbench_cause, sizeof tickbench_cause - 1);
  __builtin_trap();
}

void *tickbench_begin_throw(size_t) { return tickbench_rethrow(), nullptr; }
void tickbench_throw(void *, void *, void *) { tickbench_rethrow(); }

#endif

// A failed assertion is worded as any other error of a case. The library's own words would name our functions.
#if defined(assert) && !defined(NDEBUG) && (defined(__linux__) || defined(__wasm__))

TICKBENCH_LINKAGE int tickbench_dprintf(int, const char *, ...) TICKBENCH_FROM_LIBC(dprintf);
TICKBENCH_LINKAGE void tickbench_assertion_failed(const char *, const char *, int, const char *) TICKBENCH_FROM_LIBC(__assert_fail);

void tickbench_assertion_failed(const char *tickbench_claim, const char *tickbench_file, int tickbench_line, const char *tickbench_function) {
  const char *tickbench_piece = __builtin_strncmp(tickbench_file, "each-", 5) ? tickbench_file : "each";
  if (__builtin_strncmp(tickbench_file, "case-", 5)) tickbench_dprintf(2, "%s ", tickbench_piece);
  tickbench_dprintf(2, "line %d: assert(%s) failed\n", tickbench_line, tickbench_claim);
  __builtin_abort();
}

#endif

