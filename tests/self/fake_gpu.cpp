// Made-up GPUs in host memory, and a `vendor` for them that is `host` with faults on request. With them,
// assay-fake is the real program on a machine that the environment describes:
//
//   FAKE_GPUS        how many cards, or "broken" for one that CUDA cannot use
//   FAKE_VISIBLE     the cards that CUDA offers, in its order, such as 2,0. Faults follow the card
//   FAKE_GPU_BYTES   each card's free memory
//   FAKE_GPU_TOTAL   each card's memory, if not all is free
//   FAKE_INTEGRATED  set if that memory is the host's
//   FAKE_CAPABILITY  their compute capability, such as 75
//   FAKE_PEAK        their peak in GFLOP/s, if they tell it
//   FAKE_MODEL       their name, with # for the index
//   FAKE_RATES       words of the form <glob on gpu0/fp32>=<rate>, in GFLOP/s or GB/s, for fp32, fp64, bf16
//                    and copy; and for peak_fp64 and peak_copy
//   FAKE_BUSES       the PCI bus of each card, such as 0,1,1 for two MIG instances; by default its number
//   FAKE_ON_BUS      how many cards the PCI bus has
//   FAKE_FIRST_UUID  the number in the first card's UUID, for a node of a fleet. NVML then knows no card
//   FAKE_ROOT        a folder with the machine's dev, proc and sys
//   FAKE_FAULTS      words of the form <glob on gpu0/Full.Name>=<fault>. In place of a case's name, "open"
//                    stands for opening the card, "cuda" for asking CUDA about its cards, and "stress" for
//                    all else outside a case. A fault happens in `vendor`, or with "copy" before its name in
//                    a copy. faulty_parts.hpp has those of the checks, and faulty_results.hpp those that
//                    change a result
//   FAKE_CUBLAS      a version of cuBLAS. gemmex then has its faults
//   FAKE_LOG         a file that gets the card, the process and the case of each opening and each launch,
//                    with ">" as it begins and "<" as it ends
//   FAKE_TOGETHER    an opening or a launch ends only once so many have begun
//   FAKE_LINKS       see fake_transport.cpp
#include <fmt/format.h>
#include <fnmatch.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "common/exit_status.hpp"
#include "common/files.hpp"
#include "common/text.hpp"
#include "fixtures/cases/routine.hpp"
#include "fixtures/device/data_maker.hpp"
#include "fixtures/device/gpu.hpp"
#include "fixtures/suite/suite.hpp"
#include "kernels/api/registry.hpp"
#include "tests/self/fake_machine.hpp"
#include "tests/self/faulty_cublas.hpp"
#include "tests/self/faulty_parts.hpp"
#include "tests/self/faulty_results.hpp"
#include "tests/self/host_as_gpu.hpp"

namespace assay {
namespace {

using self::commit;
using self::made_up;

/// The number of the card that has this index.
int card_at(int index) {
  const std::vector<std::string> visible = split(made_up("FAKE_VISIBLE", ""), ",");
  return visible.empty() ? index : std::stoi(visible.at(index));
}

bool is_integrated() { return !made_up("FAKE_INTEGRATED", "").empty(); }

thread_local std::string this_card;
thread_local bool poisoned = false;

std::string fault_in(const std::string& what) {
  return self::fault_matching("FAKE_FAULTS", this_card + "/" + what);
}

std::string fault_in_this_case() {
  const testing::TestInfo* const test = testing::UnitTest::GetInstance()->current_test_info();
  return test == nullptr ? fault_in("stress")
                         : fault_in(std::string(test->test_suite_name()) + "." + test->name());
}

/// The pause lets any other process that is at work come between the two lines.
void log_work() {
  const std::string log = made_up("FAKE_LOG", "");
  if (log.empty()) return;
  const testing::TestInfo* const test = testing::UnitTest::GetInstance()->current_test_info();
  const auto write = [&](const char* edge) {
    std::ofstream(log, std::ios::app) << fmt::format(
        "{} {} {} {}\n", this_card, getpid(),
        test == nullptr ? "open" : fmt::format("{}.{}", test->test_suite_name(), test->name()), edge);
  };
  write(">");
  const int wanted = std::stoi(made_up("FAKE_TOGETHER", "0"));
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  } while (std::ranges::count(contents_of(log).value_or(""), '>') < wanted);
  write("<");
}

/// Ends once three processes compile at once.
void compile_together() {
  const std::string marks = made_up("FAKE_LOG", "") + ".compiling";
  static std::once_flag first;
  std::call_once(first, [&] { std::ofstream(marks, std::ios::app) << '+'; });
  while (contents_of(marks) != "+++") std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

/// 0 if FAKE_RATES gives none.
double made_up_rate(const std::string& card, const std::string& measure) {
  return std::stod("0" + self::fault_matching("FAKE_RATES", card + "/" + measure));
}

class FakeGpu final : public self::HostAsGpu {
 public:
  double free_bytes() override { return std::stod(made_up("FAKE_GPU_BYTES", "1e6")); }
  [[nodiscard]] bool shares_host_memory() const override { return is_integrated(); }
  bool usable() override { return !poisoned; }

  HostPool& host_pool() override { return pool_; }
  Block allocate(std::size_t bytes) override {
    if (fault_in_this_case() == "noalloc") throw std::runtime_error("made-up failure to allocate");
    return HostAsGpu::allocate(bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (const std::string fault = fault_in_this_case(); fault.starts_with("copy")) commit(fault.substr(4));
    if (is_pinned(to) == is_pinned(from)) {
      spend(2 * static_cast<double>(bytes), "copy");
      return HostAsGpu::copy(to, from, bytes);
    }
    if (const auto time_us =
            self::copy_over(is_pinned(to) ? this_card + "-host" : "host-" + this_card, to, from, bytes))
      self::link_time_us = self::link_time_us.value_or(0) + *time_us;
  }
  void finish() override {
    if (poisoned) throw std::runtime_error("an illegal memory access was encountered");
  }

  std::unique_ptr<Checker> make_checker() override {
    return std::make_unique<self::FaultyChecker>(HostAsGpu::make_checker(), fault_in_this_case());
  }
  std::unique_ptr<scan::Scanner> make_scanner() override {
    return std::make_unique<self::FaultyScanner>(fault_in_this_case());
  }
  double share_taken_by_others() override { return fault_in_this_case() == "sliced" ? 0.5 : 0; }

  Product make_product(const ProductShape& shape) override {
    if (fault_in_this_case() == "noproduct" && !shape.is_own) throw Unsupported("it has no library");
    const double error = fault_in_this_case() == "wrong" ? 1 : 0;
    const char* const measure =
        (shape.is_own ? std::array{"fma32", "fma64", "", "mma16"} : std::array{"fp32", "fp64", "bf16", ""})
            .at(static_cast<std::size_t>(shape.format));
    return {[this, shape, measure] {
              ++products_;
              spend(shape.flops(), measure);
            },
            [=](Index row, Index col) { return product_element(shape, row, col) + error; }};
  }

  /// A time that nothing but a fault changes. Each product in the launch takes it.
  double time_us(const Launch& launch) override {
    products_ = 0;
    spent_us_ = 0;
    self::link_time_us.reset();
    log_work();
    launch();

    const std::string fault = fault_in_this_case();
    if (fault == "noclock") return 0;
    if (self::link_time_us) return *self::link_time_us;
    if (spent_us_ > 0) return spent_us_;
    return std::max(1, products_) * (fault.starts_with("time") ? std::stod(fault.substr(4)) : 100);
  }

 private:
  void spend(double amount, const char* measure) {
    if (const double rate = made_up_rate(this_card, measure); rate > 0) spent_us_ += amount / rate / 1000;
  }
  bool is_pinned(const void* memory) {
    const std::scoped_lock lock(mutex_);
    return pinned_.contains(memory);
  }
  void note_pinned(const void* memory) {
    const std::scoped_lock lock(mutex_);
    pinned_.insert(memory);
  }
  void note_unpinned(const void* memory) {
    const std::scoped_lock lock(mutex_);
    pinned_.erase(memory);
  }

  int products_ = 0;
  double spent_us_ = 0;
  std::mutex mutex_;
  std::set<const void*> pinned_;  ///< only a copy that starts a block goes over the made-up link
  HostPool pool_{{.pin = [this](void* memory, std::size_t) { note_pinned(memory); },
                  .unpin = [this](void* memory) { note_unpinned(memory); },
                  .numa_node = std::nullopt}};
};

/// A fault that ends in "later" waits for the fifth call. "tf32" is wrong under NVIDIA_TF32_OVERRIDE=1.
Launch prepare_vendor(const Implementation& host, const Arguments& args, Context& context) {
  constexpr Index blocks = 1000;
  if (std::uint16_t* const log = context.multiprocessor_log(blocks, 256)) std::iota(log, log + blocks, 100);
  if (fault_in_this_case() == "lacking") throw Unsupported("this card lacks the made-up format");
  if (fault_in_this_case() == "compile") context.compile(compile_together);
  Launch sound = host.prepare(args, context);
  if (!made_up("FAKE_CUBLAS", "").empty() && args.named.back().first == "d")
    sound = self::like_cublas(args, context, sound);
  return [right = std::move(sound), args, wanted = fault_in_this_case(), calls = 0]() mutable {
    const std::string fault = ++calls >= 5 ? replace_all(wanted, "later", "") : wanted;
    // A burn-in's launches are outside any case. Without a pause they would take the other self-tests' cores.
    if (testing::UnitTest::GetInstance()->current_test_info() == nullptr)
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    log_work();
    commit(fault);
    const bool in_tf32 = fault == "tf32" && made_up("NVIDIA_TF32_OVERRIDE", "0") == "1";
    if (fault != "wrong" && fault != "lie" && !in_tf32) right();
    self::spoil_result(fault, args.typed);
  };
}

void add_vendor(const Implementation& host) {
  add_implementation({"vendor",
                      Memory::device,
                      "",
                      "",
                      std::bind_front(prepare_vendor, std::cref(host)),
                      {},
                      CasePolicy::always,
                      host.arguments});
}

}  // namespace

std::string self::fault_matching(const char* variable, const std::string& name) {
  for (const std::string& word : split(made_up(variable, ""), " ")) {
    const std::vector<std::string> parts = split(word, "=");
    if (fnmatch(parts.at(0).c_str(), name.c_str(), 0) == 0) return parts.at(1);
  }
  return "";
}

void self::commit(const std::string& fault) {
  static const std::map<std::string, void (*)()> faults{
      {"segfault", [] { raise(SIGSEGV); }},
      {"abort", [] { std::abort(); }},
      {"exit", [] { std::exit(0); }},
      {"_exit", [] { _exit(0); }},
      {"kill", [] { raise(SIGKILL); }},
      {"poison", [] { poisoned = true; }},
      {"throw", [] { throw std::runtime_error("made-up error"); }},
      {"unsuited", [] { throw CannotTell("this build has no code for the made-up card"); }},
      {"hang",
       [] {
         while (true) pause();
       }},
      {"lie", [] { std::atexit([] { _exit(0); }); }}};
  if (const auto found = faults.find(fault); found != faults.end()) found->second();
}

Inventory ask_cuda() {
  commit(self::fault_matching("FAKE_FAULTS", "cuda"));
  const std::string count = made_up("FAKE_GPUS", "0");
  if (count == "0" || count == "broken") return {.gpus = {}, .obstacle = "no made-up driver is installed"};
  Inventory inventory;
  const auto visible = std::ssize(split(made_up("FAKE_VISIBLE", ""), ","));
  const std::vector<std::string> buses = split(made_up("FAKE_BUSES", ""), ",");
  for (int i = 0; i < (visible > 0 ? visible : std::stoi(count)); ++i) {
    inventory.gpus.push_back(
        {.index = i,
         .name = replace_all(made_up("FAKE_MODEL", "Made-up GPU"), "#", std::to_string(i)),
         .uuid = "GPU-" + std::to_string(std::stoi(made_up("FAKE_FIRST_UUID", "10000000")) + card_at(i)),
         .pci_id = fmt::format("0000:{:02x}:00.0", buses.empty() ? card_at(i) : std::stoi(buses.at(i))),
         .peak_gflops_s = std::stod(made_up("FAKE_PEAK", "0")),
         .peak_gflops_d = made_up_rate("", "peak_fp64"),
         .peak_gbytes_per_s = made_up_rate("", "peak_copy"),
         .memory_bytes = std::stod(made_up("FAKE_GPU_TOTAL", made_up("FAKE_GPU_BYTES", "1e6").c_str())),
         .capability = std::stoi(made_up("FAKE_CAPABILITY", "90")),
         .shares_host_memory = is_integrated(),
         .multiprocessors = 3,
         .top_clock_mhz = 1755});
  }
  return inventory;
}

bool gpu_is_installed() { return made_up("FAKE_GPUS", "0") != "0"; }
std::size_t gpus_on_bus() { return std::stoul(made_up("FAKE_ON_BUS", "0")); }
std::filesystem::path system_root() { return made_up("FAKE_ROOT", "/absent"); }

std::unique_ptr<Device> open_gpu(int index) {
  this_card = "gpu" + std::to_string(card_at(index));
  log_work();
  commit(fault_in("open"));
  return std::make_unique<FakeGpu>();
}

std::unique_ptr<DataMaker> make_gpu_data_maker(Device& /*gpu*/) { return make_host_data_maker(); }

}  // namespace assay

int main(int argc, char** argv) {
  assay::declare_library("driver", assay::driver_version);
  if (!assay::made_up("FAKE_CUBLAS", "").empty())
    assay::declare_library("cublas", [] { return assay::made_up("FAKE_CUBLAS", ""); });
  for (const assay::Routine* routine : assay::all_routines()) {
    for (const assay::TypedRoutine& typed : routine->typed)
      assay::add_vendor(*routine->implementations(typed).front());
  }
  return assay::run_suite(argc, argv);
}
