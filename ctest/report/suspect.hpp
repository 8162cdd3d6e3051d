// A card, a node or a file that keeps results from passing.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace assay::report {

struct Suspect {
  enum class Kind : std::uint8_t { wrong, incomplete, missing, slow, unreadable, stale };

  std::string node;
  std::string device;  ///< empty unless it is a card that has results
  std::string title;   ///< a card's has its UUID
  Kind kind = Kind::wrong;
  std::string cause;
  bool like_its_peers = false;  ///< a slow card that only the floors show up

  /// Such as "node7 gpu3 (GPU-1a2b...) is slow: ...".
  [[nodiscard]] std::string text() const;
};

inline const char* name_of(Suspect::Kind kind) {
  constexpr std::array names{"wrong", "incomplete", "missing", "slow", "unreadable", "stale"};
  return names.at(static_cast<std::size_t>(kind));
}

inline std::string Suspect::text() const { return title + " is " + name_of(kind) + ": " + cause; }

}  // namespace assay::report
