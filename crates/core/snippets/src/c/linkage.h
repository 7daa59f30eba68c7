// How our code reaches the host and the C library, and is reached by the host.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An exception must end the program where the host's frames begin, so that the C++ library says what was thrown.
#ifdef __cplusplus
#define TICKBENCH_LINKAGE extern "C"
#define TICKBENCH_NO_THROW noexcept
#else
#define TICKBENCH_LINKAGE extern
#define TICKBENCH_NO_THROW
#endif

#define TICKBENCH_QUOTE(text) #text
#define TICKBENCH_EXPAND(text) TICKBENCH_QUOTE(text)
#define TICKBENCH_FROM_LIBC(name) __asm__(TICKBENCH_EXPAND(__USER_LABEL_PREFIX__) #name)

#ifdef __wasm__
#define TICKBENCH_EXPORT(type, name) TICKBENCH_LINKAGE __attribute__((export_name(#name))) type name
TICKBENCH_LINKAGE __attribute__((import_module("tickbench"), import_name("variable"))) char *tickbench_variable(const char *);
#else
#ifdef _WIN32
#define TICKBENCH_EXPORT(type, name) TICKBENCH_LINKAGE __declspec(dllexport) type name
#else
#define TICKBENCH_EXPORT(type, name) TICKBENCH_LINKAGE __attribute__((visibility("default"))) type name
#endif
TICKBENCH_LINKAGE char *tickbench_variable(const char *) TICKBENCH_FROM_LIBC(getenv);
#endif
TICKBENCH_LINKAGE long long tickbench_strtoll(const char *, char **, int) TICKBENCH_FROM_LIBC(strtoll);
TICKBENCH_LINKAGE double tickbench_strtod(const char *, char **) TICKBENCH_FROM_LIBC(strtod);

// counter.c defines this, so it is there only in a fork that counts allocations.
struct tickbench_heap { double allocations, bytes, peak_bytes, live_bytes; bool is_counting; };
TICKBENCH_LINKAGE __attribute__((weak, visibility("default"))) struct tickbench_heap tickbench_heap;
