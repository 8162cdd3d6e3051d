#include "ctest/launcher/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

namespace assay::launcher {

std::string Progress::next_line(const ParsedJournal& journal, Seconds elapsed) {
  last_shown_ = elapsed;
  const std::size_t ended = journal.results.cases.size();
  double starting_us = 0;
  for (const report::CaseResult& result : journal.results.cases) {
    const auto us = [&](const Property& key) { return result.properties.number(key).value_or(0); };
    starting_us +=
        us(property::prepare_us) + std::max(0.0, us(property::first_call_us) - us(property::time_us));
  }
  const bool is_notable = starting_us / 1e6 > elapsed.count() / 4;
  return fmt::format(
      "        {}: {}, {:.0f} s{}\n", test_,
      ended == 0 ? "no case has ended" : fmt::format("{}/{} cases", ended, journal.planned), elapsed.count(),
      is_notable ? fmt::format(", of which {:.0f} s in preparing and first launches", starting_us / 1e6)
                 : "");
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
