#pragma once

#include <deque>
#include <functional>
#include <string>

#include "benchwatch/internal/network.pb.h"
#include "core/model/measurement.h"
#include "jobs/common/run/control_channel.h"
#include "jobs/device/nic_port.h"

namespace benchwatch::jobs::network {

using internal::PartnerMessage;

// The partner has left, or is silent, or the time is up. Nothing more can be measured.
class PartnerLost : public Error {
 public:
  PartnerLost(Outcome result, Problem what) : Error(std::move(what)), outcome_(result) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

// Both ends still answer, and agree that data does not pass between their NICs.
class LinkFailure : public Error {
 public:
  using Error::Error;
};

// How soon a test is given up.
struct Patience {
  Duration heartbeat = std::chrono::milliseconds(250);
  int stalled_heartbeats = 16;  // Of both ends, during which no data moves.
  Duration silence = std::chrono::seconds(10);
};

// The control connection to the other end. Every wait of a test goes through it, and exchanges
// heartbeats meanwhile, which is how a partner that has gone is told from a link that has failed.
// The waits throw PartnerLost or LinkFailure, and pass on a NicError.
class PartnerConnection {
 public:
  PartnerConnection(ControlChannel channel, Deadline deadline, Patience patience);

  [[nodiscard]] std::string LocalAddress() const { return channel_.LocalAddress(); }

  void Send(const PartnerMessage& message);
  PartnerMessage Receive(PartnerMessage::ContentCase expected);
  // Sends `message`, and returns the partner's of the same type.
  PartnerMessage Exchange(const PartnerMessage& message);

  // Keeps `port` going until `ticket` is done. It sleeps once nothing has happened for `spin`.
  void Await(NicPort& port, NicPort::Ticket ticket, Duration spin);

  // Finds out whether an error of the NIC only means that the partner has gone, and throws.
  [[noreturn]] void FailLink(const std::string& why);

 private:
  void ReadMessages();
  void Take(PartnerMessage message);
  void BeatIfDue(Deadline now);

  ControlChannel channel_;
  Deadline deadline_;
  Patience patience_;
  std::deque<PartnerMessage> inbox_;
  Deadline last_heard_ = std::chrono::steady_clock::now();
  Deadline next_heartbeat_ = last_heard_ + patience_.heartbeat;
  bool data_has_moved_ = false;      // Here, since our last heartbeat.
  bool partner_is_stalled_ = false;  // It has said so since our last heartbeat.
  int stalled_heartbeats_ = 0;
  std::string own_link_failure_;  // It has been sent, and waits for its answer.
};

}  // namespace benchwatch::jobs::network
