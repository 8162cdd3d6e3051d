// The build gives each subfolder of fixtures/ the headers of those below it, and no others.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

namespace assay::self {
namespace {

using Names = std::set<std::string>;

Names folders_seen_by(const std::string& layer) {
  Names seen;
  std::ifstream paths(ASSAY_BUILD_DIR "/layers/" + layer + ".paths");
  for (std::string path; std::getline(paths, path);) {
    std::error_code none;
    for (const auto& folder : std::filesystem::directory_iterator(path + "/fixtures", none))
      seen.insert(folder.path().filename());
  }
  seen.erase(layer);
  return seen;
}

TEST(Layers, IncludesGoOneWay) {
  const Names below_checks{"cases", "inputs", "device", "run", "record"};
  Names below_links = below_checks;
  below_links.insert("checks");
  Names below_suite = below_links;
  below_suite.insert("hunt");
  Names below_stress = below_links;
  below_stress.insert("links");
  const std::map<std::string, Names> wanted{{"cases", {}},
                                            {"inputs", {}},
                                            {"device", {}},
                                            {"run", {"cases", "inputs", "device"}},
                                            {"record", {"cases", "device"}},
                                            {"checks", below_checks},
                                            {"links", below_links},
                                            {"stress", below_stress},
                                            {"fabric", below_links},
                                            {"hunt", {"cases", "inputs", "device", "run"}},
                                            {"operation", {"cases", "inputs", "device", "run"}},
                                            {"suite", below_suite}};
  for (const auto& folder : std::filesystem::directory_iterator(ASSAY_SOURCE_DIR "/fixtures")) {
    const std::string layer = folder.path().filename();
    if (!folder.is_directory()) continue;
    ASSERT_TRUE(wanted.contains(layer)) << layer;
    EXPECT_EQ(folders_seen_by(layer), wanted.at(layer)) << layer;
  }
}

}  // namespace
}  // namespace assay::self
