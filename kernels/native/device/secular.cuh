// The roots of the secular equation f(x) = 1 + the sum of weight / (pole - x) = 0, a thread for each.
//
// A step fits a constant and the two poles beside the root to f and its first two derivatives, which is
// Gragg's method. It converges from any point between those poles, monotonically and cubically. A root is
// kept as an offset from the nearer pole, so its distance from every pole is accurate to a few ulps.
#pragma once

#include "kernels/native/device/hermitian.cuh"
#include "kernels/native/eigen_tuning.hpp"

namespace assay::native {

template <class R>
struct alignas(2 * sizeof(R)) Pole {
  R place;
  R weight;
};

template <class R>
struct alignas(2 * sizeof(R)) Root {
  R origin;
  R offset;

  /// `place` minus the root.
  [[nodiscard]] __device__ R distance_to(R place) const { return place - origin - offset; }
};

template <class R>
class SecularEquation {
 public:
  /// Poles that have a weight ascend strictly.
  __device__ SecularEquation(const Pole<R>* poles, int count) : poles_(poles), count_(count) {}

  /// Finds the root between two neighbouring poles, or above the last if `right` is that one too. Returns
  /// whether it converged.
  __device__ __forceinline__ bool solve(Pole<R> left, Pole<R> right, Root<R>& root) const {
    const bool is_last = left.place == right.place;
    const R reach = is_last ? total_weight() : (right.place - left.place) / 2;
    const R inverse_gap = is_last ? 0 : quick_reciprocal(2 * reach);
    R weight = left.weight;
    R last_miss = static_cast<R>(INFINITY);
    root = {left.place, reach};
#pragma unroll 1
    for (int step = 0; step < tuning::most_secular_steps; ++step) {
      Sums sums = sums_at(root);
      if (step == 0 && !is_last && sums.value < 0) {
        weight = right.weight;
        root = {right.place, -reach};
        sums.far_slope = fmax(2 * sums.slope - sums.far_slope, R{0});
      }
      const R inverse = quick_reciprocal(sums.slope * root.offset);
      const R newton = sums.value * inverse;
      if (fabs(newton) < last_step) {  // Halley's step rounds less than the fit does
        const R bend = sums.far_slope * root.offset * inverse - 1;
        root.offset -= root.offset * newton * quick_reciprocal(1 - newton * bend);
        return true;
      }
      // Each term of f may add a rounding. That much is accepted only once a step has gained nothing.
      const R miss = fabs(sums.value);
      const auto roundings = static_cast<R>(miss < last_miss ? 4 : count_ + 8);
      if (miss <= roundings * unit_roundoff<R> * sums.size) return true;
      last_miss = miss;
      const R distance = fabs(root.offset);
      const R factor = fitted_factor(sums, root.offset, distance * inverse_gap, weight);
      root.offset = copysign(fmin(distance * factor, reach), root.offset);
    }
    return false;
  }

 private:
  /// The cube of a relative step below this is well below the unit roundoff.
  static constexpr R last_step = static_cast<R>(is_single<R> ? 0x1p-9 : 0x1p-19);

  struct Sums {
    R value = 0;
    R size = 1;  ///< of the terms of f
    R slope = 0;
    R far_slope = 0;  ///< f' + offset f'' / 2, to which the origin's pole adds nothing
  };

  [[nodiscard]] __device__ __forceinline__ R total_weight() const {
    R total = 0;
#pragma unroll 4
    for (int i = 0; i < count_; ++i) total += poles_[i].weight;
    return total;
  }

  [[nodiscard]] __device__ __forceinline__ Sums sums_at(Root<R> x) const {
    Sums sums;
#pragma unroll 4
    for (int i = 0; i < count_; ++i) {
      const Pole<R> pole = poles_[i];
      const R inverse = quick_reciprocal(x.distance_to(pole.place));
      const R term = pole.weight * inverse;
      const R slope = term * inverse;
      sums.value += term;
      sums.size += fabs(term);
      sums.slope += slope;
      sums.far_slope += slope * ((pole.place - x.origin) * inverse);
    }
    sums.value += 1;
    return sums;
  }

  /// The root of the fit over `offset`, which is `share` of the way from a pole of `weight` to the other
  /// pole.
  __device__ __forceinline__ static R fitted_factor(const Sums& sums, R offset, R share, R weight) {
    const R distance = fabs(offset);
    const R value = offset < 0 ? -sums.value : sums.value;
    const R far = distance * (1 - share) * sums.far_slope;
    const R near = fmax(distance * sums.slope - far, weight * quick_reciprocal(distance));
    const R quadratic = far * (1 - share) - share * (value + near);
    const R linear = value + near * (1 + share) - far * (1 - share);
    const R sum = sqrt(fabs(linear * linear + 4 * quadratic * near)) + fabs(linear);
    return fabs((linear > 0 ? 2 * near : sum) * quick_reciprocal(linear > 0 ? sum : 2 * quadratic));
  }

  const Pole<R>* poles_;
  int count_;
};

}  // namespace assay::native
