#include "python/native/arguments.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "common/text.hpp"
#include "kernels/api/gemmex.hpp"
#include "kernels/api/routines.hpp"

namespace assay::python {
namespace {

const char* word_for(Side side) { return side == Side::left ? "left" : "right"; }
const char* word_for(Uplo uplo) { return uplo == Uplo::lower ? "lower" : "upper"; }
const char* word_for(Diag diag) { return diag == Diag::unit ? "unit" : "non_unit"; }
const char* word_for(Direction direction) { return direction == Direction::forward ? "forward" : "inverse"; }
const char* word_for(Op op) {
  return std::array{"none", "transpose", "adjoint"}.at(static_cast<std::size_t>(op));
}

/// The sizes of a routine's plain arrays. None means one value for each matrix of the batch.
std::vector<Index> array_shape(const auto& /*arguments*/) { return {}; }
template <class T>
std::vector<Index> array_shape(const PowArgs<T>& arguments) {
  return {arguments.count};
}
template <class T>
std::vector<Index> array_shape(const Fft2Args<T>& arguments) {
  return {arguments.rows, arguments.cols};
}

/// Knows each type that a member can have, and no routine.
class FieldMaker {
 public:
  FieldMaker(bool row_major, std::vector<Index> array_shape)
      : row_major_(row_major), array_shape_(std::move(array_shape)) {}

  template <class T>
  Field operator()(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return {.kind = Field::Kind::word, .text = word_for(value)};
    } else if constexpr (std::is_integral_v<T>) {
      return {.kind = std::is_same_v<T, bool> ? Field::Kind::flag : Field::Kind::integer,
              .is_signed = std::is_signed_v<T>,
              .integer = static_cast<Index>(value)};
    } else {
      return {.kind = is_complex<T> ? Field::Kind::complex : Field::Kind::real,
              .real = std::real(value),
              .imaginary = std::imag(value)};
    }
  }

  template <class T>
  Field operator()(const Matrix<T>& matrix) {
    return with_matrix(view_of(matrix.data), matrix.rows, matrix.cols, matrix.ld);
  }

  template <class T>
  Field operator()(const Batch<T>& batch) {
    support_only(batch.strided(), "strided batches: DLPack cannot describe an array of pointers");
    array_shape_ = {batch.count};
    return with_matrix(with_axis(view_of(batch.base), batch.count, batch.stride), batch.rows, batch.cols,
                       batch.ld);
  }

  template <class T>
  Field operator()(T* const& array) {
    return array == nullptr ? Field{} : as_plain_array(view_of(array));
  }

 private:
  template <class T>
  static Field view_of(const T* data) {
    return {.kind = Field::Kind::view,
            .is_complex = is_complex<T>,
            .text = format_of<T>().name,
            .integer = sizeof(T),
            .data = data};
  }

  static Field with_axis(Field view, Index size, Index stride) {
    view.shape[view.dimensions] = size;
    view.strides[view.dimensions++] = stride;
    return view;
  }

  [[nodiscard]] Field with_matrix(const Field& view, Index rows, Index cols, Index ld) const {
    return with_axis(with_axis(view, rows, row_major_ ? ld : 1), cols, row_major_ ? 1 : ld);
  }

  [[nodiscard]] Field as_plain_array(const Field& view) const {
    if (array_shape_.size() < 2) return with_axis(view, array_shape_.at(0), 1);
    return with_matrix(view, array_shape_[0], array_shape_[1],
                       std::max<Index>(1, array_shape_[row_major_ ? 1 : 0]));
  }

  bool row_major_;
  std::vector<Index> array_shape_;
};

/// From a list such as "a, b, c".
std::vector<Field> named(const char* list, std::vector<Field> fields) {
  static std::unordered_map<const char*, std::vector<std::string>> kept;
  const std::vector<std::string>& names = kept.try_emplace(list, split(list, ", ")).first->second;
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].name = names.at(i).c_str();
  return fields;
}

std::vector<Field> make_fields(FieldMaker&& maker, const auto&... members) { return {maker(members)...}; }

using Describe = std::vector<Field> (*)(const std::any&, bool row_major);
using Descriptions = std::unordered_map<std::type_index, Describe>;

template <template <class> class Args, class... T, class Members>
void add(Descriptions& all, Precisions<T...> /*precisions*/, Members /*members*/) {
  (all.emplace(typeid(Args<T>),
               [](const std::any& arguments, bool row_major) {
                 return Members{}(std::any_cast<const Args<T>&>(arguments), row_major);
               }),
   ...);
}

/// The names of all members, in their order. With one too few or too many it does not compile.
#define ASSAY_MEMBERS(...)                                                                     \
  [](const auto& arguments, bool row_major) {                                                  \
    const auto& [__VA_ARGS__] = arguments;                                                     \
    return named(#__VA_ARGS__, make_fields({row_major, array_shape(arguments)}, __VA_ARGS__)); \
  }

Descriptions describe_routines() {
  Descriptions all;
  add<MatmulArgs>(all, real_precisions, ASSAY_MEMBERS(a, b, c));
  add<AddArgs>(all, real_precisions, ASSAY_MEMBERS(a, b, c));
  add<Fft2Args>(all, all_precisions, ASSAY_MEMBERS(direction, rows, cols, in, out));
  add<PowArgs>(all, real_precisions, ASSAY_MEMBERS(count, steps, a, b, second, c));
  add<GemmexArgs>(all, mixed_precisions,
                  ASSAY_MEMBERS(op_a, op_b, alpha, a, b, beta, c, d, scale_a, scale_b, fast_accumulation));
  add<GemmArgs>(all, all_precisions, ASSAY_MEMBERS(op_a, op_b, alpha, a, b, beta, c));
  add<SyrkArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, op, alpha, a, beta, c));
  add<TrmmArgs>(all, all_precisions, ASSAY_MEMBERS(side, uplo, op, diag, alpha, a, b));
  add<TrsmArgs>(all, all_precisions, ASSAY_MEMBERS(side, uplo, op, diag, alpha, a, b));
  add<PotrfArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, a, info));
  add<LauumArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, a));
  add<TrtriArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, diag, a, info));
  add<PotriArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, a, info));
  add<PotiArgs>(all, all_precisions, ASSAY_MEMBERS(uplo, a, info));
  add<PotrsArgs>(all, all_precisions, ASSAY_MEMBERS(side, uplo, a, b));
  add<PosvArgs>(all, all_precisions, ASSAY_MEMBERS(side, uplo, a, b, info));
  add<GeqrfArgs>(all, real_precisions, ASSAY_MEMBERS(a, tau));
  add<TsqrtArgs>(all, real_precisions, ASSAY_MEMBERS(a, rows, cols));
  add<Geqp2Args>(all, real_precisions, ASSAY_MEMBERS(a, tolerance, tau, pivots, ranks));
  add<GesvjArgs>(all, real_precisions, ASSAY_MEMBERS(a, s, u, want_v, v, info));
  add<AraArgs>(all, real_precisions, ASSAY_MEMBERS(m, rows, cols, tolerance, seed, q, b, ranks));
  return all;
}

}  // namespace

std::vector<Field> fields_of(const std::any& arguments, bool row_major) {
  static const Descriptions all = describe_routines();
  const auto found = all.find(arguments.type());
  if (found == all.end())
    throw std::runtime_error("python/native/arguments.cpp does not list this routine's arguments");
  return found->second(arguments, row_major);
}

}  // namespace assay::python
