// What stands before a C or C++ snippet. Neither it nor linkage.h declares a name of the C library, so every name is the user's.

// The compiler must assume that this reads and writes the value, and all other memory.
#define TICKBENCH_KEEP(variable) __asm__ volatile("" : : "r"(&(variable)) : "memory")
#define TICKBENCH_INLINE static inline __attribute__((always_inline))

// gcc inlines a body unasked, since it is called in one place. If forced to, it would never free an `alloca`, and
// would refuse `setjmp` and a computed `goto`.
#ifdef __clang__
#define TICKBENCH_BODY_INLINE TICKBENCH_INLINE
#else
#define TICKBENCH_BODY_INLINE static inline
#endif

// A number is consumed by storing it here. The host reads the bits as its kind says.
enum { TICKBENCH_NONE, TICKBENCH_SIGNED, TICKBENCH_UNSIGNED, TICKBENCH_FLOAT, TICKBENCH_FLAG };
static volatile union { unsigned long long whole; double number; } tickbench_last;

#define TICKBENCH_NUMBERS(each) \
  each(bool, flag, FLAG, whole) each(char, char, SIGNED, whole) \
  each(signed char, i8, SIGNED, whole) each(unsigned char, u8, UNSIGNED, whole) \
  each(short, i16, SIGNED, whole) each(unsigned short, u16, UNSIGNED, whole) \
  each(int, int, SIGNED, whole) each(unsigned, unsigned, UNSIGNED, whole) \
  each(long, long, SIGNED, whole) each(unsigned long, ulong, UNSIGNED, whole) \
  each(long long, i64, SIGNED, whole) each(unsigned long long, u64, UNSIGNED, whole) \
  each(float, f32, FLOAT, number) each(double, f64, FLOAT, number)

// Each of these consumes a result, and gives its kind.
#define TICKBENCH_CONSUMER(function, type, kind, field) \
  TICKBENCH_INLINE int function(const type *result) { tickbench_last.field = *result; return TICKBENCH_##kind; }
TICKBENCH_INLINE int tickbench_consume(const void *result) {
  __asm__ volatile("" : : "r"(result) : "memory");
  return TICKBENCH_NONE;
}

#ifdef __cplusplus

#define TICKBENCH_OVERLOAD(type, name, kind, field) TICKBENCH_CONSUMER(tickbench_consume, type, kind, field)
TICKBENCH_NUMBERS(TICKBENCH_OVERLOAD)

template <class T> TICKBENCH_INLINE T black_box(T &&value) {
  auto *place = __builtin_addressof(value);
  __asm__ volatile("" : "+r"(place) : : "memory");
  return static_cast<T &&>(*place);
}

// A number of any type, once it is consumed.
struct tickbench_number { int kind; };
TICKBENCH_INLINE int tickbench_consume(const tickbench_number *result) { return result->kind; }
template <class T> TICKBENCH_INLINE tickbench_number tickbench_as_number(const T &result) { return {tickbench_consume(&result)}; }

template <class T> constexpr bool tickbench_is_number = false;
template <class T> constexpr bool tickbench_is_number<T &> = tickbench_is_number<T>;
template <class T> constexpr bool tickbench_is_number<T &&> = tickbench_is_number<T>;
template <class T> constexpr bool tickbench_is_number<const T> = tickbench_is_number<T>;
#define TICKBENCH_IS_NUMBER(type, name, kind, field) template <> constexpr bool tickbench_is_number<type> = true;
TICKBENCH_NUMBERS(TICKBENCH_IS_NUMBER)

// This takes the place of `return` in a case that has several, so that their numbers may differ in type.
#define _GIVE(...) do { \
    if constexpr (tickbench_is_number<decltype((__VA_ARGS__))>) return tickbench_as_number((__VA_ARGS__)); \
    else return __VA_ARGS__; \
  } while (0)

template <auto body> TICKBENCH_INLINE int tickbench_call() {
  if constexpr (__is_same(decltype(body()), void)) {
    body();
    return TICKBENCH_NONE;
  } else {
    auto result = body();
    return tickbench_consume(__builtin_addressof(result));
  }
}

// The user's own `setup`, which is no template, wins over this.
template <class = void> static void setup() {}

#define TICKBENCH_BODY(number) TICKBENCH_BODY_INLINE auto tickbench_body_##number()
#define TICKBENCH_CALL(number, kind) kind = tickbench_call<tickbench_body_##number>()

#else

#define TICKBENCH_NAMED(type, name, kind, field) TICKBENCH_CONSUMER(tickbench_consume_##name, type, kind, field)
TICKBENCH_NUMBERS(TICKBENCH_NAMED)
#define TICKBENCH_CHOICE(type, name, kind, field) type: tickbench_consume_##name,

#define black_box(...) __extension__({ __auto_type tickbench_value = (__VA_ARGS__); TICKBENCH_KEEP(tickbench_value); tickbench_value; })

// C cannot infer a function's type, so this takes the place of a case's `return`. With its bracket it is as long.
#define _GIVE(...) do { \
    __auto_type tickbench_result = (__VA_ARGS__); \
    *tickbench_kind = _Generic(tickbench_result, TICKBENCH_NUMBERS(TICKBENCH_CHOICE) default: tickbench_consume)(&tickbench_result); \
    return; \
  } while (0)

#define TICKBENCH_BODY(number) TICKBENCH_BODY_INLINE void tickbench_body_##number(int *tickbench_kind)
#define TICKBENCH_CALL(number, kind) tickbench_body_##number(&kind)

#endif

// Gives the kind of the last result. Even a body that returns nothing cannot be merged with its next call.
#define TICKBENCH_CASE(number) \
  static __attribute__((noinline)) int tickbench_timed_loop_##number(uint32_t tickbench_ops) { \
    int tickbench_kind = TICKBENCH_NONE; \
    for (; tickbench_ops > 0; tickbench_ops--) { TICKBENCH_CALL(number, tickbench_kind); __asm__ volatile("" : : : "memory"); } \
    return tickbench_kind; \
  }

// Each of these says whether the text is a value of its param's type.
static inline bool tickbench_read_long(const char *text, long long *value) {
  char *rest;
  *value = tickbench_strtoll(text, &rest, 10);
  return rest != text && !*rest;
}

static inline bool tickbench_read_int(const char *text, int *value) {
  long long whole;
  return tickbench_read_long(text, &whole) && (*value = (int)whole) == whole;
}

static inline bool tickbench_read_double(const char *text, double *value) {
  char *rest;
  *value = tickbench_strtod(text, &rest);
  return rest != text && !*rest;
}

static inline bool tickbench_read_bool(const char *text, bool *value) {
  *value = !__builtin_strcmp(text, "true");
  return *value || !__builtin_strcmp(text, "false");
}

static inline bool tickbench_read_text(const char *text, const char **value) {
  *value = text;
  return true;
}

static const char *tickbench_fault;

#define TICKBENCH_READ(name, reader, type) { \
    const char *tickbench_text = tickbench_variable("TICKBENCH_PARAM_" #name); \
    if (!tickbench_text || !reader(tickbench_text, &name)) tickbench_fault = "the param \"" #name "\" takes a value of type " #type; \
  }

struct tickbench_case {
  const char *name;
  int (*timed_loop)(uint32_t);
  void (*each)(void);
};

TICKBENCH_BODY(0) {
#ifdef __cplusplus
  return 0;
#else
  _GIVE(0);
#endif
}
TICKBENCH_CASE(0)
