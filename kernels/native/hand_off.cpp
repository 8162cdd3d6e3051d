#include "kernels/native/hand_off.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace assay::native {
namespace {

/// A context that keeps the route to itself, and passes every other call on to the outer context.
class RouteRecorder final : public Context {
 public:
  explicit RouteRecorder(Context& outer) : outer_(&outer) {}

  [[nodiscard]] const std::string& route() const { return route_; }

  [[nodiscard]] Stream stream() const override { return outer_->stream(); }
  void set_route(std::string route) override { route_ = std::move(route); }
  void allow_other_triangle() override { outer_->allow_other_triangle(); }
  void compile(const std::function<void()>& work) override { outer_->compile(work); }
  std::uint16_t* multiprocessor_log(Index blocks, Index elements_per_block) override {
    return outer_->multiprocessor_log(blocks, elements_per_block);
  }

 private:
  void* allocate_workspace(std::size_t bytes) override {
    return outer_->workspace<std::byte>(static_cast<Index>(bytes));
  }
  const void* upload_constant(std::span<const std::byte> bytes) override {
    return outer_->constant(std::vector(bytes.begin(), bytes.end()));
  }

  Context* outer_;
  std::string route_;
};

}  // namespace

Launch hand_to_vendor(const std::any& args, Context& context) {
  const auto candidates = implementations_of(args.type());
  const auto vendor = std::ranges::find(candidates, "vendor", &Implementation::name);
  if (vendor == candidates.end()) throw std::logic_error("native needs vendor, which is not linked");
  RouteRecorder recorder(context);
  Launch launch = (*vendor)->prepare(args, recorder);
  context.set_route("handed to vendor: " + recorder.route());
  return launch;
}

cuda::Step prepare_step(const std::function<Launch(Context&)>& prepare, Context& context) {
  RouteRecorder recorder(context);
  Launch launch = prepare(recorder);
  return {recorder.route(), std::move(launch)};
}

}  // namespace assay::native
