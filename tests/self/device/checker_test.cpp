// The bit-for-bit checks on which a burn-in rests: the host's, and the kernels of a real GPU if there is one.
#include "fixtures/device/checker.hpp"

#include <gmock/gmock.h>

#include <array>
#include <numeric>
#include <set>
#include <tuple>
#include <vector>

#include "fixtures/device/gpu.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

/// Every length of a tail after packs of four words, either side of a GPU's block of 1,024, and enough words
/// for several of the host's threads.
constexpr std::array<Index, 12> lengths{1, 2, 3, 4, 5, 1023, 1024, 1025, 40000, 40001, 40002, 40003};

/// The first and the middle word, and the last four: a tail and the end of the pack before it.
std::set<Index> places_in(Index length) {
  std::set<Index> places{0, length / 2};
  for (Index word = std::max<Index>(0, length - 4); word < length; ++word) places.insert(word);
  return places;
}

/// No two are equal, and none is 0, which is what a kernel pads a tail with.
std::vector<Word> distinct_words(Index count) {
  std::vector<Word> words(count);
  for (Index i = 0; i < count; ++i) words[i] = static_cast<Word>(i + 1) * 2654435761U;
  return words;
}

std::vector<Word> complement(std::vector<Word> words) {
  for (Word& word : words) word = ~word;
  return words;
}

std::vector<Word> pattern(Index count, Index iteration) {
  std::vector<Word> words(count);
  for (Index i = 0; i < count; ++i) words[i] = pattern_word(i, iteration);
  return words;
}

/// A mismatch's iteration, word, and the bits that were got and wanted.
using Difference = std::tuple<Index, Index, Word, Word>;

std::vector<Difference> differences(const Mismatches& found) {
  std::vector<Difference> kept;
  for (unsigned i = 0; i < std::min<unsigned long long>(found.count, Mismatches::most_kept); ++i) {
    const Mismatch& one = found.kept[i];
    kept.emplace_back(one.iteration, one.word, one.got, one.wanted);
  }
  return kept;
}

/// Words in a device's memory. A guard follows them, which differs from buffer to buffer: a comparison that
/// reads beyond the end finds a mismatch.
class Buffer {
 public:
  Buffer(Device& device, std::vector<Word> words)
      : device_(&device), count_(std::ssize(words)), block_(device.allocate(bytes())) {
    words.resize(count_ + guard_words, guard_);
    device.copy(block_.get(), words.data(), bytes());
    device.finish();
  }

  [[nodiscard]] Word* data() const { return reinterpret_cast<Word*>(block_.get()); }
  [[nodiscard]] Words words() const { return {data(), count_}; }

  /// Fails the test if the guard has changed.
  [[nodiscard]] std::vector<Word> read() const {
    std::vector<Word> words(count_ + guard_words);
    device_->copy(words.data(), block_.get(), bytes());
    device_->finish();
    EXPECT_THAT(std::vector(words.begin() + count_, words.end()), testing::Each(guard_))
        << count_ << " words";
    words.resize(count_);
    return words;
  }

 private:
  static constexpr Index guard_words = 1024;
  static inline Word next_guard = 0xa5a5a5a5;

  [[nodiscard]] std::size_t bytes() const { return (count_ + guard_words) * sizeof(Word); }

  Device* device_;
  Index count_;
  Word guard_ = next_guard++;
  Block block_;
};

class Checking : public testing::TestWithParam<Memory> {
 protected:
  void SetUp() override {
    if (on_gpu()) {
      const Inventory inventory = take_inventory();
      if (inventory.gpus.empty()) GTEST_SKIP() << "it needs a GPU: " << inventory.obstacle;
    }
    device = on_gpu() ? open_gpu(0) : open_cpu();
    checker = device->make_checker();
  }

  static bool on_gpu() { return GetParam() == Memory::device; }

  Mismatches compare(const std::vector<Word>& got, const std::vector<Word>& wanted, Index iteration,
                     Origins origins = {}) {
    const Buffer result(*device, got);
    const Buffer right(*device, wanted);
    checker->compare(result.words(), right.data(), origins, iteration);
    const Mismatches found = checker->collect();
    EXPECT_EQ(result.read(), complement(wanted));
    EXPECT_EQ(right.read(), wanted);
    return found;
  }

  Mismatches check_pattern(const std::vector<Word>& words, Index iteration) {
    const Buffer memory(*device, words);
    checker->check_pattern(memory.words(), iteration);
    const Mismatches found = checker->collect();
    EXPECT_EQ(memory.read(), words);
    return found;
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Checker> checker;
};

TEST_P(Checking, ARightResultPassesAndAnyFlippedBitIsFoundWhereItIs) {
  EXPECT_EQ(compare({}, {}, 0).count, 0U);
  unsigned flips = 0;
  for (const Index length : lengths) {
    const std::vector<Word> wanted = distinct_words(length);
    EXPECT_EQ(compare(wanted, wanted, 0).count, 0U) << length << " words";
    for (const Index word : places_in(length)) {
      std::vector<Word> got = wanted;
      got[word] ^= 1U << (flips++ % 32);
      EXPECT_THAT(differences(compare(got, wanted, 7)),
                  ElementsAre(Difference(7, word, got[word], wanted[word])))
          << length << " words";
    }
  }
  EXPECT_GE(flips, 32U);
}

TEST_P(Checking, AHashCoversEveryWordOfManyRunsAndLeavesNothingForTheNext) {
  std::vector<Word> words(3'000'000);
  std::iota(words.begin(), words.end(), Word{7});
  const Buffer memory(*device, words);
  std::vector<WordRun> runs{{memory.data(), 9}};
  device->editor().hash(runs, 0);
  device->editor().reset();
  runs.clear();
  std::uint64_t wanted = 0;
  for (Index count = std::ssize(words); runs.size() < 30; count /= 2) {
    for (Index i = 0; i < count; ++i) wanted += hash_of_word(words[i], i, runs.size());
    runs.push_back({memory.data(), count});
    device->editor().hash(runs, 2);
    EXPECT_THAT(device->editor().take_hashes(), ElementsAre(0, 0, wanted)) << runs.size();
  }
}

TEST_P(Checking, ManyMismatchesAreAllCountedAndTheKeptOnesAreTrue) {
  const std::vector<Word> wanted = distinct_words(40003);
  for (const Index count : {Mismatches::most_kept, Mismatches::most_kept + 1, 5000U}) {
    std::vector<Word> got = wanted;
    std::set<Difference> planted;
    for (Index i = 0; i < count; ++i) {
      const Index word = i * std::ssize(wanted) / count;
      got[word] = 0;
      planted.emplace(3, word, 0, wanted[word]);
    }
    const Mismatches found = compare(got, wanted, 3);
    EXPECT_EQ(found.count, count);
    const std::vector<Difference> kept = differences(found);
    EXPECT_EQ(std::set(kept.begin(), kept.end()).size(), Mismatches::most_kept);
    for (const Difference& one : kept) EXPECT_TRUE(planted.contains(one)) << testing::PrintToString(one);
  }
}

TEST_P(Checking, AResultThatIsNotWrittenAgainFailsInEveryWordUntilCollected) {
  for (const Index length : lengths) {
    const Buffer result(*device, distinct_words(length));
    const Buffer wanted(*device, distinct_words(length));
    for (const Index iteration : {0, 1, 2}) checker->compare(result.words(), wanted.data(), {}, iteration);
    const Mismatches found = checker->collect();
    EXPECT_EQ(found.count, 2ULL * length);
    EXPECT_EQ(found.kept[0].iteration, 1);
    EXPECT_EQ(found.kept[0].got, ~found.kept[0].wanted);
    EXPECT_EQ(checker->collect().count, 0U);
  }
}

TEST_P(Checking, AMismatchNamesTheMultiprocessorThatComputedIt) {
  constexpr std::array<std::uint16_t, 3> log{131, 0, 77};
  const Block on_device = device->allocate(sizeof(log));
  device->copy(on_device.get(), log.data(), sizeof(log));
  device->finish();
  const Origins origins{reinterpret_cast<const std::uint16_t*>(on_device.get()), 510};

  const std::vector<Word> wanted = distinct_words(1025);
  for (const auto& [word, multiprocessor] :
       {std::pair(0, 131), {509, 131}, {510, 0}, {1019, 0}, {1024, 77}}) {
    std::vector<Word> got = wanted;
    ++got[word];
    const Mismatches found = compare(got, wanted, 0, origins);
    ASSERT_EQ(found.count, 1U);
    EXPECT_EQ(found.kept[0].multiprocessor, multiprocessor) << "word " << word;
    EXPECT_EQ(compare(got, wanted, 0).kept[0].multiprocessor, -1);
  }
}

TEST_P(Checking, APatternIsWrittenWholeAndPassesOnlyInItsIteration) {
  for (const Index length : lengths) {
    const Buffer memory(*device, distinct_words(length));
    for (const Index iteration : {4, 5}) {
      checker->write_pattern(memory.words(), iteration);
      checker->check_pattern(memory.words(), iteration);
      EXPECT_THAT(differences(checker->collect()), IsEmpty()) << length << " words";
      EXPECT_EQ(memory.read(), pattern(length, iteration));
    }
    EXPECT_EQ(memory.read(), complement(pattern(length, 4)));
    for (const Index other : {4, 7}) {
      checker->check_pattern(memory.words(), other);
      EXPECT_EQ(checker->collect().count, 1ULL * length) << "iteration " << other;
    }
  }
}

TEST_P(Checking, FlippedBitsInAPatternAreFoundWhereTheyAre) {
  for (const Index length : lengths) {
    std::vector<Word> words = pattern(length, 9);
    std::vector<Difference> planted;
    for (const Index word : places_in(length)) {
      words[word] ^= 1U << (word % 32);
      planted.emplace_back(9, word, words[word], pattern_word(word, 9));
    }
    const Mismatches found = check_pattern(words, 9);
    EXPECT_THAT(differences(found), UnorderedElementsAreArray(planted)) << length << " words";
    EXPECT_EQ(found.kept[0].multiprocessor >= 0, on_gpu());  // the one that read the word
  }
}

INSTANTIATE_TEST_SUITE_P(, Checking, testing::Values(Memory::host, Memory::device),
                         [](const auto& test) { return test.param == Memory::host ? "Cpu" : "RealGpu"; });

}  // namespace
}  // namespace assay
