#include "ctest/report/ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <future>

#include "common/text.hpp"
#include "ctest/report/junit.hpp"

namespace assay::report {
namespace {

constexpr std::size_t files_read_ahead = 4;

DeviceResults read_source(const Source& source) {
  if (source.problem) throw std::runtime_error(source.file.string() + ": " + *source.problem);
  if (is_compressed(source.file))
    throw std::runtime_error(source.file.string() + ": it is compressed; unpack it");
  return read_results(source.file);
}

Suspect unread(const Source& source, const std::string& cause) {
  if (source.node.empty()) return {"", "", "an input", Suspect::Kind::unreadable, cause};
  if (source.problem)
    return {source.node, "", source.node, Suspect::Kind::missing, "the node never answered: " + cause};
  return {source.node, "", source.node, Suspect::Kind::unreadable, cause};
}

bool may_be_equal(const std::string& a, const std::string& b) { return a.empty() || b.empty() || a == b; }

bool has_room_for(const RunFiles& run, const std::string& device, const std::string& uuid) {
  const auto found = run.uuids.find(device);
  return found == run.uuids.end() || may_be_equal(found->second, uuid);
}

/// Whether two runs under one name may be of one node. Two that each tested a CPU, and share no card and no
/// folder, are of two nodes: one of those may have lost every card.
bool may_be_one_node(const RunFiles& a, const RunFiles& b) {
  bool share_a_card = false;
  for (const auto& [device, uuid] : a.uuids) {
    if (!has_room_for(b, device, uuid)) return false;
    share_a_card |= !uuid.empty() && b.uuids.contains(device);
  }
  return share_a_card || a.folder == b.folder || !a.uuids.contains("cpu") || !b.uuids.contains("cpu");
}

/// Of one host's runs in a folder, the latest is the folder's own.
bool is_stale(const RunFiles& run, const std::vector<const RunFiles*>& in_its_folder) {
  if (!run.in_folder || (run.id.empty() && run.uuids.empty())) return false;
  const auto age = [](const RunFiles& one) { return std::tuple(!one.id.empty(), one.date, one.id); };
  return std::ranges::any_of(in_its_folder, [&](const RunFiles* other) {
    return other->id != run.id && may_be_equal(other->name, run.name) && age(*other) > age(run);
  });
}

std::string name_on_node(const std::string& node, const std::string& device) {
  return node.empty() ? device : node + " " + device;
}

}  // namespace

void Ledger::read(const std::vector<Source>& sources, const Visitor& visit) {
  std::deque<std::future<DeviceResults>> ahead;
  auto next = sources.begin();
  for (const Source& source : sources) {
    for (; next != sources.end() && ahead.size() < files_read_ahead; ++next)
      ahead.push_back(std::async(std::launch::async, read_source, *next));
    std::vector<DeviceResults> devices;
    try {
      devices = split_by_device(ahead.front().get());
    } catch (const std::runtime_error& error) {
      unread_.push_back(unread(source, error.what()));
    }
    ahead.pop_front();
    for (DeviceResults& device : devices) {
      const std::size_t index = enter(source, device);
      visit(source, index, std::move(device));
    }
  }
}

std::size_t Ledger::enter(const Source& source, const DeviceResults& results) {
  const auto text = [&](const Property& key) { return results.properties.text(key).value_or(""); };
  const std::string uuid = text(property::gpu_uuid);
  const RunFiles own{source.node.empty() ? text(property::host_name) : source.node, source.file.parent_path(),
                     text(property::run_id), source.in_folder};
  std::vector<std::size_t>& candidates = runs_by_key_[{own.folder, own.id, own.id.empty() ? own.name : ""}];
  auto index = std::ranges::find_if(candidates, [&](std::size_t other) {
    return may_be_equal(runs_[other].name, own.name) && has_room_for(runs_[other], results.device, uuid);
  });
  if (index == candidates.end()) {
    index = candidates.insert(index, runs_.size());
    runs_.push_back(own);
  }
  RunFiles* const run = &runs_[*index];
  run->failed_as_a_whole |= results.properties.has(property::run_failed);
  run->has_own_failure |= results.device == no_device && results.count(Status::failed) > 0;
  if (run->name.empty()) run->name = own.name;
  run->in_folder |= own.in_folder;
  run->date = std::max(run->date, text(property::date));
  for (const std::string& device : split(text(property::run_devices), " ")) run->planned.insert(device);
  if (results.device != no_device && run->uuids[results.device].empty()) run->uuids[results.device] = uuid;
  run->files.insert(source.file.string());
  return *index;
}

std::vector<std::string> Ledger::nodes() const {
  std::map<std::string, std::vector<std::vector<const RunFiles*>>> by_name;
  std::vector<std::string> names;
  for (const RunFiles& run : runs_) {
    auto& namesakes = by_name[run.name];
    auto node = std::ranges::find_if(namesakes, [&](const auto& others) {
      return std::ranges::all_of(others, [&](const RunFiles* other) { return may_be_one_node(run, *other); });
    });
    if (node == namesakes.end()) node = namesakes.emplace(node);
    node->push_back(&run);
    const auto place = node - namesakes.begin();
    names.push_back(place == 0 ? run.name : fmt::format("{}#{}", run.name, place + 1));
  }
  return names;
}

std::vector<Suspect> Ledger::gaps() const {
  std::vector<Suspect> found = unread_;
  const std::vector<std::string> names = nodes();
  std::map<std::filesystem::path, std::vector<const RunFiles*>> in_folder;
  for (const RunFiles& run : runs_) in_folder[run.folder].push_back(&run);
  std::map<std::pair<std::string, std::map<std::string, std::string>>, std::string> first_with;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const RunFiles& run = runs_[i];
    const std::string& node = names[i];
    if (is_stale(run, in_folder.at(run.folder))) {
      for (const std::string& file : run.files)
        found.push_back({node, "", file, Suspect::Kind::stale, "its folder holds a later run of that host"});
      continue;
    }
    if (!run.id.empty() && !run.uuids.empty()) {
      const std::string& first = first_with.try_emplace({run.id, run.uuids}, node).first->second;
      if (first != node)
        found.push_back(
            {node, "", node, Suspect::Kind::missing, "its results are a copy of those of " + first});
    }
    if (run.failed_as_a_whole && !run.has_own_failure)
      found.push_back({node, "", name_on_node(node, "run.xml"), Suspect::Kind::missing,
                       "the run failed, and this file has the cause"});
    for (const std::string& device : run.planned) {
      if (run.in_folder && device != no_device && !run.uuids.contains(device))
        found.push_back({node, "", name_on_node(node, device), Suspect::Kind::missing,
                         "its run set out to test it, and there are no results of it"});
    }
  }
  return found;
}

std::vector<std::string> Ledger::not_given() const {
  std::vector<std::string> devices;
  for (const RunFiles& run : runs_) {
    if (run.in_folder) continue;
    std::ranges::copy_if(run.planned, std::back_inserter(devices),
                         [&](const std::string& device) { return !run.uuids.contains(device); });
  }
  return devices;
}

std::vector<Suspect> visit_devices(const std::vector<Source>& sources, const DeviceVisitor& visit) {
  Ledger ledger;
  ledger.read(sources, [&](const Source& /*source*/, std::size_t run, DeviceResults results) {
    visit(ledger.run(run).name, std::move(results));
  });
  return ledger.gaps();
}

void for_each_device(const std::vector<Source>& sources, const DeviceVisitor& visit) {
  std::vector<std::string> texts;
  std::ranges::transform(visit_devices(sources, visit), std::back_inserter(texts), &Suspect::text);
  if (!texts.empty()) throw std::runtime_error(fmt::format("{}", fmt::join(texts, "; ")));
}

std::vector<DeviceResults> read_all(const std::vector<std::filesystem::path>& paths) {
  std::vector<DeviceResults> parts;
  Ledger ledger;
  ledger.read(find_sources(paths), [&](const Source& /*source*/, std::size_t /*run*/, DeviceResults part) {
    parts.push_back(std::move(part));
  });
  for (const Suspect& gap : ledger.gaps()) {
    if (gap.kind == Suspect::Kind::unreadable) throw std::runtime_error(gap.cause);
  }
  return merge(std::move(parts));
}

}  // namespace assay::report
