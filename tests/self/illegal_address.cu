// An add that is right at every size but 2 x 2, where it reads an illegal address and so spoils the context.
#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"

namespace assay {
namespace {

template <class T>
__global__ void add_kernel(AddArgs<T> args) {
  const Index row = threadIdx.x;
  const Index col = blockIdx.x;
  args.c(row, col) = args.a(row, col) + args.b(row, col);
}

const bool registered =
    implement<AddArgs>("illegal", Memory::device, real_precisions, [](auto args, Context& context) {
      if (args.c.rows == 2) args.a.data = nullptr;
      return [args, stream = context.stream()] {
        add_kernel<<<static_cast<unsigned>(args.c.cols), static_cast<unsigned>(args.c.rows), 0, stream>>>(
            args);
      };
    });

}  // namespace
}  // namespace assay
