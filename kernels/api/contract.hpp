// What an implementation needs of its caller. assay derives its cases from it:
//
//   assay::implement<assay::MatmulArgs>("mine", assay::Memory::device, assay::Precisions<float>(),
//                                       {.multiples = {128, 128, 16}, .row_major = true}, prepare);
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kernels/api/formats.hpp"

namespace assay {

/// The format to which a single-precision matmul may round its operands. It still sums in about FP32.
enum class Arithmetic : std::uint8_t { full, tf32, bf16 };

/// The format of a reduced arithmetic, such as TF32.
constexpr NumberFormat format_of(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::tf32 ? format_of<Tf32>() : format_of<Bf16>();
}

struct Contract {
  /// A multiple for each axis of the routine: `{.m = 128}`, or for any other name `{.named = {{"cols", 8}}}`.
  struct Multiples {
    Index m = 1;
    Index n = 1;
    Index k = 1;
    std::vector<std::pair<std::string, Index>> named{};

    /// Each multiple that is not 1, with the name of its axis.
    [[nodiscard]] std::vector<std::pair<std::string, Index>> all() const {
      std::vector<std::pair<std::string, Index>> found = named;
      found.insert(found.end(), {{"m", m}, {"n", n}, {"k", k}});
      std::erase_if(found, [](const auto& one) { return one.second == 1; });
      return found;
    }
  };

  /// The tier's shapes are rounded up to these.
  Multiples multiples{};

  /// Element (i, j) of each operand lies at data[i * ld + j]. A view's operator() still counts by columns, so
  /// it does not apply.
  bool row_major = false;

  /// The launch adds to its outputs. They are cleared before it, within the timed region.
  bool zeroed_output = false;

  /// Its results in single precision are judged by this format's limits, and `vendor` runs in the same mode.
  Arithmetic arithmetic = Arithmetic::full;

  /// The words that it takes for some options, as in `{{"op_a", "none"}, {"op_b", "transpose"}}`. An option
  /// may come several times. The tier's other variants become these.
  std::vector<std::pair<std::string, std::string>> options{};

  /// The one value that it takes for some scalars, as in `{{"alpha", 1}, {"beta", 0}}`.
  std::vector<std::pair<std::string, double>> scalars{};

  /// The largest size of some axes, or of "batch". The tier's shapes are cut down to these.
  std::vector<std::pair<std::string, Index>> largest{};

  bool contiguous = false;  ///< its operands are aligned, and have no gaps and no pointer array
  bool strided = false;     ///< its batches have no pointer array

  /// Without one, `info` is set to 0 for it, and no input has a bad pivot or keeps it from converging.
  bool has_info = true;

  /// The inputs that are subnormal, or whose results are, are left out.
  bool flushes_subnormals = false;
  /// Kinds of case that are left out: "huge_strides", "zero_strides", "in_place", "concurrent", "chained" and
  /// "graph".
  std::vector<std::string> declines{};
};

}  // namespace assay
