#include "tests/support/mixed.hpp"

#include "common/parallel.hpp"

namespace assay::mixed {
namespace {

Inputs without_fast(Inputs inputs) {
  for (const auto& [with, without] :
       {std::pair(fast, Inputs{}), {uniform_fast, uniform}, {exact_fast, exact}, {rounded_fast, rounded}}) {
    if (inputs == with) return without;
  }
  return inputs;
}

bool is_subnormal(Inputs inputs) {
  return inputs == subnormal_a || inputs == subnormal_b || inputs == subnormal_d;
}

/// The largest power of two by which the other operand makes up for a subnormal one. Its entries go up to 2.
double counterweight(const NumberFormat& subnormal, const NumberFormat& other) {
  return std::min(
      {1 / subnormal.least_positive(), std::ldexp(1.0, std::ilogb(other.largest()) - 1), 0x1p100});
}

}  // namespace

bool applies(Inputs inputs, const ProductFormats& formats) {
  if (without_fast(inputs) != inputs) return formats.is_fp8();
  if (inputs == wide_lines || inputs == wide_inner)
    return formats.a.exponent_bits == format_of<float>().exponent_bits;
  return formats.a.is_floating() || !(is_subnormal(inputs) || inputs == special || inputs == whole_range);
}

bool can_judge(const Shape& shape) {
  constexpr Index most_terms = 100'000;
  // The two operands of `range` take turns through the batch.
  if (shape.inputs == whole_range && std::ranges::any_of(shape.spacings, &Spacing::has_zero)) return false;
  return shape.k <= most_terms || shape.inputs == Inputs{} || shape.inputs == exact;
}

InputKind::InputKind(const Shape& shape, const ProductFormats& formats, Random random)
    : has_one_sign(without_fast(shape.inputs) == uniform),
      is_fast(without_fast(shape.inputs) != shape.inputs),
      shape_(shape),
      formats_(formats),
      of_a_(random.fork("A")),
      of_b_(random.fork("B")),
      of_c_(random.fork("C")),
      kind_(without_fast(shape.inputs)) {
  is_exact = kind_ == exact || kind_ == rounded || kind_ == special || kind_ == whole_range ||
             is_subnormal(kind_) || kind_ == wide_lines || kind_ == wide_inner || kind_ == sparse;
  const bool is_integer = !formats.output.is_floating();
  if (is_exact) {
    choose_exact_scalars();
  } else if (formats.is_fp8()) {
    scale_a = 0.37F;
    scale_b = 1.9F;
  }
  if (kind_ == scaled || kind_ == beta_zero) alpha = is_integer ? 3 : 0.83F;
  if (kind_ == scaled) beta = is_integer ? -2 : -1.17F;
  for (const auto& [name, scalar] :
       {std::pair("alpha", &alpha), {"beta", &beta}, {"scale_a", &scale_a}, {"scale_b", &scale_b}})
    *scalar = static_cast<float>(fixed_value(shape.scalars, name).value_or(*scalar));
  has_c = beta != 0 || kind_ == beta_zero;
}

// They have so few bits that they round nothing.
void InputKind::choose_exact_scalars() {
  if (formats_.is_fp8()) {
    scale_a = 0.25;
    scale_b = 2;
  }
  if (kind_ == exact) {
    alpha = formats_.output.is_floating() ? -2 : 1;
    beta = formats_.output.is_floating() ? 4 : 1;
  } else if (kind_ == rounded && formats_.output.is_floating()) {
    // A sum that is rounded before it is scaled then comes out wrong.
    (formats_.is_fp8() ? scale_a : alpha) = 0.75;
  } else if (kind_ == whole_range && formats_.a.exponent_bits < format_of<float>().exponent_bits) {
    alpha = 4;  // so that the largest overflow an FP16 result, in half of the sums
  } else if (kind_ == subnormal_a) {
    unit_a_ = formats_.a.least_positive();
    unit_b_ = counterweight(formats_.a, formats_.b);
  } else if (kind_ == subnormal_b) {
    unit_b_ = formats_.b.least_positive();
    unit_a_ = counterweight(formats_.b, formats_.a);
  } else if (kind_ == subnormal_d) {
    // A sum below 64 comes out subnormal, while alpha and all entries are normal.
    unit_a_ = unit_b_ = 0x1p-6;
    alpha = static_cast<float>(std::ldexp(1.0, 1 - formats_.output.bias() + 6));
  }
}

/// For a narrow result, all terms but the last few cancel in pairs. So each of them counts, yet the sum stays
/// below 256 at any k.
Index InputKind::cancelling_pairs() const {
  constexpr Index free_terms = 32;
  return formats_.output.bytes() < 4 || kind_ == subnormal_d ? std::max<Index>(0, shape_.k - free_terms) / 2
                                                             : 0;
}

/// Entries like whole_entry's, ten times faster, because a hunt spends its time here.
void InputKind::fill_whole(Side side, bool terms_go_down, Random of_matrix,
                           const CodedMatrix<std::byte>& x) const {
  constexpr Index per_draw = 32;
  const Index pairs = cancelling_pairs();
  const auto twin_of = [pairs](Index term) {
    return term >= pairs && term < 2 * pairs ? term - pairs : term;
  };
  with_word_of(x.format, [&]<class Bits>(Bits /*word*/) {
    const auto code_of = [&](double value) { return static_cast<Bits>(round_to(x.format, value)); };
    const std::array codes{code_of(1), code_of(-1), code_of(2), code_of(-2)};
    parallel_columns(x.rows, x.cols, [&](Index col, Index begin, Index end) {
      const Index source_col = terms_go_down ? col : twin_of(col);
      const Random of_column = of_matrix.fork(source_col);
      std::uint64_t bits = 0;
      for (Index row = begin, drawn = -1; row < end; ++row) {
        const Index source = terms_go_down ? twin_of(row) : row;
        if (source / per_draw != drawn) bits = of_column.fork(drawn = source / per_draw).bits();
        const bool is_negated = side == Side::right && (source != row || source_col != col);
        reinterpret_cast<Bits*>(x.data)[row + col * x.ld] =
            codes.at((bits >> 2 * (source % per_draw) & 3) ^ (is_negated ? 1 : 0));
      }
    });
  });
}

double InputKind::whole_entry(Side side, Random of_line, Index term) const {
  // Without a branch, which the core would guess wrong half of the time.
  const auto sign_of = [](std::uint64_t bits) { return 1 - 2 * static_cast<double>(bits % 2); };
  if (kind_ == rounded) {
    // The first terms all have the sum's sign. They take it to about 4,600, where 16 bits no longer count by
    // ones and FP8's 13 still do.
    constexpr Index aligned_terms = 512;
    const std::uint64_t bits = of_line.fork(term).bits();
    return term < aligned_terms ? sign_of(of_line.bits()) * static_cast<double>(2 + bits % 3) : sign_of(bits);
  }
  const Index pairs = cancelling_pairs();
  const bool mirrors = term >= pairs && term < 2 * pairs;
  const std::uint64_t bits = of_line.fork(mirrors ? term - pairs : term).bits();
  if (kind_ == sparse && bits / 4 % 10 != 0) return 0;
  return sign_of(bits) * static_cast<double>(1 + bits / 2 % 2) * (mirrors && side == Side::right ? -1 : 1);
}

double InputKind::entry_of_range(Side side, Index index, Random of_line, Index term) const {
  if ((side == Side::left) != (index % 2 == 0)) {
    const auto picked = static_cast<Index>(of_line.bits() % static_cast<std::uint64_t>(shape_.k));
    const double weight = of_line.bits() % 2 == 0 ? 1 : 1 / static_cast<double>(alpha);
    return picked == term ? weight : 0;
  }
  const NumberFormat& format = side == Side::left ? formats_.a : formats_.b;
  const double value =
      value_of(format, static_cast<std::uint32_t>(of_line.fork(term).bits() >> (64 - format.bits)));
  return std::isfinite(value) ? value : format.largest();
}

double InputKind::exact_entry(Side side, Index index, Random of_line, Index line, Index term) const {
  const bool left = side == Side::left;
  if (kind_ == whole_range) return entry_of_range(side, index, of_line, term);
  // Both infinities are in one term, so that no sum has two.
  if (kind_ == special && line == 3 && term == 2) return left ? HUGE_VAL : -HUGE_VAL;
  if (kind_ == special && line == 9 && term == 5) return NAN;
  const double entry = (left ? unit_a_ : unit_b_) * whole_entry(side, of_line, term);
  if (kind_ != wide_lines && kind_ != wide_inner) return entry;
  const int exponent = static_cast<int>((kind_ == wide_lines ? of_line : of_c_.fork(term)).bits() % 81) - 40;
  return std::ldexp(entry, left ? exponent : -exponent);
}

void InputKind::draw_random(Random stream, std::span<double> values) const {
  if (!formats_.a.is_floating()) {
    // Only the inputs of one sign have -128, which has no opposite.
    for (double& value : values)
      value = has_one_sign ? -static_cast<double>(stream.bits() % 129)
                           : static_cast<double>(stream.bits() % 255) - 127;
  } else if (has_one_sign) {
    for (double& value : values) value = stream.uniform();
  } else {
    stream.fill_normal(values);
  }
}

void InputKind::fill(Side side, Index index, const CodedMatrix<std::byte>& x) const {
  const bool left = side == Side::left;
  const bool terms_go_down = left == ((left ? shape_.variant.op : shape_.variant.op_b) != Op::none);
  const Random of_matrix = (left ? of_a_ : of_b_).fork(index);
  if (kind_ == exact) return fill_whole(side, terms_go_down, of_matrix, x);
  parallel_columns(x.rows, x.cols, [&](Index col, Index begin, Index end) {
    std::vector<double> values(static_cast<std::size_t>(end - begin));
    if (is_exact) {
      const Random of_column = of_matrix.fork(col);
      for (Index row = begin; row < end; ++row)
        values[row - begin] = terms_go_down ? exact_entry(side, index, of_column, col, row)
                                            : exact_entry(side, index, of_matrix.fork(row), row, col);
    } else {
      draw_random(of_matrix.fork(begin + col * x.rows), values);
    }
    for (Index row = begin; row < end; ++row) x.set(row, col, values[row - begin]);
  });
}

void InputKind::fill_c(Index index, const CodedMatrix<std::byte>& c) const {
  if (beta == 0) return;
  // Of the size of the sum, so that an error in either term shows.
  const double size = std::sqrt(static_cast<double>(shape_.k + 1)) * (formats_.a.is_floating() ? 1 : 4096);
  // The other exact kinds have a beta only by a contract, and a whole number added to their sums would round.
  const double unit = kind_ == exact ? 1 : 0;
  parallel_columns(c.rows, c.cols, [&](Index col, Index begin, Index end) {
    Random stream = of_c_.fork(index).fork(begin + col * c.rows);
    for (Index row = begin; row < end; ++row)
      c.set(row, col,
            is_exact ? unit * (static_cast<double>(stream.bits() % 17) - 8) : size * stream.normal());
  });
}

}  // namespace assay::mixed
