// Cases by their full names, whether or not this program has the implementation.
#pragma once

#include <string>

#include "fixtures/cases/condition.hpp"
#include "fixtures/cases/named_case.hpp"

namespace assay::self {

inline Case host_case(const std::string& name) {
  const std::size_t start = name.find('/') + 1;
  const std::string of_host = name.substr(0, start) + "host" + name.substr(name.find('_', start));
  return named_case_of(routine_of_case(of_host), of_host, Memory::host).at(0);
}

inline Traits traits_named(const std::string& name) {
  Traits traits = traits_of(host_case(name));
  const std::size_t start = name.find('/') + 1;
  traits["name"] = name;
  traits["implementation"] = name.substr(start, name.find('_', start) - start);
  return traits;
}

}  // namespace assay::self
