// An operation that assay does not have: the running sums along the last of three axes, in either direction.
#include "fixtures/suite/suite.hpp"
#include "reference/elements.hpp"

using namespace assay;

const Domain domain{.axes = {{"heads"}, {"rows"}, {"cols"}}, .options = {{"from", {{"left"}, {"right"}}}}};

const bool defined = define_routine("Cumsum", domain, real_precisions, []<class T>(Problem& problem) {
  const auto extent = problem.over("heads", "rows", "cols");
  // Sums of small whole numbers are exact in any order, so no error is allowed.
  const auto x = problem.input("x", extent, whole_entries<T>(problem.random("x"), 8));
  const auto y = problem.output<T>("y", extent);
  problem.judge_whole = [=, left = problem.option("from") == "left"](const Result& result,
                                                                     Judgement& judgement) {
    const auto in = result.before(x);
    reference::check_elements("y", result.after(y), judgement, [&](Index head, Index row, Index col) {
      double sum = 0;
      for (Index i = left ? 0 : col; i < (left ? col + 1 : in.extents[2]); ++i) sum += in(head, row, i);
      return reference::Expected{.value = sum, .allowance = 0};
    });
  };
  problem.add_sign_symmetry(x, y);
});

const bool implemented =
    implement("cumsum", "loops", Memory::host, real_precisions, []<class T>(const Arguments& args, Context&) {
      return [x = args.tensor<const T, 3>("x"), y = args.tensor<T, 3>("y"),
              left = args.option("from") == "left"] {
        const Index rows = x.extents[1];
        const Index cols = x.extents[2];
        for (Index line = 0; line < x.extents[0] * rows; ++line) {
          T sum = 0;
          for (Index i = 0; i < cols; ++i) {
            const Index col = left ? i : cols - 1 - i;
            y(line / rows, line % rows, col) = sum += x(line / rows, line % rows, col);
          }
        }
      };
    });
