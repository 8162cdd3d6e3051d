// Householder QR: plain, with a size per matrix, and with column pivoting, which sums the column norms afresh
// at each step. A block holds a matrix in shared memory. That suits a batch of short or narrow ones;
// blocked_qr.cu has the rest.
#include <algorithm>
#include <bit>

#include "kernels/api/validate.hpp"
#include "kernels/native/device/householder.cuh"
#include "kernels/native/launch.cuh"
#include "kernels/native/native.hpp"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

template <class R>
struct PanelJob : QrJob<R> {
  TeamShape team{};
  int width = 0;  ///< of a panel
  int pitch = 0;
  int elements_per_team = 0;
};

/// A team holds as many columns in shared memory as fit, which up to about 160 is the matrix. It applies the
/// earlier panels' reflectors to them, from L2, factors them, and writes them back. Small matrices share a
/// block, in step.
template <class R>
__global__ void __launch_bounds__(tuning::most_team_threads) qr_kernel(PanelJob<R> job) {
  const Team team(job.team);
  const int team_in_block = static_cast<int>(threadIdx.x) / team.threads;
  const Index wanted = Index{blockIdx.x} * (blockDim.x / team.threads) + team_in_block;
  const bool exists = wanted < job.a.count;  // a spare team repeats the last matrix, and writes nothing
  const Index matrix = exists ? wanted : job.a.count - 1;
  const Matrix<R> a = job.a[matrix];
  const int rows = job.rows_of(matrix);
  const int cols = job.cols_of(matrix);
  const int steps = min(rows, cols);

  R* const memory = shared_array<R>() + team_in_block * job.elements_per_team;
  R* const tau = memory + job.width * job.pitch;
  auto* const columns = reinterpret_cast<Column<R>*>(tau + min(a.rows, a.cols));
  for (int first = 0; first < cols; first += job.width) {
    const int width = min(job.width, cols - first);
    const Matrix<R> panel{memory, rows, width, job.pitch};
    team.for_each(rows, width,
                  [&](int row, int col) { start_copy(&panel(row, col), &a(row, first + col), true); });
    finish_copies();
    __syncthreads();
    equilibrate(team, panel, columns, width);

    // A lane meets only its own elements here, so there is no barrier.
    for (int base = 0; base < width && first > 0; base += team.groups) {
      const int col = base + team.group;
      for (int k = 0; k < min(first, steps); ++k) {
        reflect(team, &a(0, k), &panel(0, col), k, col < width ? rows : 0,
                [&](R) { return Reflector<R>{0, tau[k], 1}; });
      }
    }
    __syncthreads();
    for (int col = 0; col < min(width, steps - first); ++col)
      eliminate(team, panel, columns, col, first + col, [](int, R) {});

    team.for_each(exists ? rows : 0, width, [&](int row, int col) {
      a(row, first + col) = finished(panel(row, col), columns[col], row, first + col);
    });
    for (int k = first + team.thread; k < min(first + width, steps); k += team.threads) {
      tau[k] = columns[k - first].reflector.tau;
      if (exists && !job.tau.empty()) job.tau[matrix](k, 0) = tau[k];
    }
    __syncthreads();
  }
}

/// The column from k on with the largest norm, the first among equals. Every warp finds it for itself.
template <class R>
__device__ int find_pivot(const R* norms, int k, int cols) {
  int best = min(k + lane_index(), cols - 1);
  for (int col = best + warp_size; col < cols; col += warp_size) best = norms[col] > norms[best] ? col : best;
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    const int other = __shfl_xor_sync(all_lanes, best, distance);
    if (norms[other] > norms[best] || (!(norms[other] < norms[best]) && other < best)) best = other;
  }
  return from_lane(best, 0);  // with a NaN the lanes need not agree
}

template <class T>
__device__ void exchange(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

/// A block per matrix, which lies in shared memory if it fits and else is worked on in place. The norms are
/// summed afresh in the pass that updates a column, so no cancellation can spoil them.
template <class R, bool InShared>
__global__ void __launch_bounds__(tuning::most_team_threads)
    pivoted_kernel(Geqp2Args<R> args, TeamShape shape, int pitch) {
  const Team team(shape);
  const Matrix<R> a = args.a[blockIdx.x];
  const auto rows = static_cast<int>(a.rows);
  const auto cols = static_cast<int>(a.cols);
  int* const pivots = args.pivots[blockIdx.x].data;
  auto* const columns = shared_array<Column<R>>();
  R* const norms = reinterpret_cast<R*>(columns + cols);
  const Matrix<R> work = InShared ? Matrix<R>{norms + cols, rows, cols, pitch} : a;
  const auto note_norm = [&](int col, R squares) {
    team.sum(squares);
    // A column with a NaN goes first, or the tolerance could hide it.
    if (col < cols && team.lane == 0)
      norms[col] = isnan(squares) ? INFINITY : sqrt(squares) * columns[col].unit;
  };

  if (InShared)
    team.for_each(rows, cols, [&](int row, int col) { start_copy(&work(row, col), &a(row, col), true); });
  for (int col = team.thread; col < cols; col += team.threads) pivots[col] = col;
  finish_copies();
  __syncthreads();
  equilibrate(team, work, columns, cols);
  for (int col = team.group; col - team.group < cols; col += team.groups) {
    R squares = 0;
    for (int row = team.lane; row < rows && col < cols; row += team.lanes)
      squares += work(row, col) * work(row, col);
    note_norm(col, squares);
  }
  __syncthreads();

  int rank = 0;
  for (; rank < min(rows, cols); ++rank) {
    const int pivot = find_pivot(norms, rank, cols);
    if (norms[pivot] * sqrt(static_cast<R>(cols - rank)) <= args.tolerance) break;
    for (int row = team.thread; row < rows; row += team.threads) exchange(work(row, rank), work(row, pivot));
    if (team.thread == 0) {
      exchange(pivots[rank], pivots[pivot]);
      exchange(columns[rank].unit, columns[pivot].unit);
    }
    __syncthreads();
    eliminate(team, work, columns, rank, rank, note_norm);
  }

  team.for_each(rows, cols, [&](int row, int col) {
    a(row, col) = finished(work(row, col), columns[col], row, col < rank ? col : rows);
  });
  for (int k = team.thread; k < min(rows, cols); k += team.threads)
    args.tau[blockIdx.x](k, 0) = k < rank ? columns[k].reflector.tau : 0;
  if (team.thread == 0) args.ranks[blockIdx.x] = rank;
}

template <class R>
bool suits_thin_qr(const Batch<R>& a) {
  if (a.cols > tuning::most_thin_qr_cols) return false;
  if (qr_fills_card(a) && a.rows >= tuning::least_tall_thin_qr)
    return a.cols <= tuning::most_tall_thin_qr_cols<R>;
  const bool crowded = 2 * a.count >= warps_to_fill_card();
  return a.cols <= tuning::most_cols_of_short_thin_qr ||
         a.rows > tuning::small_order_real / (crowded ? 2 : 1);
}

/// The small kernel works on a square. On a full card it loses if most of that is padding.
template <class R>
bool suits_small_qr(const Batch<R>& a) {
  const bool flat = a.rows <= tuning::fewest_lanes && a.cols > tuning::small_order_real / 2;
  return std::max(a.rows, a.cols) <= tuning::small_order_real && !(flat && qr_fills_card(a));
}

/// The square kernel loses if most of its square is padding. In double it has the registers for one large
/// square per multiprocessor, so there it loses sooner.
template <class R>
bool suits_square_qr(const Batch<R>& a) {
  const Index longer = std::max(a.rows, a.cols);
  const Index side = std::min(a.rows, a.cols);
  const bool is_lone =
      !is_single<R> && longer > tuning::largest_shared_square_qr && a.count > multiprocessor_count();
  return longer > tuning::small_order_real && longer <= tuning::largest_square_qr &&
         (is_lone && a.rows > a.cols ? 4 * side > 3 * longer : 2 * side >= longer);
}

template <class R>
bool suits_blocked_qr(const Batch<R>& a) {
  const Index side = std::min(a.rows, a.cols);
  if (a.rows > tuning::most_rows_in_wide_panels) return a.cols >= tuning::least_cols_in_narrow_panels;
  const bool one_panel = a.rows > QrPanel::widest && a.cols <= QrPanel::widest;
  const bool wide = a.rows > tuning::fewest_lanes && a.cols >= tuning::least_idle_wide_qr_cols;
  if (a.count <= 2 * multiprocessor_count() && (side >= tuning::least_idle_blocked_qr || one_panel || wide))
    return true;
  return side >= tuning::least_blocked_qr_side &&
         (a.rows >= tuning::least_blocked_qr_rows || a.cols >= tuning::least_wide_qr_cols);
}

template <class R>
void run_qr(PanelJob<R> job, Stream stream) {
  if (job.a.empty()) return;
  require_at_most(job.a, tuning::largest_qr);
  job.a.ld = narrow(job.a.ld);          // the kernels in registers take it as an int
  if (job.a.rows == 1) job.a.cols = 1;  // one row is its own R, and has one tau
  if (suits_thin_qr(job.a)) return run_thin_qr<R>(job, stream);
  if (suits_small_qr(job.a)) return run_small_qr<R>(job, stream);
  if (suits_square_qr(job.a)) return run_square_qr<R>(job, stream);
  if (suits_blocked_qr(job.a)) return run_blocked_qr<R>(job, stream);
  const auto rows = static_cast<int>(job.a.rows);
  const auto cols = static_cast<int>(job.a.cols);
  constexpr int per_column = sizeof(Column<R>) / sizeof(R);
  const int room = static_cast<int>(most_shared_bytes() / sizeof(R)) - std::min(rows, cols) - warp_size;
  const auto panel_width = [&](int pitch) {
    return static_cast<int>(ceil_div(cols, ceil_div(cols, room / (pitch + per_column))));
  };
  job.team =
      team_for(rows, panel_width(rows + warp_size), job.a.count,
               cols <= warp_size ? tuning::rows_per_lane_in_few_cols : tuning::rows_per_lane_when_full);
  job.pitch = shared_pitch(rows, job.team.lanes);
  job.width = panel_width(job.pitch);

  // Teams can keep in step only if their sizes agree. They start in different banks.
  const bool shares_block = job.rows == nullptr && job.width == cols && job.team.threads < warp_size;
  if (!shares_block) job.team.threads = std::max(job.team.threads, warp_size);
  const int elements = job.width * (job.pitch + per_column) + std::min(rows, cols);
  job.elements_per_team = shares_block ? shared_pitch(elements, job.team.threads) : elements;
  int teams = shares_block ? warp_size / job.team.threads : 1;
  if (teams * job.elements_per_team > room) {
    teams = 1;
    job.team.threads = warp_size;
  }
  launch(qr_kernel<R>,
         {ceil_div(job.a.count, teams), teams * job.team.threads,
          static_cast<std::size_t>(teams) * job.elements_per_team * sizeof(R)},
         stream, job);
}

}  // namespace

template <class T>
void geqrf(const GeqrfArgs<T>& args, Stream stream) {
  validate(args);
  run_qr<T>({{args.a, args.tau}}, stream);
}

template <class T>
void tsqrt(const TsqrtArgs<T>& args, Stream stream) {
  validate(args);
  run_qr<T>({{args.a, {}, args.rows, args.cols}}, stream);
}

template <class T>
void geqp2(const Geqp2Args<T>& args, Stream stream) {
  validate(args);
  require_at_most(args.a, tuning::largest_pivoted_qr);
  const auto rows = static_cast<int>(args.a.rows);
  const auto cols = static_cast<std::size_t>(args.a.cols);
  TeamShape team = team_for(rows, static_cast<int>(cols), args.a.count);
  team.threads = std::max(team.threads, warp_size);
  const int pitch = shared_pitch(rows, team.lanes);
  const std::size_t bytes = cols * (sizeof(Column<T>) + sizeof(T));
  const std::size_t with_matrix = bytes + cols * static_cast<std::size_t>(pitch) * sizeof(T);
  if (with_matrix <= most_shared_bytes()) {
    launch(pivoted_kernel<T, true>, {args.a.count, team.threads, with_matrix}, stream, args, team, pitch);
  } else {
    team = {tuning::most_team_threads, warp_size};  // a warp per column reads whole lines of global memory
    launch(pivoted_kernel<T, false>, {args.a.count, team.threads, bytes}, stream, args, team, pitch);
  }
}

#define ASSAY_INSTANTIATE(T)                        \
  template void geqrf(const GeqrfArgs<T>&, Stream); \
  template void tsqrt(const TsqrtArgs<T>&, Stream); \
  template void geqp2(const Geqp2Args<T>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
