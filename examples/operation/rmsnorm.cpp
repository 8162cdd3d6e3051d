// An operation that is defined by its reference, and a kernel for it.
#include "fixtures/operation/eigen.hpp"

using namespace assay;

const bool defined = define_operation({
    .suite = "Rmsnorm",
    .inputs = {{"x", {"rows", "cols"}}, {"w", {"cols"}}},
    .formats = {"f32", "bf16"},
    .sizes = {"rows=64,cols=4096"},
    .reference = [](Evaluation& at) -> Arrays {
      const RowArray x = rows_of(at.input("x"));
      const Eigen::ArrayXd scale = (x.square().rowwise().mean() + 1e-6).rsqrt();
      return {array_of((x.colwise() * scale).rowwise() * rows_of(at.input("w")).row(0))};
    },
});

const bool implemented =
    implement("rmsnorm", "loops", Memory::host, Precisions<float, Bf16>(),
              []<class T>(const Arguments& args, Context&) {
                return [x = args.tensor<const T, 2>("x"), w = args.tensor<const T, 1>("w"),
                        out = args.tensor<T, 2>("out")] {
                  const Index cols = x.extents[1];
                  for (Index row = 0; row < x.extents[0]; ++row) {
                    double sum = 0;
                    for (Index col = 0; col < cols; ++col)
                      sum += value_of(x(row, col)) * value_of(x(row, col));
                    const double scale = 1 / std::sqrt(sum / static_cast<double>(cols) + 1e-6);
                    for (Index col = 0; col < cols; ++col)
                      out(row, col) = nearest<T>(value_of(x(row, col)) * scale * value_of(w(col)));
                  }
                };
              });
