// A card, a node or a file that keeps results from passing.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace assay::report {

struct Suspect {
  enum class Kind : std::uint8_t { wrong, incomplete, missing, slow, unreadable, stale };

  /// What the results show of it, the gravest first.
  enum class Proof : std::uint8_t { wrong_results, fault, none };

  std::string node;
  std::string device;  ///< empty unless it is a card that has results
  std::string title;   ///< a card's has its UUID
  Kind kind = Kind::wrong;
  std::string cause;
  Proof proof = Proof::none;
  bool cause_follows_name = false;  ///< it is a check's clause, such as "has a corrupt InfoROM"
  bool like_its_peers = false;      ///< a slow card that only the floors show up

  /// What follows its name, such as "is slow: ...".
  [[nodiscard]] std::string reason() const;

  /// Such as "node7 gpu3 (GPU-1a2b...) is slow: ...".
  [[nodiscard]] std::string text() const { return title + " " + reason(); }
};

inline const char* name_of(Suspect::Kind kind) {
  constexpr std::array names{"wrong", "incomplete", "missing", "slow", "unreadable", "stale"};
  return names.at(static_cast<std::size_t>(kind));
}

inline std::string Suspect::reason() const {
  return cause_follows_name ? cause : std::string("is ") + name_of(kind) + ": " + cause;
}

}  // namespace assay::report
