// Google Benchmark's API. A file that is written for that library compiles against this, and runner.cpp runs it.

// The real header's guard, so that a project's own copy of it adds nothing.
#ifndef BENCHMARK_BENCHMARK_H_
#define BENCHMARK_BENCHMARK_H_

// Files rely on getting all of these through the real header.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <stdint.h>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#define BENCHMARK_HAS_CXX11
#define BENCHMARK_EXPORT
#define BENCHMARK_OVERRIDE override
#define BENCHMARK_UNUSED __attribute__((unused))
#define BENCHMARK_ALWAYS_INLINE __attribute__((always_inline))
#define BENCHMARK_DONT_OPTIMIZE __attribute__((noinline))
#define BENCHMARK_UNREACHABLE() __builtin_unreachable()
#define BENCHMARK_BUILTIN_EXPECT(value, expected) __builtin_expect(value, expected)

namespace benchmark {

typedef int64_t IterationCount;
typedef int64_t ComplexityN;
enum TimeUnit { kNanosecond, kMicrosecond, kMillisecond, kSecond };
enum BigO { oNone, o1, oN, oNSquared, oNCubed, oLogN, oNLogN, oAuto, oLambda };
enum StatisticUnit { kTime, kPercentage };
typedef double BigOFunc(ComplexityN);
typedef double StatisticsFunc(const std::vector<double> &);

namespace internal {

class Runner;

// An engine compiles wasm again, and would drop a value that is only in a local. So there it goes through memory.
template <class T> struct FitsRegister : std::integral_constant<bool,
#ifdef __wasm__
  false &&
#endif
  std::is_trivially_copyable<T>::value && !std::is_array<T>::value && sizeof(T) <= sizeof(void *)> {};

template <class T> BENCHMARK_ALWAYS_INLINE inline void Keep(T &value, std::false_type) {
  __asm__ volatile("" : : "r"(__builtin_addressof(value)) : "memory");
}

template <class T> BENCHMARK_ALWAYS_INLINE inline void Keep(const T &value, std::true_type) {
  __asm__ volatile("" : : "r,m"(value) : "memory");
}

// Each compiler takes the first place that it can, and gcc fails on a register for some types.
template <class T> BENCHMARK_ALWAYS_INLINE inline void Keep(T &value, std::true_type) {
#ifdef __clang__
  __asm__ volatile("" : "+r,m"(value) : : "memory");
#else
  __asm__ volatile("" : "+m,r"(value) : : "memory");
#endif
}

// Older releases have a field where newer ones have a function.
struct FieldOrGetter {
  int value;
  operator int() const { return value; }
  int operator()() const { return value; }
};

} // namespace internal

template <class T> BENCHMARK_ALWAYS_INLINE inline void DoNotOptimize(const T &value) { internal::Keep(value, internal::FitsRegister<T>()); }
template <class T> BENCHMARK_ALWAYS_INLINE inline void DoNotOptimize(T &value) { internal::Keep(value, internal::FitsRegister<T>()); }
BENCHMARK_ALWAYS_INLINE inline void ClobberMemory() { __asm__ volatile("" : : : "memory"); }

class Counter {
public:
  enum Flags {
    kDefaults = 0,
    kIsRate = 1,
    kAvgThreads = 2,
    kIsIterationInvariant = 4,
    kAvgIterations = 8,
    kInvert = 16,
    kAvgThreadsRate = kAvgThreads | kIsRate,
    kIsIterationInvariantRate = kIsIterationInvariant | kIsRate,
    kAvgIterationsRate = kAvgIterations | kIsRate
  };
  enum OneK { kIs1000 = 1000, kIs1024 = 1024 };

  double value;
  Flags flags;
  OneK oneK;

  Counter(double first = 0, Flags how = kDefaults, OneK thousand = kIs1000) : value(first), flags(how), oneK(thousand) {}
  operator double &() { return value; }
  operator const double &() const { return value; }
};

inline Counter::Flags operator|(Counter::Flags some, Counter::Flags more) { return Counter::Flags(int(some) | int(more)); }
typedef std::map<std::string, Counter> UserCounters;

// One call of a benchmark's function.
class State {
public:
  struct StateIterator {
    struct BENCHMARK_UNUSED Value {};
    typedef std::forward_iterator_tag iterator_category;
    typedef Value value_type, reference, pointer;
    typedef std::ptrdiff_t difference_type;

    IterationCount left;
    State *state;

    BENCHMARK_ALWAYS_INLINE Value operator*() const { return {}; }
    BENCHMARK_ALWAYS_INLINE StateIterator &operator++() { return --left, *this; }
    BENCHMARK_ALWAYS_INLINE bool operator!=(const StateIterator &) const {
      if (__builtin_expect(left != 0, true)) return true;
      state->EndLoop();
      return false;
    }
  };

  BENCHMARK_ALWAYS_INLINE StateIterator begin() { return {is_skipped_ ? 0 : max_iterations, this}; }
  BENCHMARK_ALWAYS_INLINE StateIterator end() { return BeginLoop(), StateIterator{0, this}; }
  BENCHMARK_ALWAYS_INLINE bool KeepRunning() { return KeepRunningBatch(1); }
  BENCHMARK_ALWAYS_INLINE bool KeepRunningBatch(IterationCount count) {
    if (__builtin_expect(left_ <= 0, false) && !BeginOrEndLoop()) return false;
    left_ -= count;
    return true;
  }
  IterationCount iterations() const { return has_begun_ ? max_iterations - left_ : 0; }

  void PauseTiming();
  void ResumeTiming();
  void SetIterationTime(double seconds) {
    manual_ns_ += 1e9 * seconds;
    has_manual_time_ = true;
  }

  void SkipWithError(const std::string &message);
  void SkipWithMessage(const std::string &message);
  bool skipped() const { return is_skipped_; }
  bool error_occurred() const { return has_error_; }

  int64_t range(size_t position = 0) const { return position < arguments_.size() ? arguments_[position] : LacksArgument(position); }
  int64_t range_x() const { return range(0); }
  int64_t range_y() const { return range(1); }
  size_t range_size() const { return arguments_.size(); }
  std::string name() const { return name_; }

  void SetBytesProcessed(int64_t bytes) { counters["bytes_per_second"] = Counter(double(bytes), Counter::kIsRate, Counter::kIs1024); }
  void SetItemsProcessed(int64_t items) { counters["items_per_second"] = Counter(double(items), Counter::kIsRate); }
  int64_t bytes_processed() const { return CountOf("bytes_per_second"); }
  int64_t items_processed() const { return CountOf("items_per_second"); }
  void SetComplexityN(ComplexityN size) { complexity_n_ = size; }
  ComplexityN complexity_length_n() const { return complexity_n_; }
  void SetLabel(const std::string &label) { label_ = label; }

  const IterationCount max_iterations;
  const internal::FieldOrGetter threads{1}, thread_index{0};
  UserCounters counters;

private:
  friend class internal::Runner;
  State(const std::string &name, const std::vector<int64_t> &arguments, IterationCount count) : max_iterations(count), name_(name), arguments_(arguments) {}
  void BeginLoop();
  void EndLoop();
  bool BeginOrEndLoop();
  void StartClock();
  void StopClock();
  int64_t CountOf(const char *name) const;
  [[noreturn]] int64_t LacksArgument(size_t position) const;

  IterationCount left_ = 0;
  bool has_begun_ = false, has_ended_ = false, is_timing_ = false, is_skipped_ = false, has_error_ = false;
  bool has_manual_time_ = false;
  double timed_ns_ = 0, manual_ns_ = 0, begun_at_ns_ = 0, resumed_at_ns_ = 0, stopped_at_ns_ = 0, pauses_ = 0;
  ComplexityN complexity_n_ = 0;
  std::string name_, label_, why_skipped_;
  std::vector<int64_t> arguments_;
};

std::vector<int64_t> CreateRange(int64_t first, int64_t last, int factor);
std::vector<int64_t> CreateDenseRange(int64_t first, int64_t last, int step);

// A function, with all the arguments that it is to get.
class Benchmark {
public:
  virtual ~Benchmark();
  virtual void Run(State &state) = 0;

  Benchmark *Name(const std::string &name) { return name_ = name, this; }
  Benchmark *Arg(int64_t value) { return Args({value}); }
  Benchmark *ArgPair(int64_t first, int64_t second) { return Args({first, second}); }
  Benchmark *Args(const std::vector<int64_t> &values);
  Benchmark *ArgsProduct(const std::vector<std::vector<int64_t>> &lists);
  Benchmark *Range(int64_t first, int64_t last) { return Ranges({{first, last}}); }
  Benchmark *RangePair(int64_t first, int64_t last, int64_t first2, int64_t last2) { return Ranges({{first, last}, {first2, last2}}); }
  Benchmark *Ranges(const std::vector<std::pair<int64_t, int64_t>> &ranges);
  Benchmark *DenseRange(int64_t first, int64_t last, int step = 1);
  Benchmark *RangeMultiplier(int factor) { return range_factor_ = factor, this; }
  Benchmark *ArgName(const std::string &name) { return ArgNames({name}); }
  Benchmark *ArgNames(const std::vector<std::string> &names);
  template <class Function> Benchmark *Apply(Function configure) { return configure(this), this; }
  Benchmark *Setup(std::function<void(const State &)> setup) { return setup_ = std::move(setup), this; }
  Benchmark *Teardown(std::function<void(const State &)> teardown) { return teardown_ = std::move(teardown), this; }
  Benchmark *Iterations(IterationCount count) { return fixed_iterations_ = count, this; }
  Benchmark *UseManualTime() { return is_timed_manually_ = true, this; }

  // These are listed, and fail with more than one thread.
  Benchmark *Threads(int count);
  Benchmark *ThreadRange(int fewest, int most);
  Benchmark *DenseThreadRange(int fewest, int most, int step = 1);
  Benchmark *ThreadPerCpu();

  // These only steer the other tool.
  Benchmark *Unit(TimeUnit) { return this; }
  Benchmark *MinTime(double) { return this; }
  Benchmark *MinWarmUpTime(double) { return this; }
  Benchmark *Repetitions(int) { return this; }
  Benchmark *ReportAggregatesOnly(bool = true) { return this; }
  Benchmark *DisplayAggregatesOnly(bool = true) { return this; }
  Benchmark *UseRealTime() { return this; }
  Benchmark *MeasureProcessCPUTime() { return this; }
  Benchmark *Complexity(BigO = oAuto) { return this; }
  Benchmark *Complexity(BigOFunc *) { return this; }
  Benchmark *ComputeStatistics(const std::string &, StatisticsFunc *, StatisticUnit = kTime) { return this; }

  const char *GetName() const { return name_.c_str(); }
  int ArgsCnt() const { return all_arguments_.empty() ? -1 : int(all_arguments_[0].size()); }

protected:
  explicit Benchmark(const std::string &name);
  void SetName(const std::string &name) { name_ = name; }
  // The function that holds its loop, for a listing.
  uintptr_t code_address_ = 0;

private:
  friend class internal::Runner;
  std::string name_;
  std::vector<std::string> argument_names_;
  std::vector<std::vector<int64_t>> all_arguments_;
  std::vector<int64_t> thread_counts_;
  std::function<void(const State &)> setup_, teardown_;
  IterationCount fixed_iterations_ = 0;
  int range_factor_ = 8;
  bool is_timed_manually_ = false;
};

class Fixture : public Benchmark {
public:
  Fixture() : Benchmark("") {}
  void Run(State &state) override {
    SetUp(state);
    BenchmarkCase(state);
    TearDown(state);
  }
  virtual void SetUp(State &state) { SetUp(static_cast<const State &>(state)); }
  virtual void TearDown(State &state) { TearDown(static_cast<const State &>(state)); }
  virtual void SetUp(const State &) {}
  virtual void TearDown(const State &) {}

protected:
  virtual void BenchmarkCase(State &state) = 0;
};

namespace internal {

using ::benchmark::Benchmark;
typedef void Function(State &);

Benchmark *RegisterBenchmarkInternal(Benchmark *benchmark);
inline Benchmark *RegisterBenchmarkInternal(std::unique_ptr<Benchmark> benchmark) { return RegisterBenchmarkInternal(benchmark.release()); }

class FunctionBenchmark : public Benchmark {
public:
  FunctionBenchmark(const std::string &name, Function *function) : Benchmark(name), function_(function) { code_address_ = uintptr_t(function); }
  void Run(State &state) override { function_(state); }

private:
  Function *function_;
};

template <class Lambda> class LambdaBenchmark : public Benchmark {
public:
  LambdaBenchmark(const std::string &name, Lambda lambda) : Benchmark(name), lambda_(std::move(lambda)) { code_address_ = uintptr_t(&Call); }
  void Run(State &state) override { Call(lambda_, state); }

private:
  __attribute__((noinline)) static void Call(Lambda &lambda, State &state) { lambda(state); }
  Lambda lambda_;
};

} // namespace internal

Benchmark *RegisterBenchmark(const std::string &name, internal::Function *function);

template <class Lambda> Benchmark *RegisterBenchmark(const std::string &name, Lambda &&lambda) {
  return internal::RegisterBenchmarkInternal(new internal::LambdaBenchmark<typename std::decay<Lambda>::type>(name, std::forward<Lambda>(lambda)));
}

template <class Lambda, class First, class... Rest>
Benchmark *RegisterBenchmark(const std::string &name, Lambda &&lambda, First &&first, Rest &&...rest) {
  return RegisterBenchmark(name, [=](State &state) { lambda(state, first, rest...); });
}

void ClearRegisteredBenchmarks();
size_t RunSpecifiedBenchmarks();

// What a file's own `main` uses to steer the other tool. No reporter is ever called.
class BenchmarkReporter {
public:
  virtual ~BenchmarkReporter() {}
};
class ConsoleReporter : public BenchmarkReporter {};
class JSONReporter : public BenchmarkReporter {};
class CSVReporter : public BenchmarkReporter {};

inline size_t RunSpecifiedBenchmarks(BenchmarkReporter *, BenchmarkReporter * = nullptr) { return RunSpecifiedBenchmarks(); }
inline void Initialize(int *, char **, void (*)() = nullptr) {}
inline bool ReportUnrecognizedArguments(int, char **) { return false; }
inline void MaybeReenterWithoutASLR(int, char **) {}
inline void AddCustomContext(const std::string &, const std::string &) {}
inline void SetDefaultTimeUnit(TimeUnit) {}
inline void PrintDefaultHelp() {}
inline void Shutdown() {}

} // namespace benchmark

#define TICKBENCH_JOINED(start, end) start##end
#define TICKBENCH_JOIN(start, end) TICKBENCH_JOINED(start, end)
#define TICKBENCH_REGISTERED BENCHMARK_UNUSED static ::benchmark::Benchmark *TICKBENCH_JOIN(tickbench_benchmark_, __COUNTER__) =
#define TICKBENCH_FUNCTION(name, ...) TICKBENCH_REGISTERED ::benchmark::RegisterBenchmark(name, static_cast<::benchmark::internal::Function *>(__VA_ARGS__))

#define BENCHMARK(...) TICKBENCH_FUNCTION(#__VA_ARGS__, __VA_ARGS__)
#define BENCHMARK_NAMED(function, name) TICKBENCH_FUNCTION(#function "/" #name, function)
#define BENCHMARK_WITH_ARG(function, value) BENCHMARK(function)->Arg(value)
#define BENCHMARK_WITH_ARG2(function, first, second) BENCHMARK(function)->ArgPair(first, second)
#define BENCHMARK_WITH_UNIT(function, unit) BENCHMARK(function)->Unit(unit)
#define BENCHMARK_RANGE(function, first, last) BENCHMARK(function)->Range(first, last)
#define BENCHMARK_RANGE2(function, ...) BENCHMARK(function)->RangePair(__VA_ARGS__)
#define BENCHMARK_TEMPLATE(function, ...) TICKBENCH_FUNCTION(#function "<" #__VA_ARGS__ ">", function<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1(function, A) TICKBENCH_FUNCTION(#function "<" #A ">", function<A>)
#define BENCHMARK_TEMPLATE2(function, A, B) TICKBENCH_FUNCTION(#function "<" #A "," #B ">", function<A, B>)

#define BENCHMARK_CAPTURE(function, name, ...) \
  TICKBENCH_FUNCTION(#function "/" #name, [](::benchmark::State &tickbench_state) { function(tickbench_state, __VA_ARGS__); })
#define BENCHMARK_TEMPLATE1_CAPTURE(function, A, name, ...) BENCHMARK_CAPTURE(function<A>, name, __VA_ARGS__)
#define BENCHMARK_TEMPLATE2_CAPTURE(function, A, B, name, ...) \
  TICKBENCH_FUNCTION(#function "<" #A "," #B ">/" #name, [](::benchmark::State &tickbench_state) { function<A, B>(tickbench_state, __VA_ARGS__); })

// The class of a fixture's method. Its last argument is the base class.
#define TICKBENCH_METHOD(Class, name, ...) \
  class Class : public __VA_ARGS__ { \
  public: \
    Class() { \
      this->SetName(name); \
      this->code_address_ = uintptr_t(&TickbenchCall); \
    } \
  protected: \
    void BenchmarkCase(::benchmark::State &) override; \
    static void TickbenchCall(Class &fixture, ::benchmark::State &state) { fixture.Class::BenchmarkCase(state); } \
  }
#define TICKBENCH_CLASS(Base, Method) Base##_##Method##_Benchmark
#define TICKBENCH_DEFINE(Class, ...) TICKBENCH_METHOD(Class, __VA_ARGS__); void Class::BenchmarkCase
#define TICKBENCH_NEW(Class) TICKBENCH_REGISTERED ::benchmark::internal::RegisterBenchmarkInternal(new Class)
#define TICKBENCH_DEFINE_NEW(Class, ...) TICKBENCH_METHOD(Class, __VA_ARGS__); TICKBENCH_NEW(Class); void Class::BenchmarkCase

#define BENCHMARK_REGISTER_F(Base, Method) TICKBENCH_NEW(TICKBENCH_CLASS(Base, Method))
#define BENCHMARK_DEFINE_F(Base, Method) TICKBENCH_DEFINE(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, "", Method), Base)
#define BENCHMARK_F(Base, Method) TICKBENCH_DEFINE_NEW(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, "", Method), Base)
#define TICKBENCH_NAME(Base, types, Method) #Base types "/" #Method
#define TICKBENCH_TYPES(...) "<" #__VA_ARGS__ ">"
#define TICKBENCH_TWO_TYPES(A, B) "<" #A "," #B ">"
#define BENCHMARK_TEMPLATE_DEFINE_F(Base, Method, ...) \
  TICKBENCH_DEFINE(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, TICKBENCH_TYPES(__VA_ARGS__), Method), Base<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE_F(Base, Method, ...) \
  TICKBENCH_DEFINE_NEW(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, TICKBENCH_TYPES(__VA_ARGS__), Method), Base<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1_DEFINE_F BENCHMARK_TEMPLATE_DEFINE_F
#define BENCHMARK_TEMPLATE1_F BENCHMARK_TEMPLATE_F
#define BENCHMARK_TEMPLATE2_DEFINE_F(Base, Method, A, B) \
  TICKBENCH_DEFINE(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, TICKBENCH_TWO_TYPES(A, B), Method), Base<A, B>)
#define BENCHMARK_TEMPLATE2_F(Base, Method, A, B) \
  TICKBENCH_DEFINE_NEW(TICKBENCH_CLASS(Base, Method), TICKBENCH_NAME(Base, TICKBENCH_TWO_TYPES(A, B), Method), Base<A, B>)

// Without a `main`, all that is registered runs anyway.
#define BENCHMARK_MAIN()

#endif
