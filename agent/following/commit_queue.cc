#include "agent/following/commit_queue.h"

#include <algorithm>
#include <map>
#include <utility>

#include "benchwatch/internal/repository.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch::agent {

BENCHWATCH_MAPPING(CommitQueue::Entry, internal::CommitQueue::Entry) {
  FIELD(hash);
  FIELD(waiting);
  FIELD(measured_on);
  FIELD(unbuildable);
}

CommitQueue::CommitQueue(const std::string& saved, std::string recipe)
    : recipe_(std::move(recipe)) {
  internal::CommitQueue message;
  if (!message.ParseFromString(saved)) return;
  mapping::Read(message.entries(), entries_);
  if (message.recipe() == recipe_) return;
  for (Entry& entry : entries_) {
    if (std::exchange(entry.unbuildable, false)) entry.waiting = true;
  }
}

std::string CommitQueue::Save() const {
  internal::CommitQueue message;
  mapping::Write(entries_, *message.mutable_entries());
  message.set_recipe(recipe_);
  return message.SerializeAsString();
}

void CommitQueue::Update(const std::vector<ListedCommit>& commits, int history) {
  const std::string old_head = Head();
  std::map<std::string, Entry> known;
  for (const Entry& entry : std::exchange(entries_, {})) known[entry.hash] = entry;
  bool is_new = true;
  for (auto commit = commits.rbegin(); commit != commits.rend(); ++commit) {
    const std::string& hash = commit->name.hash;
    const bool is_known = known.contains(hash);
    is_new = is_new && !is_known && (!known.empty() || std::ssize(entries_) <= history);
    entries_.push_back(is_known ? known[hash] : Entry{.hash = hash, .waiting = is_new});
  }
  // A branch that was reset to an older commit has that commit's speed again.
  if (!entries_.empty() && Head() != old_head) entries_.front() = {.hash = Head(), .waiting = true};
}

void CommitQueue::MarkMeasured(const std::string& hash, const std::string& device,
                               const std::vector<std::string>& all_devices) {
  const auto entry = std::ranges::find(entries_, hash, &Entry::hash);
  if (entry == entries_.end() || !entry->waiting) return;
  std::vector<std::string>& done = entry->measured_on;
  const auto is_done = [&done](const std::string& id) { return std::ranges::count(done, id) > 0; };
  if (!is_done(device)) done.push_back(device);
  if (std::ranges::all_of(all_devices, is_done)) *entry = {.hash = hash};
}

bool CommitQueue::MarkBuilt(const std::string& hash, bool succeeded) {
  const auto entry = std::ranges::find(entries_, hash, &Entry::hash);
  if (entry == entries_.end()) return false;
  const bool was_waiting = entry->waiting;
  entry->unbuildable = !succeeded;
  if (!succeeded) *entry = {.hash = hash, .unbuildable = true};
  return was_waiting;
}

std::string CommitQueue::NewestBuildable() const {
  const auto entry = std::ranges::find(entries_, false, &Entry::unbuildable);
  return entry == entries_.end() ? "" : entry->hash;
}

std::string CommitQueue::NewestWaitingFor(const std::string& device) const {
  const auto entry = std::ranges::find_if(entries_, [&device](const Entry& one) {
    return one.waiting && std::ranges::count(one.measured_on, device) == 0;
  });
  return entry == entries_.end() ? "" : entry->hash;
}

int CommitQueue::CountWaiting() const {
  return static_cast<int>(std::ranges::count(entries_, true, &Entry::waiting));
}

int CommitQueue::CountUnbuildable() const {
  return static_cast<int>(std::ranges::count(entries_, true, &Entry::unbuildable));
}

}  // namespace benchwatch::agent
