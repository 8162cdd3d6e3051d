// `host` gemmex: each format is widened to single precision, which holds it and its products exactly.
#include "kernels/api/gemmex.hpp"

#include "kernels/host/blas.hpp"

namespace assay::host {
namespace {

std::vector<float> widened(const CodedMatrix<const std::byte>& x) {
  std::vector<float> values(static_cast<std::size_t>(x.rows * x.cols));
  parallel_columns(x.rows, x.cols, [&](Index col, Index begin, Index end) {
    for (Index row = begin; row < end; ++row)
      values[row + col * x.rows] = static_cast<float>(x.get(row, col));
  });
  return values;
}

/// The part of op(X) from (row, col) on.
Matrix<const float> part_of(const std::vector<float>& x, Index ld, Op op, Index row, Index col, Index rows,
                            Index cols) {
  if (op == Op::none) return {x.data() + row + col * ld, rows, cols, ld};
  return {x.data() + col + row * ld, cols, rows, ld};
}

void gemmex(const CodedGemmex& args, Index matrix) {
  constexpr Index narrowest_panel = 64;
  constexpr Index exact_terms = 1024;  // single precision holds any sum of so many products of bytes
  const CodedMatrix<std::byte> d = args.d[matrix];
  const Index k = cols_of(args.op_a, args.a.first);
  const Index step = args.a.first.format.is_floating() ? k : exact_terms;
  const double alpha = args.alpha * static_cast<double>(args.scale_a) * static_cast<double>(args.scale_b);
  const std::vector<float> a = widened(args.a[matrix]);
  const std::vector<float> b = widened(args.b[matrix]);
  if (d.rows == 0) return;

  parallel_pieces(d.cols, std::max(narrowest_panel, ceil_div(d.cols, thread_count())),
                  [&](Index begin, Index end) {
                    std::vector<double> sums(static_cast<std::size_t>(d.rows * (end - begin)));
                    std::vector<float> part(sums.size());
                    for (Index first = 0; first < k; first += step) {
                      const Index terms = std::min(step, k - first);
                      gemm<float>(args.op_a, args.op_b, 1,
                                  part_of(a, args.a.first.rows, args.op_a, 0, first, d.rows, terms),
                                  part_of(b, args.b.first.rows, args.op_b, first, begin, terms, end - begin),
                                  0, {part.data(), d.rows, end - begin, d.rows});
                      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<double>(part[i]);
                    }
                    const CodedMatrix<const std::byte> c = args.beta != 0 ? args.c[matrix] : args.c.first;
                    for (Index col = begin; col < end; ++col) {
                      for (Index row = 0; row < d.rows; ++row)
                        d.set(row, col,
                              alpha * sums[row + (col - begin) * d.rows] +
                                  (args.beta != 0 ? args.beta * c.get(row, col) : 0));
                    }
                  });
}

Launch prepare_gemmex(const CodedGemmex& args) {
  return [args] { parallel_for(args.count, [&](Index i) { gemmex(args, i); }); };
}

const bool gemmex_registered =
    implement<GemmexArgs>("host", Memory::host, mixed_precisions,
                          [](const auto& args, Context&) { return prepare_gemmex(coded(args)); });

}  // namespace
}  // namespace assay::host
