// The eigenvalues and vectors of tridiagonal matrices by Cuppen's divide and conquer, a block for each matrix
// and a thread for each eigenvalue.
//
// The matrix is torn into single rows, and each level merges neighbouring parts. A merge finds the
// eigenvectors of diag(d) + z z^T, and multiplies the parts' vectors by them. They are orthogonal because z
// is first replaced by the one for which the computed eigenvalues are exact.
#include "kernels/native/device/product.cuh"
#include "kernels/native/device/secular.cuh"
#include "kernels/native/eigen_job.cuh"

namespace assay::native {
namespace {

/// The merge that a thread's row is part of. A thread past the matrix's end has an empty one.
template <class R>
class Merge {
 public:
  static constexpr std::size_t bytes_per_thread = 8 * sizeof(R) + 2 * sizeof(int);

  __device__ Merge(int order, int half)
      : own_(static_cast<int>(threadIdx.x)),
        begin_(own_ & -(2 * half)),
        end_(own_ < order ? min(order, begin_ + 2 * half) : begin_),
        poles_(shared_array<Pole<R>>()),
        roots_(reinterpret_cast<Root<R>*>(poles_ + blockDim.x)),
        turns_(reinterpret_cast<Turn*>(roots_ + blockDim.x)),
        values_(reinterpret_cast<R*>(turns_ + blockDim.x)),
        z_(values_ + blockDim.x),
        sources_(reinterpret_cast<int*>(z_ + blockDim.x)),
        next_(sources_ + blockDim.x) {}

  /// Where this thread's value belongs when the merge's are sorted.
  [[nodiscard]] __device__ __forceinline__ int place_of(R value) const {
    values_[own_] = value;
    __syncthreads();
    int place = begin_;
#pragma unroll 4
    for (int i = begin_; i < end_; ++i) place += precedes(values_[i], i, value, own_) ? 1 : 0;
    __syncthreads();
    return exists() ? place : own_;
  }

  /// Takes this thread's elements of d and z, and returns its eigenvalue. Changes of up to `tolerance` to the
  /// matrix are allowed.
  __device__ __forceinline__ R solve(R d, R z, R tolerance, int* info) {
    const int place = place_of(d);
    values_[place] = d;
    z_[place] = z;
    sources_[place] = own_;
    poles_[own_] = {far_away, 0};
    turns_[own_] = {0, 0};
    __syncthreads();
    if (own_ == begin_) deflate(tolerance);
    __syncthreads();
    root_ = {far_away, 0};
    if (has_root()) {
      const SecularEquation<R> equation(poles_ + begin_, end_ - begin_);
      if (!equation.solve(poles_[own_], poles_[next_[own_]], root_)) *info = 1;
    }
    roots_[own_] = root_;
    const R value = has_root() ? root_.origin + root_.offset : values_[own_];
    __syncthreads();
    return value;
  }

  /// Writes this thread's eigenvector as a row of `vectors`, with zeros up to the ends of its warp's columns.
  __device__ __forceinline__ void write_vector(const View<R>& vectors, int row) const {
    z_[own_] = has_root() ? exact_z() : 0;
    __syncthreads();
    if (!exists()) return;
    const Root<R> root = has_root() ? root_ : Root<R>{-far_away, 0};
    const auto element = [&](int i) { return z_[i] * quick_reciprocal(root.distance_to(poles_[i].place)); };
    R squares = 0;
#pragma unroll 4
    for (int i = begin_; i < end_; ++i) squares += element(i) * element(i);
    const R scale = has_root() ? normaliser(squares) : 0;
    const int one = has_root() ? -1 : own_;

    R* const out = &vectors(row, 0);
    const auto write = [&](int col, R value) {
      out[static_cast<unsigned>(col * vectors.col_stride)] = value;
    };
    if (end_ - begin_ < warp_size) {
      const int first = own_ & -warp_size;
#pragma unroll 4
      for (int col = first; col < min(first + warp_size, vectors.cols); ++col) write(col, 0);
    }
    // The rotations of deflate() are undone from the last to the first. Each finishes the element that waits.
    R waiting = 0;
    int waiting_col = -1;
#pragma unroll 4
    for (int i = end_ - 1; i >= begin_; --i) {
      const R x = i == one ? 1 : element(i) * scale;
      const Turn turn = turns_[i];
      const int source = sources_[i];
      const bool alone = turn.cosine == 0;
      const int col = alone ? source : waiting_col;
      if (col >= 0) write(col, alone ? x : turn.cosine * waiting - turn.sine * x);
      waiting = alone ? waiting : turn.sine * waiting + turn.cosine * x;
      waiting_col = alone ? waiting_col : source;
    }
    if (waiting_col >= 0) write(waiting_col, waiting);
  }

 private:
  /// The rotation of a row with the next one whose z is not 0. A row whose own z is 0 has a cosine of 0.
  struct alignas(2 * sizeof(R)) Turn {
    R cosine;
    R sine;
  };

  /// A deflated row has its pole and its root here, where they change no sum and no product.
  static constexpr R far_away = static_cast<R>(0x1p80);

  [[nodiscard]] __device__ bool exists() const { return end_ > begin_; }
  [[nodiscard]] __device__ bool has_root() const { return poles_[own_].weight > 0; }

  /// Makes a pole of each row whose z is not 0. But if a rotation can move a row's z to the next such row, at
  /// the cost of a negligible element off the diagonal, the row keeps an eigenvalue of its own.
  __device__ __forceinline__ void deflate(R tolerance) const {
    int last = -1;
    R last_d = 0;
    R last_z = 0;
    const auto keep_last = [&](int next) {
      poles_[last] = {last_d, last_z * last_z};
      turns_[last] = {1, 0};
      next_[last] = next;
    };
    int kept = -1;
#pragma unroll 1
    for (int i = begin_; i < end_; ++i) {
      R d = values_[i];
      R z = z_[i];
      if (z == 0) continue;
      const R gap = d - last_d;
      const R squares = z * z + last_z * last_z;
      if (last >= 0 && fabs(gap * z * last_z) <= tolerance * squares) {
        const R inverse = normaliser(squares);
        const Turn turn{z * inverse, last_z * inverse};
        turns_[last] = turn;
        values_[last] = last_d + turn.sine * turn.sine * gap;
        d = last_d + turn.cosine * turn.cosine * gap;
        z_[i] = z = squares * inverse;
        if (kept >= 0) next_[kept] = i;
      } else if (last >= 0) {
        keep_last(i);
        kept = last;
      }
      last = i;
      last_d = d;
      last_z = z;
    }
    if (last >= 0) keep_last(last);
  }

  /// This thread's element of the z for which the roots are exact, by Loewner's formula.
  [[nodiscard]] __device__ __forceinline__ R exact_z() const {
    const R place = poles_[own_].place;
    R product = 1;
#pragma unroll 4
    for (int i = begin_; i < end_; ++i) {
      const R gap = i == own_ ? 1 : place - poles_[i].place;
      product *= roots_[i].distance_to(place) * quick_reciprocal(gap);
    }
    return copysign(sqrt(fabs(product)), z_[own_]);
  }

  int own_;
  int begin_;
  int end_;
  Root<R> root_{};
  // These arrays are in shared memory, in the order of the sorted d.
  Pole<R>* poles_;
  Root<R>* roots_;
  Turn* turns_;
  R* values_;
  R* z_;
  int* sources_;  ///< the column of the old vectors
  int* next_;     ///< of a pole, the next pole; of the last, itself
};

/// `next` = `old` `mixing`^T. All are block diagonal: `old` in blocks of `half` and the others of twice that,
/// but none in less than a warp's size. Later merges need only a block's first and last rows.
template <class R, class Sum>
__device__ __forceinline__ void multiply_blocks(const View<R>& old, const View<R>& mixing,
                                                const View<R>& next, int half, bool all_rows) {
  constexpr int cols = 16;
  using Product = WarpProduct<R, Sum, warp_size, cols, 16>;
  const int depth = max(half, warp_size);
  const int width = max(2 * half, warp_size);
  const int row = warp_index() * warp_size;
  const int first = row & -width;
  if (!all_rows && row != first && row + warp_size != first + width) return;
  const int begin = row & -depth;
#pragma unroll 1
  for (int col = first; col < min(first + width, old.cols); col += cols) {
    Product product;
    product.accumulate(Factor<R>{old.from(row, 0)}, Factor<R>{mixing.from(col, 0)}, begin,
                       min(begin + depth, old.cols));
    const View<R> out = next.from(row + Product::lane_row(), col + Product::lane_col());
#pragma unroll
    for (int i = 0; i < Product::per_lane; ++i) {
      R* const element = advance(out.data, Product::col(i), out.col_stride) + Product::row(i);
      if (Product::row(i) < out.rows && Product::col(i) < out.cols) *element = product[i];
    }
  }
}

template <class R, class Sum>
__global__ void __launch_bounds__(tuning::largest_syev)
    conquer_kernel(Tridiagonals<R> batch, Views<R> w, bool want_v, int* info) {
  const Index matrix = blockIdx.x;
  const int order = batch.order;
  const auto own = static_cast<int>(threadIdx.x);
  const R* const off_diagonal = batch.off_diagonal(matrix);
  const auto coupling = [&](int row) { return row > 0 && row < order ? off_diagonal[row] : 0; };
  R value = own < order ? batch.diagonal(matrix)[own] : 0;
  const R size = largest_in_block(fmax(fabs(value), fabs(coupling(own))), shared_array<R>());
  const Scaling<R> scaled(size);
  const R tolerance = 2 * unit_roundoff<R> * scaled(size);
  value = scaled(value - fabs(coupling(own)) - fabs(coupling(own + 1)));

  int current = (warp_size - __clz(order - 1)) % 2;  // each level swaps the squares 0 and 1
  if (const int first = own & -warp_size; own < order) {
    const View<R> identity = batch.square(matrix, current);
#pragma unroll 4
    for (int col = first; col < min(first + warp_size, order); ++col) identity(own, col) = col == own ? 1 : 0;
  }
#pragma unroll 1
  for (int half = 1; half < order; half *= 2) {
    __syncthreads();
    const View<R> old = batch.square(matrix, current);
    const int middle = (own & -(2 * half)) + half;
    const R e = scaled(coupling(middle));
    R z = 0;
    if (own < order && middle < order) z = own < middle ? old(middle - 1, own) : old(middle, own);
    // Tearing took |e| from two diagonal elements. With this factor, z z^T restores them and the coupling.
    z = fabs(e * z) <= tolerance ? 0 : z * copysign(sqrt(fabs(e)), own < middle ? 1 : e);

    Merge<R> merge(order, half);
    value = merge.solve(value, z, tolerance, info + matrix);
    int place = own;
    if (2 * half >= order) {
      place = merge.place_of(value);
      if (own < order) w[matrix](place, 0) = value * scaled.unit * off_diagonal[0];
      if (!want_v) return;
    }
    const View<R> mixing = batch.square(matrix, 2);
    merge.write_vector(mixing, place);
    __syncthreads();
    current = 1 - current;
    multiply_blocks<R, Sum>(old, mixing, batch.square(matrix, current), half, want_v);
  }
}

}  // namespace

template <class R>
void run_divide_and_conquer(const Tridiagonals<R>& batch, const Views<R>& w, bool want_v, int* info,
                            Stream stream) {
  const int threads = narrow(ceil_div(batch.order, warp_size)) * warp_size;
  with_sums<R>([&](auto sum) {
    launch(conquer_kernel<R, decltype(sum)>,
           {w.count, threads, static_cast<std::size_t>(threads) * Merge<R>::bytes_per_thread}, stream, batch,
           w, want_v, info);
  });
}

#define ASSAY_INSTANTIATE(R) \
  template void run_divide_and_conquer(const Tridiagonals<R>&, const Views<R>&, bool, int*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
