#include "ctest/launcher/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <fstream>

namespace assay::launcher {

std::optional<std::string> Progress::advance(std::string_view output, Seconds elapsed) {
  constexpr std::size_t tail_bytes = 2000;
  tail_ += output;
  // A case's line starts with "[ 12/345]".
  const std::size_t open = tail_.rfind("\n[");
  const std::size_t close = tail_.find(']', open);
  if (close != std::string::npos) {
    const std::size_t digits = tail_.find_first_not_of(' ', open + 2);
    position_ = tail_.substr(digits, close - digits) + " cases";
  }
  if (tail_.size() > tail_bytes) {
    const std::size_t line_start = tail_.find('\n', tail_.size() - tail_bytes);
    tail_.erase(0, line_start == std::string::npos ? tail_.size() - tail_bytes : line_start);
  }
  if (elapsed - last_shown_ < interval) return std::nullopt;
  last_shown_ = elapsed;
  return fmt::format("        {}: {}, {:.0f} s\n", test_, position_, elapsed.count());
}

void show_progress(const std::string& line) {
  if (const char* const setting = std::getenv("ASSAY_PROGRESS_FD")) {
    const std::string_view digits = setting;
    int descriptor = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), descriptor);
    if (write(descriptor, line.data(), line.size()) >= 0) return;
  }
  std::ofstream("/dev/tty", std::ios::in | std::ios::out) << line;  // in: do not create it
}

}  // namespace assay::launcher
