// The check `memory`.
#include "tests/self/card_check.hpp"

namespace assay::self {
namespace {

using testing::HasSubstr;

class MemoryCheck : public CardCheck {
 protected:
  [[nodiscard]] report::CaseResult patterns(const std::string& environment) const {
    return run_case("Memory.Holds/patterns", environment);
  }
};

TEST_F(MemoryCheck, ItTakesAllThatIsFreeUnlessTheCardIsShared) {
  const report::CaseResult alone = patterns("");
  expect_clean_pass(alone);
  EXPECT_NEAR(alone.properties.number("tested_bytes").value_or(0), 1e6, 1e3);
  EXPECT_FALSE(alone.properties.has("caveat"));
  EXPECT_EQ(patterns("FAKE_NVML=0:processes=2").properties.text("caveat"),
            "Only 50% of a card's memory was tested.");
}

TEST_F(MemoryCheck, AStuckBitIsGivenWithItsAddress) {
  const report::CaseResult result = patterns("FAKE_FAULTS='*=stuck'");
  expect_fault(result, "4 wrong reads");
  EXPECT_THAT(result.message, testing::ContainsRegex("offset 0x4e20.*wrong bits 0x00000200"));
}

TEST_F(MemoryCheck, AFaultThatOnlyOnePatternShowsIsFound) {
  const report::CaseResult result = patterns("FAKE_FAULTS='*=leaking'");
  EXPECT_EQ(result.properties.number("wrong_words"), 1);
  EXPECT_THAT(result.message, HasSubstr("solid pattern"));
}

TEST_F(MemoryCheck, ACardThatSkipsTheWorkOrRepairsItsErrorsDoesNotPass) {
  expect_fault(patterns("FAKE_FAULTS='*=idle'"), "wrong reads");
  expect_fault(patterns("FAKE_NVML=0:corrected_step=5000"), "5000 corrected ECC errors");
  EXPECT_THAT(patterns("FAKE_FAULTS='*=noalloc'").message, HasSubstr("not even half"));
}

}  // namespace
}  // namespace assay::self
