// The judge of the Hermitian eigenvalue problem. docs/judging.md lists its checks.
#pragma once

#include <optional>
#include <vector>

#include "common/finding.hpp"
#include "reference/stored.hpp"

namespace assay::reference {

template <class T>
struct Eigensystem {
  Matrix<const Real<T>> w;
  std::optional<Matrix<const T>> v;
};

/// `lambda` is the input's planted eigenvalues, in any order.
template <class T>
void check_eigensystem(const Stored<T>& a, std::vector<double> lambda, const Eigensystem<T>& got,
                       Judgement& judgement);

}  // namespace assay::reference
