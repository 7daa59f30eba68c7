// Stands in for the allocator's functions, and counts. In wasm a second module is linked with it, and natively it is
// loaded ahead of the C library. Neither is timed.

#include <errno.h>
#include <malloc.h>

#define EXPORTED __attribute__((visibility("default")))

#ifdef __wasm__
#define OURS(name) __wrap_##name
#define REAL(name) __real_##name
#define REAL_ALIGNED __real_aligned_alloc
#else
#define OURS(name) name
#define REAL(name) __libc_##name
#define REAL_ALIGNED __libc_memalign
#endif

void *REAL(malloc)(size_t), *REAL(calloc)(size_t, size_t), *REAL(realloc)(void *, size_t), *REAL_ALIGNED(size_t, size_t);
void REAL(free)(void *);

struct tickbench_heap tickbench_heap;

// `free` is not told a block's size, so what is live is counted in the allocator's own sizes.
static void *taken(void *block, size_t size) {
  if (!block || !tickbench_heap.is_counting) return block;
  tickbench_heap.allocations += 1;
  tickbench_heap.bytes += size;
  tickbench_heap.live_bytes += malloc_usable_size(block);
  if (tickbench_heap.live_bytes > tickbench_heap.peak_bytes) tickbench_heap.peak_bytes = tickbench_heap.live_bytes;
  return block;
}

static void *given_back(void *block) {
  if (block && tickbench_heap.is_counting) tickbench_heap.live_bytes -= malloc_usable_size(block);
  return block;
}

EXPORTED void *OURS(malloc)(size_t size) { return taken(REAL(malloc)(size), size); }
EXPORTED void *OURS(calloc)(size_t count, size_t size) { return taken(REAL(calloc)(count, size), count * size); }
EXPORTED void *OURS(realloc)(void *block, size_t size) { return taken(REAL(realloc)(given_back(block), size), size); }
EXPORTED void *OURS(aligned_alloc)(size_t alignment, size_t size) { return taken(REAL_ALIGNED(alignment, size), size); }
EXPORTED void OURS(free)(void *block) { REAL(free)(given_back(block)); }

EXPORTED int OURS(posix_memalign)(void **block, size_t alignment, size_t size) {
  *block = OURS(aligned_alloc)(alignment, size);
  return *block ? 0 : ENOMEM;
}
