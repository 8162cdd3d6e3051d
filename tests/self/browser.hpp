// report.html as Chromium shows and prints it.
#pragma once

#include <gmock/gmock.h>

#include "tests/self/shell.hpp"

namespace assay::self {

inline bool lacks_chromium(const Scratch& scratch) { return scratch.run("type chromium").status != 0; }

inline Ran run_chromium(const Scratch& scratch, const std::string& arguments) {
  return scratch.run(
      "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile 2>log " +
      arguments);
}

/// What the scripts have built. `page` is a path in the folder, and may end in a fragment.
inline std::string shown_page(const Scratch& scratch, const std::string& page) {
  const std::string dom = run_chromium(scratch, "--dump-dom \"file://$PWD/" + page + "\"").output;
  EXPECT_NE(dom.find(R"(data-ready="yes")"), std::string::npos) << scratch.read("log");
  std::string main = dom.substr(0, dom.find("</main>"));
  main.erase(0, main.find("<main>"));
  for (const char* slip : {"NaN", "undefined"}) EXPECT_EQ(main.find(slip), std::string::npos) << slip;
  return main;
}

inline int printed_pages(const Scratch& scratch, const std::string& page) {
  return std::stoi(
      run_chromium(scratch, "--print-to-pdf=out.pdf " + page + " >log; grep -ac '/Type /Page$' out.pdf")
          .output);
}

}  // namespace assay::self
