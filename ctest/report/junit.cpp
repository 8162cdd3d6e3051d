#include "ctest/report/junit.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <set>
#include <sstream>
#include <stdexcept>

#include "common/format_version.hpp"
#include "common/text.hpp"
#include "ctest/report/escape.hpp"
#include "ctest/report/migration.hpp"

namespace assay::report {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& file, const std::string& cause) {
  throw std::runtime_error(file.string() + ": " + cause);
}

void read_properties(const pugi::xml_node& owner, Properties& properties) {
  for (const pugi::xml_node& entry : owner.child("properties").children("property")) {
    properties.add(entry.attribute("name").value(), entry.attribute("value").value());
  }
}

/// GoogleTest writes the run's properties as attributes of the root, among its own.
void read_root_attributes(const pugi::xml_node& root, Properties& properties) {
  static const std::set<std::string_view> own{"name",    "tests", "failures",  "errors",     "disabled",
                                              "skipped", "time",  "timestamp", "random_seed"};
  for (const pugi::xml_attribute& attribute : root.attributes()) {
    if (!own.contains(attribute.name())) properties.add(attribute.name(), attribute.value());
  }
}

CaseResult read_case(const pugi::xml_node& node) {
  const std::string classname = node.attribute("classname").value();
  CaseResult result{classname.substr(classname.rfind('.') + 1), node.attribute("name").value(),
                    Status::passed};
  result.seconds = node.attribute("time").as_double();
  constexpr std::size_t usual_properties = 28;
  result.properties.reserve(usual_properties);
  for (const pugi::xml_node& entry : node.child("properties").children("property"))
    result.properties.append(entry.attribute("name").value(), entry.attribute("value").value());
  if (!node.child("skipped").empty() || std::string_view(node.attribute("status").value()) == "notrun") {
    result.status = Status::skipped;
    result.message = result.properties.text(property::skip_reason)
                         .value_or(node.child("skipped").attribute("message").value());
    if (const auto detail = result.properties.text(property::skip_detail)) result.message += ": " + *detail;
  }
  for (const char* kind : {"failure", "error"}) {
    for (const pugi::xml_node& failure : node.children(kind)) {
      std::string_view text =
          failure.text().empty() ? failure.attribute("message").value() : failure.text().get();
      constexpr std::string_view no_location = "unknown file\n";
      if (text.starts_with(no_location)) text.remove_prefix(no_location.size());
      result.message =
          result.status == Status::failed ? fmt::format("{}\n{}", result.message, text) : std::string(text);
      result.status = Status::failed;
    }
  }
  return result;
}

/// Another tool can put several files' suites under one root, and only the first's device would be seen.
void read_suites(const std::filesystem::path& file, const pugi::xml_node& root, DeviceResults& results) {
  const bool root_names_device = results.properties.has(property::device);
  std::optional<Properties> first;
  for (const pugi::xml_node& suite : root.children("testsuite")) {
    Properties own;
    read_properties(suite, own);
    if (!first) first = own;
    const bool may_differ = !root_names_device || own.has(property::format_version);
    if (may_differ &&
        (own.text(property::device) != first->text(property::device) || !may_be_one_card(own, *first)))
      refuse(file, "it holds the results of several devices; give their files as assay wrote them");
    results.properties.absorb(own);
    for (const pugi::xml_node& node : suite.children("testcase")) results.cases.push_back(read_case(node));
  }
}

void set(pugi::xml_node node, const char* name, const std::string& value) {
  node.append_attribute(name).set_value(printable(value).c_str());
}

void write_properties(pugi::xml_node owner, const Properties& properties) {
  if (properties.entries().empty()) return;
  pugi::xml_node list = owner.append_child("properties");
  for (const auto& [name, value] : properties.entries()) {
    const pugi::xml_node entry = list.append_child("property");
    set(entry, "name", name);
    set(entry, "value", value);
  }
}

struct Totals {
  std::int64_t tests = 0;
  std::int64_t failures = 0;
  std::int64_t skipped = 0;
  double seconds = 0;

  explicit Totals(const DeviceResults& results)
      : tests(std::ssize(results.cases)),
        failures(results.count(Status::failed)),
        skipped(results.count(Status::skipped)) {
    for (const CaseResult& result : results.cases) seconds += result.seconds;
  }

  void add(const pugi::xml_node& suite) {
    tests += suite.attribute("tests").as_llong();
    failures += suite.attribute("failures").as_llong();
    skipped += suite.attribute("skipped").as_llong();
    seconds += suite.attribute("time").as_double();
  }
};

void write_totals(pugi::xml_node node, const std::string& device, const Totals& totals) {
  set(node, "name", device);
  set(node, "tests", std::to_string(totals.tests));
  set(node, "failures", std::to_string(totals.failures));
  set(node, "errors", "0");
  set(node, "skipped", std::to_string(totals.skipped));
  set(node, "time", fmt::format("{:.3f}", totals.seconds));
}

void write_case(pugi::xml_node node, const std::string& device, const CaseResult& result) {
  set(node, "classname", device + "." + result.suite);
  set(node, "name", result.name);
  set(node, "time", fmt::format("{:.3f}", result.seconds));
  write_properties(node, result.properties);
  if (result.status == Status::passed) return;
  const pugi::xml_node reason = node.append_child(result.status == Status::failed ? "failure" : "skipped");
  set(reason, "message", result.headline());
  if (result.status == Status::failed) reason.text().set(printable(result.message).c_str());
}

/// One element a line, for tools that read lines, and with no indentation: a card's file has about 10 MB.
std::string compact_xml(const pugi::xml_node& node) {
  std::ostringstream text;
  node.print(text, "");
  return replace_all(std::move(text).str(), " />\n", "/>\n");
}

// Where the cases of a file that was written here begin and end. Within text, a '<' is escaped.
constexpr std::string_view opening = "<testcase ";
constexpr std::string_view closing = "</testsuite>\n</testsuites>\n";

/// `bodies` are further cases as XML, which come first.
void write_junit(const std::filesystem::path& file, const DeviceResults& results, const Totals& totals,
                 const std::vector<std::string>& bodies) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  const pugi::xml_node suite = root.append_child("testsuite");
  write_totals(root, results.device, totals);
  write_totals(suite, results.device, totals);
  Properties properties = results.properties;
  properties.add(property::format_version, std::to_string(format_version));
  properties.add(property::device, results.device);
  write_properties(suite, properties);
  const std::string head = compact_xml(root);

  write_file(file, [&](std::ostream& stream) {
    stream << "<?xml version=\"1.0\"?>\n" << head.substr(0, head.rfind(closing));
    for (const std::string& body : bodies) stream << body;
    for (const CaseResult& result : results.cases) {
      document.reset();
      write_case(document.append_child("testcase"), results.device, result);
      stream << compact_xml(document.first_child());
    }
    stream << closing;
  });
}

/// Returns the file's cases as XML, and parses the rest into `head`.
std::string read_body(const std::filesystem::path& file, pugi::xml_document& head) {
  std::optional<std::string> contents = contents_of(file);  // in one go: its test may replace it at any time
  if (!contents) refuse(file, "it cannot be read");
  std::string text = std::move(*contents);
  if (!text.ends_with(closing)) refuse(file, "it is damaged: its end is missing");
  text.resize(text.size() - closing.size());
  const std::size_t first = std::min(text.find(opening), text.size());
  if (const pugi::xml_parse_result parsed = head.load_string(text.substr(0, first).append(closing).c_str());
      !parsed)
    refuse(file, parsed.description());
  text.erase(0, first);
  return text;
}

}  // namespace

DeviceResults read_results(const std::filesystem::path& file) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_file(file.c_str()); !parsed)
    refuse(file, parsed.description());
  if (document.first_child() != document.last_child())
    refuse(file, "it is several files joined into one; give them as assay wrote them");
  const pugi::xml_node root = document.child("testsuites");
  DeviceResults results;
  read_root_attributes(root, results.properties);
  read_properties(root, results.properties);
  read_suites(file, root, results);

  const std::optional<double> version = results.properties.number(property::format_version);
  results.device = results.properties.text(property::device).value_or("");
  if (!version || !is_device_name(results.device)) refuse(file, "not a result file of assay");
  if (*version > format_version)
    refuse(file, fmt::format("format {} is newer than this assay's {}", *version, format_version));
  if (root.attribute("tests").as_llong(-1) != std::ssize(results.cases) ||
      root.attribute("failures").as_llong(-1) != results.count(Status::failed))
    refuse(file, "it is damaged: its cases do not add up to its totals");
  migrate(results);
  return results;
}

void write_results(const DeviceResults& results, const std::filesystem::path& file) {
  write_junit(file, results, Totals(results), {});
}

void join_results(const std::vector<std::filesystem::path>& parts, DeviceResults last,
                  const std::filesystem::path& file) {
  Totals totals(last);
  std::vector<std::string> bodies;
  for (const std::filesystem::path& part : parts) {
    pugi::xml_document head;
    bodies.push_back(read_body(part, head));
    const pugi::xml_node suite = head.child("testsuites").child("testsuite");
    Properties properties;
    read_properties(suite, properties);
    if (!may_be_one_card(properties, last.properties))
      throw std::runtime_error(fmt::format("{} was not the same card in all of its tests", last.device));
    last.properties.absorb(properties);
    totals.add(suite);
  }
  write_junit(file, last, totals, bodies);
}

}  // namespace assay::report
