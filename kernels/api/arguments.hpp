// What `prepare` gets: a case's options, scalars and operands by name, and the routine's struct if it has
// one.
#pragma once

#include <algorithm>
#include <any>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/api/formats.hpp"
#include "kernels/api/tensor.hpp"

namespace assay {

/// A tensor whose element type and rank are known only at run time.
struct AnyTensor {
  void* data = nullptr;
  NumberFormat format;
  std::size_t element_bytes = 0;
  bool is_complex = false;
  bool is_pointer_array = false;  ///< a batch that no strides describe; `data` is then null
  std::vector<Index> extents{};
  std::vector<Index> strides{};

  /// Throws std::invalid_argument unless the tensor has this element type and rank.
  template <class T, std::size_t Rank>
  [[nodiscard]] Tensor<T, Rank> as() const {
    if (is_pointer_array || sizeof(T) != element_bytes || format_of<T>().kind != format.kind ||
        format_of<T>().fraction_bits != format.fraction_bits || extents.size() != Rank)
      throw std::invalid_argument(
          std::string("the operand is ") + (is_pointer_array ? "an array of pointers" : "a tensor") +
          " of rank " + std::to_string(extents.size()) + " in " + format.name +
          ", and cannot be viewed with rank " + std::to_string(Rank) + " in " + format_of<T>().name);
    Tensor<T, Rank> view{static_cast<T*>(data)};
    std::copy(extents.begin(), extents.end(), view.extents);
    std::copy(strides.begin(), strides.end(), view.strides);
    return view;
  }
};

struct Arguments {
  /// An option's value is its word. std::monostate stands for an operand that the case does not have.
  using Value = std::variant<std::monostate, bool, Index, std::uint64_t, double, std::complex<double>,
                             std::string, AnyTensor>;

  std::any typed;  ///< such as a PotrfArgs<double>
  std::vector<std::pair<std::string, Value>> named{};

  Arguments() = default;

  /// For an implementation that hands its struct on to another.
  template <class Args>
  Arguments(const Args& args) : typed(args) {}  // NOLINT(google-explicit-constructor,modernize-pass-by-value)

  /// Throws std::invalid_argument if there is no argument of this name and type.
  template <class V>
  [[nodiscard]] const V& get(std::string_view name) const {
    std::string names;
    for (const auto& [own_name, value] : named) {
      if (const V* const found = std::get_if<V>(&value); found != nullptr && own_name == name) return *found;
      names += " " + own_name;
    }
    throw std::invalid_argument("no argument '" + std::string(name) + "' has that type; the arguments are" +
                                names);
  }

  [[nodiscard]] const std::string& option(std::string_view name) const { return get<std::string>(name); }

  template <class T, std::size_t Rank>
  [[nodiscard]] Tensor<T, Rank> tensor(std::string_view name) const {
    return get<AnyTensor>(name).as<T, Rank>();
  }
};

}  // namespace assay
