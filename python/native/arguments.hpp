// A routine's argument struct, as a list of named fields that Python can read.
#pragma once

#include <any>
#include <vector>

#include "python/native/interface.hpp"

namespace assay::python {

/// Throws Unsupported for a pointer-array batch, which no strided view can describe.
std::vector<Field> fields_of(const std::any& arguments, bool row_major);

}  // namespace assay::python
