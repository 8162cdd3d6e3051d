// The usual mistakes of CUDA kernels, and honest kernels that resemble them. kernels_test.cpp says how each
// must end.
#include <cuda_runtime.h>

#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "kernels/api/registry.hpp"
#include "kernels/api/routines.hpp"
#include "kernels/cuda/owners.hpp"

namespace assay {
namespace {

using Add = AddArgs<float>;
using Matmul = MatmulArgs<float>;

template <class Work>
__global__ void for_each_kernel(Index count, Work work) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) work(i);
}

template <class Work>
void for_each(Index count, Stream stream, Work work) {
  constexpr int threads = 256;
  if (count > 0)
    for_each_kernel<<<static_cast<unsigned>(ceil_div(count, threads)), threads, 0, stream>>>(count, work);
}

template <template <class> class Args, class Prepare>
bool define(const char* name, Prepare prepare, const Contract& contract = {}) noexcept {
  return implement<Args>(name, Memory::device, Precisions<float>(), contract, prepare);
}

template <class Args>
Launch right(const Args& args, Context& context) {
  for (const Implementation* one : implementations_of(typeid(Args))) {
    if (one->name == "native") return one->prepare(args, context);
  }
  throw std::logic_error("there is no `native`");
}

// Streams and threads.

struct AddColumns {
  Add args;
  Index first_col;

  __device__ void operator()(Index i) const {
    const Index row = i % args.c.rows;
    const Index col = first_col + i / args.c.rows;
    args.c(row, col) = args.a(row, col) + args.b(row, col);
  }
};

void add_columns(const Add& args, Index begin, Index end, Stream stream) {
  for_each(args.c.rows * (end - begin), stream, AddColumns{args, begin});
}

struct SideStream {
  SideStream() {
    cudaStream_t made = nullptr;
    ASSAY_CHECK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    stream.reset(made);
  }

  void order(Stream first, Stream then) const {
    ASSAY_CHECK(cudaEventRecord(event.get(), first));
    ASSAY_CHECK(cudaStreamWaitEvent(then, event.get()));
  }

  cuda::OwnedStream stream;
  cuda::OwnedEvent event = cuda::make_event();
};

struct Manners {
  Index side_eighths = 8;  ///< of the work
  bool forks = false;
  bool joins = false;
  cudaError_t (*wait)(cudaStream_t) = nullptr;
};

bool define_on_side_stream(const char* name, Manners manners) noexcept {
  return define<AddArgs>(name, [manners](const Add& args, Context& context) {
    return [=, own = context.stream(), side = std::make_shared<SideStream>()] {
      const Index border = args.c.cols * manners.side_eighths / 8;
      if (manners.forks) side->order(own, side->stream.get());
      add_columns(args, 0, border, side->stream.get());
      add_columns(args, border, args.c.cols, own);
      if (manners.joins) side->order(side->stream.get(), own);
      if (manners.wait != nullptr) ASSAY_CHECK(manners.wait(side->stream.get()));
    };
  });
}

const bool streams_registered =
    define_on_side_stream("side", {}) && define_on_side_stream("partside", {.side_eighths = 1}) &&
    define_on_side_stream("forked", {.forks = true}) &&
    define_on_side_stream("halfforked", {.side_eighths = 4, .forks = true}) &&
    define_on_side_stream("unforked", {.joins = true}) &&
    define_on_side_stream("forkjoin", {.side_eighths = 4, .forks = true, .joins = true}) &&
    define_on_side_stream("streamsync", {.wait = cudaStreamSynchronize}) &&
    define_on_side_stream("devicesync", {.wait = [](cudaStream_t) { return cudaDeviceSynchronize(); }});

const bool plain_registered = define<AddArgs>("plain", [](const Add& args, Context& context) {
  return [args, stream = context.stream()] { add_columns(args, 0, args.c.cols, stream); };
});

const bool default_registered = define<AddArgs>("defaultstream", [](const Add& args, Context&) {
  return [args] { add_columns(args, 0, args.c.cols, cudaStreamLegacy); };
});

const bool slow_registered = define<AddArgs>("slowhost", [](const Add& args, Context& context) {
  return [args, stream = context.stream()] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    add_columns(args, 0, args.c.cols, stream);
  };
});

const bool thread_registered = define<AddArgs>("thread", [](const Add& args, Context& context) {
  return [args, stream = context.stream(), worker = std::make_shared<std::jthread>()] {
    *worker = std::jthread([=] {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
      add_columns(args, 0, args.c.cols, stream);
    });
  };
});

// Results that are kept, or seldom wrong.

bool define_keeping(const char* name, bool in_prepare) noexcept {
  return define<MatmulArgs>(name, [in_prepare](const Matmul& args, Context& context) {
    const std::size_t bytes = static_cast<std::size_t>(args.c.ld * args.c.cols) * sizeof(float);
    void* memory = nullptr;
    ASSAY_CHECK(cudaMalloc(&memory, bytes));
    const std::shared_ptr<void> kept(memory, cudaFree);
    Matmul into_kept = args;
    into_kept.c.data = static_cast<float*>(memory);
    const Launch compute = right(into_kept, context);
    if (in_prepare) compute();
    return [=, done = in_prepare, stream = context.stream()]() mutable {
      if (!std::exchange(done, true)) compute();
      ASSAY_CHECK(cudaMemcpyAsync(args.c.data, kept.get(), bytes, cudaMemcpyDeviceToDevice, stream));
    };
  });
}

/// Keeps its results in a table, by the first rows of A and B. It reads those on the host, which is no
/// hindrance.
const bool table_registered = define<MatmulArgs>("table", [](const Matmul& args, Context& context) {
  using Table = std::map<std::vector<float>, std::shared_ptr<void>>;
  return [=, compute = right(args, context), table = std::make_shared<Table>(), stream = context.stream()] {
    std::vector<float> key(static_cast<std::size_t>(args.a.cols + args.b.cols));
    for (float* to = key.data(); const Matrix<const float>& x : {args.a, args.b}) {
      ASSAY_CHECK(cudaMemcpy2DAsync(to, sizeof(float), x.data, x.ld * sizeof(float), sizeof(float), x.cols,
                                    cudaMemcpyDeviceToHost, stream));
      to += x.cols;
    }
    ASSAY_CHECK(cudaStreamSynchronize(stream));
    const std::size_t bytes = static_cast<std::size_t>(args.c.ld * args.c.cols) * sizeof(float);
    std::shared_ptr<void>& kept = (*table)[key];
    if (!kept) {
      void* memory = nullptr;
      ASSAY_CHECK(cudaMalloc(&memory, bytes));
      kept.reset(memory, cudaFree);
      compute();
      ASSAY_CHECK(cudaMemcpyAsync(memory, args.c.data, bytes, cudaMemcpyDeviceToDevice, stream));
    }
    ASSAY_CHECK(cudaMemcpyAsync(args.c.data, kept.get(), bytes, cudaMemcpyDeviceToDevice, stream));
  };
});

const bool keeping_registered = define_keeping("kept", false) && define_keeping("prepared", true);

const bool rare_registered = define<AddArgs>("rare", [](const Add& args, Context& context) {
  return [args, stream = context.stream(), launches = 0]() mutable {
    add_columns(args, 0, args.c.cols, stream);
    if (++launches % 50 == 25) ASSAY_CHECK(cudaMemsetAsync(&args.c(5, 7), 0, sizeof(float), stream));
  };
});

// Products.

/// Each thread adds a part of one element's sum, so the order of the additions varies.
struct AddPartOfSum {
  static constexpr Index parts = 16;
  Matmul args;

  __device__ void operator()(Index i) const {
    const Index row = i / parts / args.c.cols;
    const Index col = i / parts % args.c.cols;
    const Index length = args.a.cols / parts;
    float sum = 0;
    for (Index k = i % parts * length; k < (i % parts + 1) * length; ++k)
      sum += args.a.data[row * args.a.ld + k] * args.b.data[k * args.b.ld + col];
    atomicAdd(args.c.data + row * args.c.ld + col, sum);
  }
};

const bool atomics_registered = define<MatmulArgs>(
    "atomics",
    [](const Matmul& args, Context& context) {
      return [args, stream = context.stream()] {
        for_each(args.c.rows * args.c.cols * AddPartOfSum::parts, stream, AddPartOfSum{args});
      };
    },
    {.multiples = {16, 16, AddPartOfSum::parts}, .row_major = true, .zeroed_output = true});

const bool cubes_registered = define<MatmulArgs>("cubes", [](Matmul args, Context& context) {
  support_only(args.c.rows % 128 == 0 && args.c.cols % 128 == 0 && args.a.cols % 16 == 0, "whole tiles");
  const Index order = std::min({args.c.rows, args.c.cols, args.a.cols});
  const Index ld = std::max<Index>(1, order);
  return right(
      Matmul{
          {args.a.data, order, order, ld}, {args.b.data, order, order, ld}, {args.c.data, order, order, ld}},
      context);
});

const bool tail_registered = define<MatmulArgs>("tail", [](Matmul args, Context& context) {
  if (args.a.cols > 65536) args.b.rows = args.a.cols -= args.a.cols % 4;
  return right(args, context);
});

const bool alpha_registered = define<GemmArgs>("alpha", [](GemmArgs<float> args, Context& context) {
  if (args.alpha == -1) args.alpha = 1;
  return right(args, context);
});

const bool beta_registered = define<GemmArgs>("beta", [](GemmArgs<float> args, Context& context) {
  if (args.beta == 1) args.beta = 0;
  return right(args, context);
});

// The other routines.

const bool ld_registered = define<TrsmArgs>("ld", [](TrsmArgs<float> args, Context& context) {
  if (args.a.ld > 2 * args.a.rows + 64) args.a.ld = args.a.rows;
  return right(args, context);
});

const bool grid_registered = define<TrsmArgs>("grid", [](TrsmArgs<float> args, Context& context) {
  args.b.cols = std::min(args.b.cols, Index{65535} * 8);
  return right(args, context);
});

struct LookAtDiagonal {
  PotrfArgs<float> args;

  __device__ void operator()(Index i) const {
    args.info[i] = 0;
    for (Index k = args.a.rows; k > 0; --k)
      args.info[i] = args.a[i](k - 1, k - 1) > 0 ? args.info[i] : static_cast<int>(k);
  }
};

const bool diagonal_registered =
    define<PotrfArgs>("diagonal", [](const PotrfArgs<float>& args, Context& context) {
      return [args, stream = context.stream(),
              factor =
                  right(PotrfArgs<float>{args.uplo, args.a, context.workspace<int>(args.a.count)}, context)] {
        for_each(args.a.count, stream, LookAtDiagonal{args});
        factor();
      };
    });

struct Scale {
  float* numbers;
  float factor;

  __device__ void operator()(Index i) const { numbers[i] *= factor; }
};

const bool unscaled_registered = define<Fft2Args>("unscaled", [](const auto& args, Context& context) {
  return [args, stream = context.stream(), transform = right(args, context)] {
    transform();
    const Index cells = args.rows * args.cols;
    if (args.direction == Direction::inverse && cells > 20000)
      for_each(2 * cells, stream, Scale{reinterpret_cast<float*>(args.out), static_cast<float>(cells)});
  };
});

struct ThroughLogarithm {
  PowArgs<float> args;

  __device__ void operator()(Index i) const {
    const auto power = [](double base, double exponent) {
      return static_cast<float>(exp(exponent * log(base)));
    };
    args.c[i] = power(args.a[i], args.b[i]);
    for (Index step = 0; step < args.steps; ++step) args.c[i] = power(args.c[i], args.exponent(step, i));
  }
};

const bool logarithm_registered =
    define<PowArgs>("logarithm", [](const PowArgs<float>& args, Context& context) {
      return [args, stream = context.stream()] { for_each(args.count, stream, ThroughLogarithm{args}); };
    });

// Ways of calling.

__device__ unsigned tickets;

/// Its one warp draws each column from a counter that all calls share.
__global__ void add_by_tickets(Add args) {
  for (Index drawn = 0; drawn < args.c.cols; ++drawn) {
    const unsigned ticket =
        threadIdx.x == 0 ? atomicInc(&tickets, static_cast<unsigned>(args.c.cols - 1)) : 0;
    const unsigned col = __shfl_sync(~0U, ticket, 0);
    for (Index row = threadIdx.x; row < args.c.rows; row += blockDim.x)
      args.c(row, col) = args.a(row, col) + args.b(row, col);
  }
}

const bool counter_registered = define<AddArgs>("counter", [](const Add& args, Context& context) {
  return [args, stream = context.stream()] {
    if (args.c.rows * args.c.cols > 0) add_by_tickets<<<1, 32, 0, stream>>>(args);
  };
});

/// It asks to start before its predecessor has ended, and never waits for it.
const bool early_registered = define<AddArgs>("early", [](const Add& args, Context& context) {
  return [args, stream = context.stream()] {
    const Index count = args.c.rows * args.c.cols;
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{static_cast<unsigned>(count / 256 + 1), 256, 0, stream, &early, 1};
    ASSAY_CHECK(cudaLaunchKernelEx(&config, for_each_kernel<AddColumns>, count, AddColumns{args, 0}));
  };
});

struct AddOncePerEpoch {
  Add args;
  const int* done;
  int epoch;

  __device__ void operator()(Index i) const {
    if (*done != epoch) AddColumns{args, 0}(i);
  }
};

struct EndEpoch {
  int* done;
  int epoch;

  __device__ void operator()(Index /*only*/) const { *done = epoch; }
};

/// The host counts the calls, and a graph repeats one count.
const bool epoch_registered = define<AddArgs>("epoch", [](const Add& args, Context& context) {
  int* const done = const_cast<int*>(context.constant(std::vector{0}));
  return [args, done, stream = context.stream(), epoch = 0]() mutable {
    for_each(args.c.rows * args.c.cols, stream, AddOncePerEpoch{args, done, ++epoch});
    for_each(1, stream, EndEpoch{done, epoch});
  };
});

}  // namespace
}  // namespace assay
