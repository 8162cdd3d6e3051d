// Asking `assay`, or an outside project's suite, what it would run. fixtures/suite/workload.hpp has the
// format.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/settings.hpp"

namespace assay::launcher {

struct Listing {
  struct Test {
    std::string name;
    std::string runs_on;
  };

  std::vector<Test> tests;
  Strings ignored_variables;
  Strings devices;
  std::size_t gpus = 0;                      ///< that the run could choose from; 0 if it chose none
  std::size_t cards = 0;                     ///< that those are on
  std::size_t lanes = 1;                     ///< how many routines may have a process on one GPU at once
  std::optional<std::size_t> present_cards;  ///< whether CUDA can use them or not; only the health tier tells
  std::string node;
  std::map<std::string, std::string> uuids_by_slot;  ///< of the driver's cards, by PCI address
  std::set<std::string> withheld_slots;              ///< of the GPUs on the bus that this process may not use
  std::set<std::string> unlisted_slots;              ///< of those that the driver should list, and does not
  Strings faults;                                    ///< that the driver knows of, if CUDA offers no GPU
  std::string obstacle;                              ///< why there is no device

  /// Whether the node has just the number of cards that the user named. No other card is missing then.
  [[nodiscard]] bool has_its_count(std::size_t required) const {
    return required > 0 && present_cards == required;
  }
};

/// Each question throws UsageError if the program refuses its options, and CannotTell for any other failure.
class Program {
 public:
  explicit Program(Strings words) : command(std::move(words)) {}

  [[nodiscard]] Listing list(const Strings& options) const;

  /// Has the program check the options and its variables, without loading a driver.
  void check(const Strings& options) const;

  /// The options that the card checks declare; with --tier, only that tier's. This object holds their text.
  std::vector<Setting> check_options(const Strings& options = {});

  /// The file's size and time, which change when it is built again. Empty if it has not been built.
  [[nodiscard]] std::string build() const;

  Strings command;
  std::chrono::seconds patience = std::chrono::minutes(5);

 private:
  /// The fields of each line that has tabs between them.
  [[nodiscard]] std::list<Strings> ask(const Strings& options) const;

  std::list<Strings> option_rows_;
};

}  // namespace assay::launcher
