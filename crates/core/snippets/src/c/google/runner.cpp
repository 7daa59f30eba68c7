// Lists a Google Benchmark file's cases, and runs one for the host. linkage.h and library.h stand before this.
//
// A case's loop is inside its function, and an engine optimises a wasm function only for its next call. So, as under the
// real library, the whole function is called for each batch, and only its loop is timed.

#include <benchmark/benchmark.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TICKBENCH_ARGUMENTS
#define TICKBENCH_ARGUMENTS
#endif
#define TICKBENCH_TEXT(...) #__VA_ARGS__
#define TICKBENCH_TEXT_OF(...) TICKBENCH_TEXT(__VA_ARGS__)
static const char ABOUT_ARGUMENTS[] = "If it needs arguments, give them as -D TICKBENCH_ARGUMENTS='one two'";

#ifdef __wasm__
extern "C" __attribute__((import_module("tickbench"), import_name("now_ms"))) double tickbench_now_ms();
// The host throws from these two. That leaves the frames of `main` intact, with what its benchmarks borrow from them.
extern "C" __attribute__((import_module("tickbench"), import_name("hold"))) void tickbench_hold();
extern "C" __attribute__((import_module("tickbench"), import_name("fail"))) void tickbench_fail(const char *);
extern "C" __attribute__((import_module("tickbench"), import_name("timing"))) double tickbench_switch_timing_ms(bool);
extern "C" __attribute__((weak)) int tickbench_main(int, char **) __asm__("__main_argc_argv");
extern "C" __attribute__((weak)) int tickbench_plain_main() __asm__("__main_void");
static double NowNs() { return 1e6 * tickbench_now_ms(); }
// A copy that counts instructions is told which of them are timed.
static double SwitchTimingNs(bool is_on) { return 1e6 * tickbench_switch_timing_ms(is_on); }
#else
#include <chrono>
#include <thread>
static void (*tickbench_hold)();
static void (*tickbench_fail)(const char *);
// Hidden, so that it is never the `main` of the program that loads this.
extern "C" __attribute__((weak, visibility("hidden"))) int tickbench_main(int, char **) TICKBENCH_FROM_LIBC(main);
static int (*const tickbench_plain_main)() = nullptr;
static double NowNs() {
  static const auto origin = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - origin).count();
}
static double SwitchTimingNs(bool) { return NowNs(); }
#endif

namespace benchmark {
namespace {

using std::string;
using std::to_string;
typedef std::vector<int64_t> Numbers;

// The most that a run holds.
const size_t kMostCases = 20000;
const size_t kMostCounters = 64;
const size_t kLongestText = 200;

bool is_listing;

[[noreturn]] void Fail(const string &cause) {
  is_listing = false;
  tickbench_fail(cause.c_str());
  abort();
}

void CheckCount(double cases) {
  if (cases > kMostCases) Fail("it registers over " + to_string(kMostCases) + " cases");
}

std::vector<Benchmark *> &Registered() {
  static std::vector<Benchmark *> all;
  return all;
}

// Null, unless this fork counts allocations. A compiler takes the address of a variable to be set.
struct tickbench_heap *volatile heap = &tickbench_heap;

string Quoted(const string &text) {
  string json = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    json += (unsigned char)c < ' ' ? ' ' : c;
  }
  return json + '"';
}

// Never in the middle of a character.
string Shortened(const string &text) {
  size_t length = std::min(text.size(), kLongestText);
  while (length > 0 && (text.c_str()[length] & 0xC0) == 0x80) length--;
  return text.substr(0, length);
}

string Number(double value) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.9g", value);
  string text = digits;
  // The file may have chosen a locale.
  std::replace(text.begin(), text.end(), ',', '.');
  return text;
}

void Append(string &list, const string &item) { list += (list.empty() ? "" : ",") + item; }

} // namespace

std::vector<int64_t> CreateRange(int64_t first, int64_t last, int factor) {
  if (first > last || factor < 2) Fail("a Range must go upwards, by a multiplier of at least 2");
  std::set<int64_t> values = {first, last};
  if (first < 0 && last > 0) values.insert(0);
  for (int64_t power = 1;; power *= factor) {
    if (first < power && power < last) values.insert(power);
    if (first < -power && -power < last) values.insert(-power);
    if (power > INT64_MAX / factor) return Numbers(values.begin(), values.end());
  }
}

std::vector<int64_t> CreateDenseRange(int64_t first, int64_t last, int step) {
  if (first > last || step < 1) Fail("a DenseRange must go upwards");
  CheckCount((double(last) - double(first)) / step);
  Numbers values;
  for (int64_t steps = 0; steps <= (last - first) / step; steps++) values.push_back(first + steps * step);
  return values;
}

Benchmark::Benchmark(const string &name) : name_(name) {}
Benchmark::~Benchmark() {}
Benchmark *Benchmark::Args(const Numbers &values) { return all_arguments_.push_back(values), this; }
Benchmark *Benchmark::ArgNames(const std::vector<string> &names) { return argument_names_ = names, this; }
Benchmark *Benchmark::DenseRange(int64_t first, int64_t last, int step) { return ArgsProduct({CreateDenseRange(first, last, step)}); }
Benchmark *Benchmark::Threads(int count) { return thread_counts_.push_back(count), this; }

Benchmark *Benchmark::ArgsProduct(const std::vector<Numbers> &lists) {
  double count = 1;
  for (const Numbers &list : lists) count *= list.size();
  CheckCount(count);
  for (size_t combination = 0; combination < count; combination++) {
    Numbers values;
    size_t rest = combination;
    for (const Numbers &list : lists) {
      values.push_back(list[rest % list.size()]);
      rest /= list.size();
    }
    Args(values);
  }
  return this;
}

Benchmark *Benchmark::Ranges(const std::vector<std::pair<int64_t, int64_t>> &ranges) {
  std::vector<Numbers> lists;
  for (const auto &range : ranges) lists.push_back(CreateRange(range.first, range.second, range_factor_));
  return ArgsProduct(lists);
}

Benchmark *Benchmark::ThreadRange(int fewest, int most) {
  for (int64_t count : CreateRange(fewest, most, 2)) Threads(int(count));
  return this;
}

Benchmark *Benchmark::DenseThreadRange(int fewest, int most, int step) {
  for (int64_t count : CreateDenseRange(fewest, most, step)) Threads(int(count));
  return thread_counts_.back() == most ? this : Threads(most);
}

Benchmark *Benchmark::ThreadPerCpu() {
#ifdef __wasm__
  return Threads(1);
#else
  return Threads(int(std::thread::hardware_concurrency()));
#endif
}

Benchmark *internal::RegisterBenchmarkInternal(Benchmark *benchmark) { return Registered().push_back(benchmark), benchmark; }
void ClearRegisteredBenchmarks() { Registered().clear(); }

Benchmark *RegisterBenchmark(const string &name, internal::Function *function) {
  return internal::RegisterBenchmarkInternal(new internal::FunctionBenchmark(name, function));
}

void State::StartClock() {
  is_timing_ = true;
  tickbench_is_making_input = false;
  if (heap) heap->is_counting = true, heap->live_bytes = 0;
  resumed_at_ns_ = SwitchTimingNs(true);
}

void State::StopClock() {
  if (!is_timing_) return;
  stopped_at_ns_ = SwitchTimingNs(false);
  timed_ns_ += stopped_at_ns_ - resumed_at_ns_;
  is_timing_ = false;
  tickbench_is_making_input = true;
  if (heap) heap->is_counting = false;
}

void State::BeginLoop() {
  if (has_begun_) Fail("it has two loops over one State");
  has_begun_ = true;
  if (is_skipped_) return;
  left_ = max_iterations;
  StartClock();
  begun_at_ns_ = resumed_at_ns_;
}

// A last batch may have gone past the count.
void State::EndLoop() {
  StopClock();
  left_ = std::min<IterationCount>(left_, 0);
  has_ended_ = true;
}

bool State::BeginOrEndLoop() {
  if (!has_begun_) BeginLoop();
  if (left_ <= 0) EndLoop();
  return left_ > 0;
}

void State::PauseTiming() {
  pauses_ += is_timing_;
  StopClock();
}

void State::ResumeTiming() {
  if (has_begun_ && !has_ended_ && !is_skipped_) StartClock();
}

void State::SkipWithMessage(const string &message) {
  StopClock();
  if (!is_skipped_) why_skipped_ = message;
  is_skipped_ = true;
  left_ = 0;
}

void State::SkipWithError(const string &message) {
  has_error_ = true;
  SkipWithMessage(message);
}

int64_t State::CountOf(const char *name) const {
  auto found = counters.find(name);
  return found == counters.end() ? 0 : int64_t(found->second.value);
}

int64_t State::LacksArgument(size_t position) const { Fail("it reads state.range(" + to_string(position) + "), and has no such argument"); }

// What the last call of the case's function came to, for the operations that the host had asked for.
struct Times {
  double timed_ns, restart_ns, pauses;
};

class internal::Runner {
public:
  // From the host: the case's name, and then a line `NAME=VALUE` for each param. Without it, this lists.
  const char *wanted = tickbench_variable("TICKBENCH_CASE");
  string listing;
  bool is_found = false;
  Times times = {};

  // Each call of `RunSpecifiedBenchmarks` comes here, since `main` may register other benchmarks in between.
  size_t Visit() {
    size_t count = 0;
    Case namesake = {};
    for (const Case &listed : AllCases()) {
      count++;
      if (!wanted) Append(listing, AsGroup(listed));
      if (!wanted || is_found || !HasWantedNames(listed)) continue;
      if (WantedValues(listed) == listed.values) Hold(listed);
      if (!namesake.benchmark) namesake = listed;
    }
    // The user has given it other arguments.
    if (namesake.benchmark && !is_found) Hold({namesake.benchmark, namesake.name, namesake.params, WantedValues(namesake)});
    return count;
  }

  void RunMain() {
    static char line[] = "benchmark " TICKBENCH_TEXT_OF(TICKBENCH_ARGUMENTS);
    std::vector<char *> words;
    for (char *word = strtok(line, " "); word; word = strtok(nullptr, " ")) words.push_back(word);
    int count = words.size();
    words.push_back(nullptr);
    is_listing = !wanted;
    atexit([] {
      if (is_listing) Fail(string("its main called exit. ") + ABOUT_ARGUMENTS);
    });
    if (!tickbench_main && !tickbench_plain_main) {
      Visit();
    } else if (int status = tickbench_main ? tickbench_main(count, words.data()) : tickbench_plain_main()) {
      if (!is_found) Fail("its main returned " + to_string(status) + ". " + ABOUT_ARGUMENTS);
    }
    is_listing = false;
    if (wanted && !is_found) Fail("this build has no such case");
    if (!wanted && listing.empty()) Fail("it registers no benchmark, or its main never calls RunSpecifiedBenchmarks. A snippet needs a [[case]]");
  }

  uint32_t MostOps(uint32_t ops) const {
    IterationCount fixed = held_.benchmark->fixed_iterations_;
    return fixed > 0 && fixed < ops ? uint32_t(fixed) : ops;
  }

  uintptr_t CodeAddress() const { return held_.benchmark->code_address_; }

  // Returns the share of its iterations that were asked for. `Iterations` and `KeepRunningBatch` may make more.
  double Run(uint32_t ops) {
    Benchmark &benchmark = *held_.benchmark;
    double started_at_ns = NowNs();
    Numbers arguments(held_.values.begin(), held_.values.end() - !benchmark.thread_counts_.empty());
    State state(benchmark.name_, arguments, benchmark.fixed_iterations_ > 0 ? benchmark.fixed_iterations_ : ops);
    if (benchmark.setup_) benchmark.setup_(state);
    benchmark.Run(state);
    state.StopClock();
    if (benchmark.teardown_) benchmark.teardown_(state);
    if (state.is_skipped_) Fail((state.has_error_ ? "" : "it skipped itself: ") + state.why_skipped_);
    if (!state.has_ended_) Fail("its function returned before its loop had ended");
    if (benchmark.is_timed_manually_ && !state.has_manual_time_) Fail("it has UseManualTime, and never calls SetIterationTime");

    iterations_ = double(state.iterations());
    timed_ns_ = benchmark.is_timed_manually_ ? state.manual_ns_ : state.timed_ns_;
    counters_.swap(state.counters);
    label_.swap(state.label_);
    double share = ops / iterations_, loop_ns = state.stopped_at_ns_ - state.begun_at_ns_;
    // The host takes a restart of 0 for none.
    times = {share * timed_ns_, std::max(1.0, NowNs() - started_at_ns - share * loop_ns), benchmark.is_timed_manually_ ? 0 : share * state.pauses_};
    return share;
  }

  // As `Facts` in the protocol.
  string Facts() const {
    string fields, given;
    size_t count = 0;
    for (const auto &named : counters_) {
      const Counter &counter = named.second;
      double value = counter.value;
      if (counter.flags & Counter::kIsIterationInvariant) value *= iterations_;
      if (counter.flags & Counter::kAvgIterations) value /= iterations_;
      bool is_rate = counter.flags & Counter::kIsRate, is_inverse = counter.flags & Counter::kInvert;
      const char *field = named.first == "bytes_per_second" ? "bytes" : named.first == "items_per_second" ? "elements" : nullptr;
      if (field && is_rate && !is_inverse && value >= 0) {
        Append(fields, Quoted(field) + ":" + Number(value / iterations_));
        continue;
      }
      if (is_rate) value /= timed_ns_ / 1e9;
      if (is_inverse) value = 1 / value;
      string name = Shortened(named.first + (!is_rate ? "" : is_inverse ? " (s)" : "/s"));
      if (isfinite(value) && ++count <= kMostCounters) Append(given, Quoted(name) + ":" + Number(value));
    }
    if (!label_.empty()) Append(fields, "\"note\":" + Quoted("its label is " + Shortened(label_) + "."));
    Append(fields, "\"counters\":{" + given + "}");
    return "{" + fields + "}";
  }

private:
  struct Case {
    Benchmark *benchmark;
    string name;
    // One for each argument, and last for the threads, if it names any.
    std::vector<string> params;
    Numbers values;
  };

  Case held_ = {};
  std::map<string, int> times_listed_;
  double iterations_ = 0, timed_ns_ = 0;
  UserCounters counters_;
  string label_;

  std::vector<Case> AllCases() {
    std::vector<Case> all;
    for (Benchmark *benchmark : Registered()) {
      if (benchmark->name_.compare(0, 9, "DISABLED_") == 0) continue;
      auto all_arguments = benchmark->all_arguments_;
      if (all_arguments.empty()) all_arguments.emplace_back();
      for (const Numbers &arguments : all_arguments) {
        if (benchmark->thread_counts_.empty()) all.push_back(CaseOf(benchmark, arguments, 0));
        for (int64_t threads : benchmark->thread_counts_) all.push_back(CaseOf(benchmark, arguments, threads));
      }
      CheckCount(times_listed_.size());
    }
    return all;
  }

  Case CaseOf(Benchmark *benchmark, const Numbers &arguments, int64_t threads) {
    Case made = {benchmark, benchmark->name_.empty() ? "unnamed" : benchmark->name_, {}, arguments};
    const auto &names = benchmark->argument_names_;
    for (size_t position = 0; position < arguments.size(); position++) {
      string name = position < names.size() ? names[position] : "";
      // The host has a use of its own for a param called `threads`.
      bool is_free = !name.empty() && name != "threads" && !std::count(made.params.begin(), made.params.end(), name);
      made.params.push_back(is_free ? name : arguments.size() == 1 ? "arg" : "arg" + to_string(position));
    }
    if (threads) {
      made.params.push_back("Threads");
      made.values.push_back(threads);
    }
    int times = ++times_listed_[AsGroup(made)];
    if (times > 1) made.name += " #" + to_string(times);
    return made;
  }

  // As `Group` in the protocol. The engine makes rivals of these.
  static string AsGroup(const Case &listed) {
    string params;
    for (size_t at = 0; at < listed.params.size(); at++) Append(params, "[" + Quoted(listed.params[at]) + ",[\"" + to_string(listed.values[at]) + "\"]]");
    return R"({"name":"","settings":{},"params":[)" + params + R"(],"cases":[{"language":"cpp","name":)" + Quoted(listed.name) + "}]}";
  }

  bool HasWantedNames(const Case &listed) const {
    string lines = wanted;
    auto has_line = [&](const string &param) { return lines.find("\n" + param + "=") != string::npos; };
    return Quoted(lines.substr(0, lines.find('\n'))) == Quoted(listed.name) &&
           size_t(std::count(lines.begin(), lines.end(), '\n')) == listed.params.size() && std::all_of(listed.params.begin(), listed.params.end(), has_line);
  }

  Numbers WantedValues(const Case &listed) const {
    Numbers values;
    for (const string &param : listed.params) {
      string start = "\n" + param + "=";
      const char *text = wanted + string(wanted).find(start) + start.size();
      char *end;
      values.push_back(strtoll(text, &end, 10));
      if (end == text || (*end && *end != '\n')) Fail("the param \"" + param + "\" takes a whole number");
    }
    return values;
  }

  void Hold(const Case &found) {
    bool has_threads = !found.benchmark->thread_counts_.empty() && found.values.back() != 1;
    if (has_threads) Fail("Threads(" + to_string(found.values.back()) + ") is not supported: a case in C++ runs on one thread");
    held_ = found;
    is_found = true;
    tickbench_hold();
  }
};

// Made once the host has said what it wants, which is after the file's constructors have run.
static internal::Runner *runner;

size_t RunSpecifiedBenchmarks() {
  if (!runner) Fail("it calls RunSpecifiedBenchmarks outside its main");
  return runner->Visit();
}

} // namespace benchmark

using benchmark::runner;

// What a host calls, in place of exports.h. Builds are stored, so these never change.

#ifndef __wasm__
// A constructor may fail before there is a host to tell, so until then the cause goes to stderr.
static __attribute__((constructor(101))) void tickbench_fail_aloud() {
  tickbench_fail = [](const char *cause) { fprintf(stderr, "%s\n", cause); };
}

TICKBENCH_EXPORT(void, tickbench_connect)(void (*hold)(), void (*fail)(const char *)) {
  tickbench_hold = hold;
  tickbench_fail = fail;
}
#endif

// Runs `main`. That stops in `hold` if a case is wanted. Otherwise this gives a `Manifest` of the protocol.
TICKBENCH_EXPORT(const char *, tickbench_enter)() noexcept {
  runner = new benchmark::internal::Runner;
  runner->RunMain();
  runner->listing = R"({"title":"","groups":[)" + runner->listing + "]}";
  return runner->listing.c_str();
}

// How many of so many operations one run can make.
TICKBENCH_EXPORT(uint32_t, tickbench_most_ops)(uint32_t ops) { return runner->MostOps(ops); }

// Index 0 is the empty loop.
TICKBENCH_EXPORT(void, tickbench_run)(int index, uint32_t ops) noexcept {
  static volatile uint32_t last;
  if (index) runner->Run(ops);
  else for (; ops > 0; ops--) last = 0;
}

TICKBENCH_EXPORT(const benchmark::Times *, tickbench_times)() { return &runner->times; }
TICKBENCH_EXPORT(uintptr_t, tickbench_loop)(int) { return runner->CodeAddress(); }

TICKBENCH_EXPORT(const char *, tickbench_facts)() {
  static std::string json;
  return (json = runner->Facts()).c_str();
}

TICKBENCH_EXPORT(struct tickbench_heap *, tickbench_count)(int, uint32_t ops) noexcept {
  if (!benchmark::heap) return nullptr;
  tickbench_heap = {};
  double share = runner->Run(ops);
  tickbench_heap.allocations *= share;
  tickbench_heap.bytes *= share;
  return &tickbench_heap;
}
