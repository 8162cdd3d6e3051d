// Running a program and reading what it prints.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::launcher {

struct Ending {
  std::optional<int> status;  ///< none if a signal ended it
  std::string description;    ///< such as "exited with status 1"
  int signal = 0;             ///< the one that ended it, if one did
};

/// Runs the command to its end. `on_output` gets its standard output and error as they come, and an empty
/// piece after each second of silence. With `attached` the child keeps this process's own output instead.
/// Without `with_errors` it keeps only this process's standard error. The command is looked for in PATH.
Ending run_child(std::vector<std::string> command, const std::function<void(std::string_view)>& on_output,
                 bool attached = false, bool with_errors = true);

/// Becomes the command, which is looked for in PATH. Throws if it cannot.
[[noreturn]] void replace_process(std::vector<std::string> command);

/// From now on Ctrl-C, SIGTERM or a hang-up is passed to the child as SIGTERM, and leaves
/// this process to save what it has.
void catch_interrupts();

/// Whether one of those has come.
bool interrupted();

}  // namespace assay::launcher
