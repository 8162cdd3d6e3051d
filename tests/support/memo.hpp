#pragma once

#include <memory>
#include <optional>

namespace assay {

/// A reference that is computed once and serves every run of a problem. For the judge of a batch of 1 only:
/// it takes no lock.
template <class Value>
class Memo {
 public:
  template <class Compute>
  const Value& get(const Compute& compute) const {
    std::optional<Value>& value = *value_;
    if (!value) value = compute();
    return *value;
  }

 private:
  std::shared_ptr<std::optional<Value>> value_ = std::make_shared<std::optional<Value>>();
};

}  // namespace assay
