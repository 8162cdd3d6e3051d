// Makes Python's references operations like any other.
#include <numeric>
#include <span>
#include <stdexcept>

#include "common/text.hpp"
#include "fixtures/operation/operation.hpp"
#include "python/native/calls.hpp"

namespace assay::python {

struct Answer {
  Reply::Status status = Reply::Status::failed;
  std::string message = "Python did not finish the call";
  Arrays arrays{};
  Steps steps{};
};

namespace {

Arrays ask_python(Ask ask, Index operation, Index function, Evaluation& at) {
  std::vector<Field> fields;
  fields.reserve(at.sizes.size() + at.options.size() + at.inputs.size());
  for (const auto& [name, size] : at.sizes)
    fields.push_back({.name = name.c_str(), .kind = Field::Kind::integer, .integer = size});
  for (const auto& [name, word] : at.options)
    fields.push_back({.name = name.c_str(), .kind = Field::Kind::word, .text = word.c_str()});
  for (const auto& [name, array] : at.inputs)
    fields.push_back({.name = name.c_str(),
                      .kind = Field::Kind::view,
                      .integer = static_cast<Index>(array.kind),
                      .data = array.values.data(),
                      .dimensions = std::ssize(array.extents),
                      .shape = array.extents.data()});
  const std::string format(at.format);
  const Question question{operation,
                          function,
                          format.c_str(),
                          fields.data(),
                          std::ssize(fields),
                          at.disturbance.roundoff,
                          at.disturbance.quantum,
                          at.random.bits(),
                          at.shared_seed};
  Answer answer;
  ask(&question, &answer);
  if (answer.status == Reply::Status::unsupported) throw Unsupported(answer.message);
  if (answer.status == Reply::Status::failed) throw std::runtime_error(answer.message);
  at.steps = answer.steps;
  return std::move(answer.arrays);
}

Operation declared_operation(const OperationDeclaration& declaration, Index number, Ask ask) {
  const auto function = [=](Index which) { return std::bind_front(ask_python, ask, number, which); };
  Operation operation{.suite = declaration.suite,
                      .inputs = {},
                      .formats = split(declaration.formats, "\n"),
                      .sizes = split(declaration.sizes, "\n"),
                      .returns = split(declaration.returns, "\n"),
                      .flops = declaration.flops,
                      .reference = function(Question::reference)};
  if (declaration.has_gradient) operation.gradient = function(Question::gradient);
  std::ranges::replace(operation.returns, std::string("-"), std::string());
  for (const std::string& line : split(declaration.options, "\n")) {
    const std::vector<std::string> words = split(line, " ");
    operation.options.emplace_back(words.at(0), std::vector(words.begin() + 1, words.end()));
  }
  for (const InputDeclaration& one :
       std::span(declaration.inputs, static_cast<std::size_t>(declaration.input_count))) {
    Operation::Input input{.name = one.name,
                           .axes = split(one.axes, "\n"),
                           .format = one.format,
                           .has_gradient = one.has_gradient};
    if (one.has_range) input.range = {one.low, one.high, one.below};
    if (one.has_make)
      input.make = [make = function(std::ssize(operation.inputs))](Evaluation& at) {
        return std::move(make(at).at(0));
      };
    operation.inputs.push_back(std::move(input));
  }
  return operation;
}

}  // namespace
}  // namespace assay::python

const char* assay_define_operation(const assay::python::OperationDeclaration* declaration,
                                   assay::Index number, assay::python::Ask ask) {
  return assay::python::message_of(
      [&] { assay::add_operation(assay::python::declared_operation(*declaration, number, ask)); });
}

const char* assay_answer_with(assay::python::Answer* answer, const double* values,
                              const assay::Index* extents, assay::Index rank, std::uint8_t kind) {
  return assay::python::message_of([&] {
    const assay::Index count = std::reduce(extents, extents + rank, assay::Index{1}, std::multiplies());
    answer->arrays.push_back(
        {{extents, extents + rank}, {values, values + count}, static_cast<assay::Array::Kind>(kind)});
  });
}

void assay_end_answer(assay::python::Answer* answer, assay::python::Reply::Status status, const char* message,
                      assay::Index largest_step, assay::Index longest_sum, bool rounds) {
  assay::python::message_of([&] {
    answer->message = message;
    answer->steps = {largest_step, longest_sum, rounds};
    answer->status = status;
  });
}
