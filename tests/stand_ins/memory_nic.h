#pragma once

// NICs that move data within one process, and that fail when they are told to.

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "jobs/device/nic_port.h"

namespace benchwatch::jobs {

// What joins the ports.
struct MemoryWire {
  std::mutex mutex;
  std::size_t ports = 0;
  std::map<std::pair<std::size_t, std::uint64_t>, std::deque<std::string>> messages;
};

// Sees all that a port sends or writes. It may change that, throw, or return false to lose it.
using NicFault = std::function<bool(const std::string& nic, std::string& bytes)>;

class MemoryNicPort final : public NicPort {
 public:
  MemoryNicPort(MemoryWire& wire, std::string nic, NicFault fault)
      : wire_(wire), nic_(std::move(nic)), fault_(std::move(fault)) {
    const std::scoped_lock lock(wire_.mutex);
    number_ = wire_.ports++;
  }

  std::string Address() override { return std::to_string(number_); }
  Connection Connect(const std::string& address) override { return std::stoul(address); }
  std::string TransportOf(Connection /*connection*/) override {
    return nic_.find(':') == std::string::npos ? "tcp" : "rc_mlx5";
  }
  GpuAccess AccessTo(const std::string& /*gpu_backend*/) override { return GpuAccess::kNone; }

  std::string Register(NicSpan span, std::shared_ptr<void> owner) override {
    owners_.push_back(std::move(owner));
    return {reinterpret_cast<const char*>(&span.data), sizeof(span.data)};
  }
  Region OpenRegion(Connection /*connection*/, const std::string& key) override {
    std::memcpy(static_cast<void*>(&regions_.emplace_back()), key.data(), key.size());
    return regions_.size() - 1;
  }

  Ticket Send(Connection connection, std::uint64_t tag, NicSpan span) override {
    std::string bytes = BytesOf(span);
    if (!fault_(nic_, bytes)) return 0;
    const std::scoped_lock lock(wire_.mutex);
    wire_.messages[{connection, tag}].push_back(std::move(bytes));
    return 0;
  }
  Ticket Receive(std::uint64_t tag, NicSpan span) override {
    receives_[++last_ticket_] = {tag, span};
    return last_ticket_;
  }
  Ticket Write(Region region, std::size_t offset, NicSpan span) override {
    std::string bytes = BytesOf(span);
    if (fault_(nic_, bytes)) bytes.copy(regions_.at(region) + offset, bytes.size());
    return 0;
  }
  Ticket Read(Region region, std::size_t offset, NicSpan span) override {
    std::memcpy(span.data, regions_.at(region) + offset, span.bytes);
    return 0;
  }
  Ticket Flush(Connection /*connection*/) override { return 0; }

  bool Progress() override {
    const std::scoped_lock lock(wire_.mutex);
    return std::erase_if(receives_, [this](const auto& receive) {
             const auto& [tag, span] = receive.second;
             std::deque<std::string>& waiting = wire_.messages[{number_, tag}];
             if (waiting.empty()) return false;
             waiting.front().copy(static_cast<char*>(span.data), span.bytes);
             waiting.pop_front();
             return true;
           }) > 0;
  }
  bool IsDone(Ticket ticket) override { return !receives_.contains(ticket); }
  int PrepareToSleep() override {
    std::this_thread::yield();
    return -1;
  }

 private:
  static std::string BytesOf(NicSpan span) {
    return span.bytes == 0 ? "" : std::string(static_cast<const char*>(span.data), span.bytes);
  }

  MemoryWire& wire_;
  std::string nic_;
  NicFault fault_;
  std::size_t number_ = 0;
  std::vector<std::shared_ptr<void>> owners_;
  std::vector<char*> regions_;
  std::map<Ticket, std::pair<std::uint64_t, NicSpan>> receives_;
  Ticket last_ticket_ = 0;
};

struct MemoryNicLibrary final : NicLibrary {
  explicit MemoryNicLibrary(MemoryWire& shared) : wire(shared) {}

  std::string Version() override { return "0.0"; }
  std::unique_ptr<NicPort> Open(const std::string& nic,
                                const std::map<std::string, std::string>& /*settings*/) override {
    if (unusable.contains(nic)) throw NicError("UCX has no transport for " + nic);
    return std::make_unique<MemoryNicPort>(wire, nic, fault);
  }

  MemoryWire& wire;
  std::set<std::string> unusable;
  NicFault fault = [](const std::string& /*nic*/, std::string& /*bytes*/) { return true; };
};

}  // namespace benchwatch::jobs
