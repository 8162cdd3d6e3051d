// Lists of hosts as Slurm and pdsh write them.
#pragma once

#include <set>
#include <string>

namespace assay::report {

/// The names in such as "login, rack[1-2]n[01-08,12]". Commas and blanks part them. Throws UsageError for a
/// bad range, and for over a million names.
std::set<std::string> expand_host_list(const std::string& list);

}  // namespace assay::report
