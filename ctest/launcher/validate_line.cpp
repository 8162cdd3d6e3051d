#include "ctest/launcher/validate_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "common/exit_status.hpp"
#include "common/text.hpp"
#include "ctest/launcher/ctest_options.hpp"
#include "ctest/launcher/settings.hpp"

namespace assay::launcher {
namespace {

bool is_count(const std::string& word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

class LineReader {
 public:
  LineReader(const std::vector<std::string>& arguments, const Program& program) : program_(&program) {
    for (const std::string& word : arguments) {
      const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
      words_.push_back({word, word.substr(0, equals),
                        equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1))});
    }
  }

  ValidateLine read() && {
    line_.is_burn_in = tier_is_stress();
    while (next_ < words_.size()) {
      try {
        take(words_[next_++]);
      } catch (const std::runtime_error& problem) {
        line_.problems.emplace_back(problem.what());
      }
    }
    if (!line_.is_burn_in && !excludes_self_tests_)
      line_.passed_on.insert(line_.passed_on.end(), {"-LE", self_tests});
    if (tiers_.size() > 1)
      line_.problems.push_back(
          fmt::format("one tier can be given, but these stand as tiers: {}", fmt::join(tiers_, ", ")));
    if (!tiers_.empty()) setenv("ASSAY_TIER", tiers_.begin()->c_str(), 1);
    return std::move(line_);
  }

 private:
  struct Word {
    std::string whole;
    std::string name;
    std::optional<std::string> attached;
  };

  [[nodiscard]] bool tier_is_stress() const {
    if (!words_.empty() && !words_.front().whole.starts_with('-')) return words_.front().whole == "stress";
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (words_[i].name == "--tier")
        return words_[i].attached.value_or(i + 1 < words_.size() ? words_[i + 1].whole : "") == "stress";
    }
    return setting("tier") == "stress";
  }

  std::string value_for(const Word& option) {
    if (option.attached) return *option.attached;
    if (next_ == words_.size()) throw UsageError(option.name + " needs a value");
    return words_[next_++].whole;
  }

  void take(const Word& word) {
    if (word.name == "--tier") {
      tiers_.insert(value_for(word));
    } else if (!word.whole.starts_with('-') && (!line_.is_burn_in || next_ == 1)) {
      if (word.whole == "stress" && !line_.is_burn_in)
        throw UsageError("the tier stress must be the first argument");
      tiers_.insert(word.whole);
    } else if (!line_.is_burn_in) {
      take_for_ctest(word);
    } else if (word.name == "--results" || word.name == "--baseline" || word.name == "--threshold" ||
               word.name == "--dev" || word.name == "--node") {
      take_setting(word);
    } else {
      line_.lists |=
          word.name.starts_with("--list-") || word.name == "--gtest_list_tests" || word.name == "--version";
      line_.passed_on.push_back(word.whole);
    }
  }

  void take_setting(const Word& word) {
    const std::string name = word.name.substr(2);
    const bool is_flag = !word.attached && name == "shared";
    const std::string value = is_flag ? "1" : value_for(word);
    if (!settings_.insert(name).second) throw UsageError(word.name + " can be given only once");
    setenv(variable_of(name).c_str(), value.c_str(), 1);
    if (!is_run_setting(name)) line_.check_options.push_back(fmt::format("--{}={}", name, value));
  }

  void take_for_ctest(const Word& word) {
    std::vector<std::string>& out = line_.passed_on;
    if (word.name == "-j" || word.name == "--parallel" ||
        (word.name.starts_with("-j") && is_count(word.name.substr(2)))) {
      // Without a number, CTest would take the next option for one.
      std::string jobs = word.name.starts_with("-j") ? word.name.substr(2) : word.attached.value_or("");
      if (jobs.empty() && next_ < words_.size() && is_count(words_[next_].whole)) jobs = value_for(word);
      if (!jobs.empty()) out.insert(out.end(), {"-j", jobs});
    } else if (const std::optional<CtestOption> option = find_ctest_option(word.name)) {
      line_.lists |= option->effect == CtestOption::Effect::lists;
      if (option->values == 0) return out.push_back(word.whole);
      std::string value = value_for(word);
      if ((word.name == "-T" || word.name == "--test-action") && lower_case(value) != "test")
        throw UsageError(
            fmt::format("{} {}: the only action that assay-validate takes is Test", word.name, value));
      // CTest leaves out only the tests that match every -LE.
      if (word.name == "-LE" || word.name == "--label-exclude") {
        value = fmt::format("({})|{}", value, self_tests);
        excludes_self_tests_ = true;
      }
      out.insert(out.end(), {word.name, value});  // CTest 3.25 ignores "--option=value"
    } else if (word.name.starts_with("--") && is_setting(word.name.substr(2), *program_)) {
      take_setting(word);
    } else {
      if (!word.attached && next_ < words_.size() && !words_[next_].whole.starts_with('-')) ++next_;
      throw UsageError(fmt::format(
          "{} is neither an option of CTest that assay-validate takes, nor a setting of assay (see --help)",
          word.name));
    }
  }

  const Program* program_;
  std::vector<Word> words_;
  std::size_t next_ = 0;
  std::set<std::string> tiers_;
  std::set<std::string> settings_;
  bool excludes_self_tests_ = false;
  ValidateLine line_;
};

}  // namespace

ValidateLine take_validate_line(const std::vector<std::string>& arguments, const Program& program) {
  return LineReader(arguments, program).read();
}

}  // namespace assay::launcher
