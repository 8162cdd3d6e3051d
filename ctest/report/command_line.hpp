#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <exception>

#include "common/exit_status.hpp"

namespace assay::report {

inline int status_of(bool passed) { return passed ? exit_status::passed : exit_status::failed; }

/// The `main` of a tool. `declare(app, status)` adds subcommands, whose callbacks may set the exit status.
/// Any error becomes one line.
template <class Declare>
int run_tool(const char* name, const char* description, int argc, char** argv, Declare declare) noexcept {
  try {
    CLI::App app(description, name);
    app.require_subcommand(1);
    int status = exit_status::passed;
    declare(app, status);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    }
    return status;
  } catch (const CLI::ParseError& error) {
    std::fprintf(stderr, "%s: %s (see --help)\n", name, error.what());
    return exit_status::usage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
    return exit_status::failed;
  }
}

}  // namespace assay::report
