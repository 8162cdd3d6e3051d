#pragma once

namespace assay {

/// Of the result files. New properties do not change it; a changed meaning or structure does, with a
/// migration.
inline constexpr int format_version = 1;

}  // namespace assay
