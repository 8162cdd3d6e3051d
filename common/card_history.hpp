// A card's record: what earlier runs found, as evidence for the next. Each card has a file <UUID>.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/settings.hpp"

namespace assay {

struct CardHistory {
  struct WrongResult {
    std::string date;
    std::string fault;  ///< worded to follow the card's name

    bool operator==(const WrongResult&) const = default;
  };

  /// The most that the host has given the card, and what the card reached there.
  struct InSlot {
    std::string pci_id{};
    unsigned pcie_generation = 0;
    unsigned pcie_width = 0;
    int nvlinks = 0;
    bool had_its_memory = false;
    std::map<std::string, std::vector<double>> rates{};  ///< of its first passes, by such as "fp32 at 700 W"

    std::string node{};
    std::set<std::string> node_slots{};  ///< the PCI addresses of all cards that this node has had

    bool operator==(const InSlot&) const = default;
  };

  /// How far the kernel's log has been read.
  struct LogPlace {
    std::string boot_id{};  ///< empty before the first look
    std::uint64_t next_line = 0;

    // These stand until a reboot, or until the card passes assay-health.
    std::vector<int> faulty_xids{};
    std::vector<int> first_xids{};  ///< fatal ones from before the first look; a reset may have mended them

    bool operator==(const LogPlace&) const = default;
  };

  std::vector<WrongResult> wrong_results{};  ///< each flags the card until it is cleared
  InSlot slot{};
  std::map<std::string, std::uint64_t> counters{};  ///< by property, as of the last pass
  LogPlace kernel_log{};

  /// What a card reached in one slot says nothing of another.
  void move_to(const std::string& pci_id) {
    if (slot.pci_id != pci_id) slot = {pci_id};
  }

  bool operator==(const CardHistory&) const = default;
};

/// The records of all cards. Every method throws std::runtime_error, naming the file and the cause.
class StateFolder {
 public:
  /// The setting `state`; or else $XDG_STATE_HOME/assay, /var/lib/assay for root, or ~/.local/state/assay.
  /// Throws UsageError if the setting names something that is no folder.
  explicit StateFolder(const Settings& settings);

  /// A card without a record has an empty one.
  [[nodiscard]] CardHistory read(const std::string& uuid) const;

  /// Other processes wait meanwhile, so that no change is lost.
  void update(const std::string& uuid, const std::function<void(CardHistory&)>& change) const;

  /// Deletes the record of the one card whose UUID starts like this, and returns a sentence that says what it
  /// held. Throws UsageError if there is none, or several.
  [[nodiscard]] std::string clear(const std::string& start_of_uuid) const;

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& uuid) const {
    return folder_ / (uuid + ".json");
  }

  std::filesystem::path folder_;
  bool is_default_;
};

}  // namespace assay
