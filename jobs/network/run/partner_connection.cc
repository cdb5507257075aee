#include "jobs/network/run/partner_connection.h"

#include <fmt/core.h>

#include <array>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/partner_result.h"
#include "jobs/common/run/nic_library.h"

namespace benchwatch::jobs::network {
namespace {

// Not every transport of UCX can wake a process for every event.
constexpr Duration kLongestSleep = std::chrono::milliseconds(5);
constexpr Duration kSpinBeforeYield = std::chrono::microseconds(5);

PartnerLost Garbled() {
  return {Outcome::kDisturbed,
          {"the partner sent a message that does not belong here",
           "run the same release of benchwatch at both ends"}};
}

}  // namespace

PartnerConnection::PartnerConnection(ControlChannel channel, Deadline deadline, Patience patience)
    : channel_(std::move(channel)), deadline_(deadline), patience_(patience) {}

void PartnerConnection::Send(const PartnerMessage& message) {
  channel_.Send(message.SerializeAsString());
}

PartnerMessage PartnerConnection::Receive(PartnerMessage::ContentCase expected) {
  while (inbox_.empty()) {
    SleepOnPorts({}, channel_.descriptor(), kLongestSleep);
    ReadMessages();
    if (inbox_.empty()) BeatIfDue(std::chrono::steady_clock::now());
  }
  PartnerMessage message = std::move(inbox_.front());
  inbox_.pop_front();
  stalled_heartbeats_ = 0;
  if (message.content_case() != expected) throw Garbled();
  return message;
}

PartnerMessage PartnerConnection::Exchange(const PartnerMessage& message) {
  Send(message);
  return Receive(message.content_case());
}

void PartnerConnection::Await(NicPort& port, NicPort::Ticket ticket, Duration spin) {
  Deadline last_event = std::chrono::steady_clock::now();
  while (!port.IsDone(ticket)) {
    const bool has_moved = port.Progress();
    const Deadline now = std::chrono::steady_clock::now();
    if (has_moved) {
      data_has_moved_ = true;
      last_event = now;
    } else if (now - last_event <= spin) {
      // Both ends may be on one machine, and even on one CPU.
      if (now - last_event > kSpinBeforeYield) std::this_thread::yield();
    } else if (!port.IsDone(ticket) &&
               SleepOnPorts(std::array{&port}, channel_.descriptor(), kLongestSleep)) {
      ReadMessages();
    }
    BeatIfDue(now);
    if (stalled_heartbeats_ >= patience_.stalled_heartbeats) {
      FailLink("no data has moved for " +
               FormatDuration(patience_.heartbeat * patience_.stalled_heartbeats));
    }
  }
  data_has_moved_ = true;
}

void PartnerConnection::FailLink(const std::string& why) {
  own_link_failure_ = why;
  PartnerMessage message;
  message.set_link_failure(why);
  Send(message);
  while (true) {
    SleepOnPorts({}, channel_.descriptor(), kLongestSleep);
    ReadMessages();
    BeatIfDue(std::chrono::steady_clock::now());
  }
}

void PartnerConnection::ReadMessages() {
  try {
    while (const std::optional<std::string> bytes = channel_.Receive()) {
      last_heard_ = std::chrono::steady_clock::now();
      PartnerMessage message;
      if (!message.ParseFromString(*bytes)) throw Garbled();
      Take(std::move(message));
    }
  } catch (const ControlError&) {
    // A partner that is done closes the connection right behind its last message.
    if (!inbox_.empty() && inbox_.back().has_finished()) return;
    throw PartnerLost(Outcome::kDisturbed, {"the partner left before the test was over"});
  }
}

void PartnerConnection::Take(PartnerMessage message) {
  if (message.has_own_failure()) {
    throw PartnerLost(Outcome::kDisturbed,
                      {"the partner left: " + Printable(message.own_failure())});
  }
  if (message.has_link_failure()) {
    std::string why = std::exchange(own_link_failure_, "");
    if (why.empty()) {
      Send(message);
      why = "at the partner, " + Printable(message.link_failure());
    }
    inbox_.clear();
    stalled_heartbeats_ = 0;
    throw LinkFailure({fmt::format("the link failed, while both ends still answer: {}", why)});
  }
  if (!message.has_data_moves()) return inbox_.push_back(std::move(message));
  partner_is_stalled_ = !message.data_moves();
  if (message.data_moves()) stalled_heartbeats_ = 0;
}

void PartnerConnection::BeatIfDue(Deadline now) {
  if (now < next_heartbeat_ && now < deadline_) return;
  next_heartbeat_ = now + patience_.heartbeat;
  ReadMessages();
  PartnerMessage heartbeat;
  heartbeat.set_data_moves(data_has_moved_);
  Send(heartbeat);
  if (std::exchange(partner_is_stalled_, false)) ++stalled_heartbeats_;
  if (std::exchange(data_has_moved_, false)) stalled_heartbeats_ = 0;

  const auto silence = std::chrono::floor<std::chrono::milliseconds>(now - last_heard_);
  if (silence > patience_.silence || (now >= deadline_ && silence > 3 * patience_.heartbeat)) {
    throw PartnerLost(Outcome::kTimeout,
                      {fmt::format("{} for {}: it hangs or has died, or the link is down",
                                   kPartnerIsSilent, FormatRoughly(silence))});
  }
  if (now >= deadline_) {
    throw PartnerLost(Outcome::kTimeout, {"the test was not over within its timeout",
                                          "give a longer timeout, or a smaller size"});
  }
}

}  // namespace benchwatch::jobs::network
