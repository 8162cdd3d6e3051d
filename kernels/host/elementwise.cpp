// `host` add and pow: plain loops on all cores.
#include <cmath>

#include "common/parallel.hpp"
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay::host {
namespace {

template <class T>
void add(const AddArgs<T>& args) {
  parallel_columns(args.c.rows, args.c.cols, [&](Index col, Index begin, Index end) {
    for (Index row = begin; row < end; ++row) args.c(row, col) = args.a(row, col) + args.b(row, col);
  });
}

/// Steps a cache-sized piece at a time: the calls of one step are independent, and overlap in the core.
template <class T>
void pow_loop(const PowArgs<T>& args) {
  constexpr Index piece = 256;
  parallel_pieces(args.count, piece, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) args.c[i] = std::pow(args.a[i], args.b[i]);
    for (Index step = 0; step < args.steps; ++step) {
      for (Index i = begin; i < end; ++i) args.c[i] = std::pow(args.c[i], args.exponent(step, i));
    }
  });
}

const bool add_registered = implement<AddArgs>(
    "host", Memory::host, real_precisions, [](const auto& args, Context&) { return [args] { add(args); }; });

const bool pow_registered =
    implement<PowArgs>("host", Memory::host, real_precisions,
                       [](const auto& args, Context&) { return [args] { pow_loop(args); }; });

}  // namespace
}  // namespace assay::host
