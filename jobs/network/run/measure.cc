#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/partner_result.h"
#include "core/os/environment.h"
#include "jobs/common/nics.h"
#include "jobs/common/run/nic_library.h"
#include "jobs/network/kind.h"
#include "jobs/network/run/end.h"
#include "jobs/network/run/link_meter.h"

namespace benchwatch::jobs::network {
namespace {

constexpr Duration kWaitToListen = std::chrono::minutes(1);
constexpr Duration kWaitToConnect = std::chrono::seconds(10);

// Gives the outcome to those of `results` that have none yet.
void GiveUpOn(std::span<Measurement> results, Outcome outcome, const std::string& why) {
  for (Measurement& result : results) {
    if (result.outcome != Outcome::kOk || !result.samples.empty()) continue;
    result.outcome = outcome;
    result.detail = result.detail.empty() ? why : fmt::format("{}; {}", why, result.detail);
  }
}

Outcome OutcomeOfControlError(ControlError::Reason reason) {
  if (reason == ControlError::Reason::kUnreachable) return Outcome::kFailed;
  if (reason == ControlError::Reason::kSilent) return Outcome::kTimeout;
  return reason == ControlError::Reason::kOtherProtocol ? Outcome::kSkipped : Outcome::kDisturbed;
}

// Why the ends of a test that the daemon has arranged have not met. Only the daemon can tell
// whether the partner has died meanwhile.
PartnerLost MissedPartner(const NetworkSpec& spec, const std::string& cause) {
  for (const std::string& nic : spec.named_nics) {
    if (IsNicDown(nic)) return {Outcome::kFailed, {fmt::format("{} is down: {}", nic, cause)}};
  }
  return {Outcome::kDisturbed,
          {fmt::format("{}: {}", kNoDataCrossed, cause),
           "unless the partner has gone, look for a firewall, or set `address` under [fabric] in "
           "the listening agent's file"}};
}

// An agent connects only once its partner listens, so it does not try again.
ControlChannel CallPartner(const NetworkSpec& spec, const ControlTerms& terms, Deadline deadline) {
  try {
    return ControlChannel::Connect(*spec.endpoint, terms, deadline, /*retry=*/spec.is_by_hand());
  } catch (const ControlError& error) {
    if (spec.is_by_hand() || error.reason() == ControlError::Reason::kOtherProtocol) throw;
    throw MissedPartner(spec, error.problem().cause);
  }
}

// Throws ControlError or PartnerLost. The port is closed again when this returns.
ControlChannel MeetPartner(const NetworkSpec& spec, StepRun& step) {
  const ControlTerms terms{
      kProtocol,
      spec.is_by_hand() ? EnvironmentVariable("BENCHWATCH_TEST_SECRET").value_or("") : spec.secret};
  const Deadline start = std::chrono::steady_clock::now();
  const Deadline deadline = std::min<Deadline>(
      step.deadline, start + spec.wait.value_or(spec.listens ? kWaitToListen : kWaitToConnect));
  if (!spec.listens) return CallPartner(spec, terms, deadline);

  ControlListener listener(*spec.endpoint, terms);
  step.report_listening(listener.port());
  if (std::optional<ControlChannel> channel = listener.Accept(deadline)) return std::move(*channel);
  const auto waited = std::chrono::round<std::chrono::milliseconds>((deadline - start) / 100) * 100;
  const std::string cause = "no partner came within " + FormatDuration(waited);
  if (!spec.is_by_hand()) throw MissedPartner(spec, cause);
  throw PartnerLost(Outcome::kDisturbed,
                    {cause, "start the other end sooner, and check that it can reach this port"});
}

// The positions of NICs that are tested together: the connecting end's, and the listener's. NICs of
// one name go together, and the others in their order.
std::vector<std::pair<std::size_t, std::size_t>> PairNics(
    const std::vector<std::string>& caller, const std::vector<std::string>& listener) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::size_t spare = 0;
  for (std::size_t i = 0; i < caller.size(); ++i) {
    while (spare < listener.size() && std::ranges::count(caller, listener[spare]) > 0) ++spare;
    const auto same = std::ranges::find(listener, caller[i]);
    if (same != listener.end()) {
      pairs.emplace_back(i, same - listener.begin());
    } else if (spare < listener.size()) {
      pairs.emplace_back(i, spare++);
    }
  }
  return pairs;
}

// One end, from the moment at which it has met its partner.
class TestEnd {
 public:
  TestEnd(StepRun& step, NicLibrary& library, PartnerConnection& partner)
      : step_(step),
        spec_(step.spec<NetworkSpec>()),
        library_(library),
        partner_(partner),
        control_interface_(InterfaceOf(partner.LocalAddress())) {}

  void Run() {
    Greet();
    const std::vector<std::string> theirs(partner_hello_.nics().begin(),
                                          partner_hello_.nics().end());
    for (auto [ours, other] : spec_.listens ? PairNics(theirs, nics_) : PairNics(nics_, theirs)) {
      if (spec_.listens) std::swap(ours, other);
      const std::span results = step_.results.subspan(ours * kFigureCount, kFigureCount);
      NameSeries(nics_[ours], theirs[other], results);
      try {
        TestPair(nics_[ours], results);
      } catch (const LinkFailure& failure) {
        GiveUpOn(results, Outcome::kFailed, Explain(failure, nics_[ours]));
      }
    }
    GiveUpOn(step_.results, Outcome::kSkipped, "the partner has no NIC to test this one with");
  }

 private:
  void Greet() {
    for (std::size_t i = 0; i < step_.results.size(); i += kFigureCount)
      nics_.push_back(DeviceLink::Parse(step_.results[i].key.device).ends.back());
    // Somebody who gives an address, and no NIC, means the interface that leads to that address.
    if (spec_.named_nics.empty() && !IsRdmaNic(nics_.front()) && !control_interface_.empty())
      nics_.front() = control_interface_;

    PartnerMessage message;
    PartnerMessage::Hello& hello = *message.mutable_hello();
    hello.set_host(HostName());
    for (const std::string& nic : nics_) hello.add_nics(nic);
    hello.set_length(spec_.duration.count());
    hello.set_size(spec_.size);
    hello.set_on_gpu(step_.site.device.is_gpu());
    partner_hello_ = partner_.Exchange(message).hello();
    const PartnerMessage::Hello& caller = spec_.listens ? partner_hello_ : hello;
    length_ = Duration(caller.length());
    size_ = std::min(caller.size(), kLargestMessage);
  }

  // The daemon changes partners all the time, so only a test by hand has a series for each pair.
  // It also pairs only ends that use the same kind of memory.
  void NameSeries(const std::string& nic, const std::string& partner_nic,
                  std::span<Measurement> results) const {
    for (const Figure figure : {kSend, kReceive, kLatency}) {
      SeriesKey& key = results[figure].key;
      key = KeyOfFigure(figure, nic, step_.site.device, size_);
      if (!spec_.is_by_hand()) continue;
      key.params["partner"] = Printable(partner_hello_.host() + ":" + partner_nic);
      if (partner_hello_.on_gpu() != step_.site.device.is_gpu())
        key.params["partner_memory"] = partner_hello_.on_gpu() ? "gpu" : "host";
    }
  }

  [[nodiscard]] std::string Explain(const LinkFailure& failure, const std::string& nic) const {
    if (IsNicDown(nic)) return fmt::format("{} is down: {}", nic, OneLine(failure));
    if (data_has_crossed_) return OneLine(failure);
    return fmt::format("{}: {}; check the NICs' addresses and routes, and look for a firewall",
                       kNoDataCrossed, OneLine(failure));
  }

  void TestPair(const std::string& nic, std::span<Measurement> results) {
    data_has_crossed_ = false;
    try {
      const std::unique_ptr<NicPort> port = OpenAgreedPort(nic, results);
      PartnerMessage message;
      message.set_address(port->Address());
      const NicPort::Connection connection = port->Connect(partner_.Exchange(message).address());
      const EndMemory memory = MemoryFor(*port);
      Describe(nic, port->TransportOf(connection), memory, results);
      LinkMeter meter(*port, connection, partner_, memory, size_, data_has_crossed_);
      TakeFigures(meter, results);
      message.set_finished(true);
      partner_.Exchange(message);
    } catch (const NicError& error) {
      partner_.FailLink(error.what());
    }
  }

  // RDMA needs both ends. Otherwise an end with an RDMA NIC does what programs do without a word:
  // it falls back to TCP, over the interface that is known to reach the partner.
  std::unique_ptr<NicPort> OpenAgreedPort(const std::string& nic, std::span<Measurement> results) {
    std::unique_ptr<NicPort> port;
    PartnerMessage message;
    PartnerMessage::Offer& ours = *message.mutable_offer();
    if (IsRdmaNic(nic)) {
      try {
        port = OpenNic(library_, nic);
        ours.set_rdma(true);
      } catch (const Error& error) {
        ours.set_fallback(OneLine(error));
      }
    } else if (IsTcpForLackOfRdma(nic)) {
      ours.set_fallback("no RDMA port is active; check their links");
    }
    const PartnerMessage::Offer theirs = partner_.Exchange(message).offer();
    if (ours.rdma() && theirs.rdma()) return port;

    NoteFallback(ours, theirs, results);
    try {
      return OpenNic(library_, IsRdmaNic(nic) ? control_interface_ : nic);
    } catch (const Error& error) {
      partner_.FailLink(OneLine(error));
    }
  }

  [[nodiscard]] bool IsTcpForLackOfRdma(const std::string& nic) const {
    const bool was_chosen =
        spec_.is_by_hand() ? !spec_.named_nics.empty() : DefaultNics() != std::vector{nic};
    return !was_chosen && !RdmaNics().empty();
  }

  void NoteFallback(const PartnerMessage::Offer& ours, const PartnerMessage::Offer& theirs,
                    std::span<Measurement> results) const {
    std::string cause = ours.fallback();
    if (cause.empty() && (ours.rdma() || !theirs.fallback().empty())) {
      cause = Printable(
          fmt::format("on {}, {}", partner_hello_.host(),
                      theirs.fallback().empty() ? "the NIC has no RDMA" : theirs.fallback()));
    }
    for (Measurement& result : results) {
      if (!cause.empty()) result.detail = "fell back from RDMA to TCP: " + cause;
      if (!ours.fallback().empty())
        result.environment[kRdmaFallback] = ours.fallback().substr(0, ours.fallback().find(';'));
    }
  }

  EndMemory MemoryFor(NicPort& port) {
    const Device& device = step_.site.device;
    return {step_.pool.QueueOf(device), step_.pool.host(), device.is_gpu(),
            port.AccessTo(device.backend)};
  }

  void Describe(const std::string& nic, const std::string& transport, const EndMemory& memory,
                std::span<Measurement> results) {
    TextMap environment = NicEnvironment(library_, nic, transport);
    if (memory.on_gpu) environment[kGpuMemory] = DescribeGpuAccess(memory.access, transport);
    for (Measurement& result : results)
      result.environment.insert(environment.begin(), environment.end());
  }

  // Each end times what it receives, and the connecting end also times the round trips.
  void TakeFigures(LinkMeter& meter, std::span<Measurement> results) {
    const Figure first = spec_.listens ? kReceive : kSend;
    for (const Figure figure : {first, first == kSend ? kReceive : kSend, kLatency}) {
      PartnerMessage message;
      if (figure == kSend || (figure == kLatency && spec_.listens)) {
        meter.Serve();
        message = partner_.Receive(PartnerMessage::kFigure);
      } else {
        *message.mutable_figure() = figure == kLatency ? meter.TimeLatency(length_ / 8)
                                                       : meter.TimeBandwidth(length_ * 2 / 5);
        partner_.Send(message);
      }
      Measurement& result = results[figure];
      result.samples.assign(message.figure().samples().begin(), message.figure().samples().end());
      if (const std::string& fault = message.figure().fault(); !fault.empty())
        SamplingOutcome{Outcome::kWrong, Printable(fault)}.ApplyTo(result);
    }
  }

  StepRun& step_;
  const NetworkSpec& spec_;
  NicLibrary& library_;
  PartnerConnection& partner_;
  std::string control_interface_;
  std::vector<std::string> nics_;
  PartnerMessage::Hello partner_hello_;
  Duration length_{};
  std::uint64_t size_ = 0;
  bool data_has_crossed_ = false;  // Between the present pair of NICs.
};

// Tells the partner of any failure of this end, so that it does not blame the link.
void TestWithPartner(StepRun& step, NicLibrary& library, PartnerConnection& partner) {
  try {
    TestEnd(step, library, partner).Run();
  } catch (const PartnerLost&) {
    throw;
  } catch (const std::exception& error) {
    PartnerMessage message;
    message.set_own_failure(OneLine(error));
    partner.Send(message);
    throw;
  }
}

}  // namespace

void MeasureEnd(StepRun& step, NicLibrary& library, const Patience& patience) {
  const Device& device = step.site.device;
  // Opening a GPU may take longer than a partner waits. UCX also needs the GPU to be open first.
  step.pool.QueueOf(device).Activate();
  try {
    PartnerConnection partner(MeetPartner(step.spec<NetworkSpec>(), step), step.deadline, patience);
    TestWithPartner(step, library, partner);
  } catch (const ControlError& error) {
    GiveUpOn(step.results, OutcomeOfControlError(error.reason()), OneLine(error));
  } catch (const PartnerLost& lost) {
    const bool may_have_died = !step.spec<NetworkSpec>().is_by_hand() &&
                               lost.problem().cause.starts_with(kPartnerIsSilent);
    GiveUpOn(step.results, may_have_died ? Outcome::kDisturbed : lost.outcome(), OneLine(lost));
  }
  if (device.is_gpu()) {
    step.pool.RecordTelemetry({}, std::vector(step.results.size(), &device), step.results);
  }
}

void Measure(StepRun& step) {
  const auto& spec = step.spec<NetworkSpec>();
  if (!spec.endpoint) {
    throw InputError(spec.place,
                     {"this job needs a partner",
                      "give --listen HOST:PORT on one machine, and --connect on another"});
  }
  std::unique_ptr<NicLibrary> library;
  try {
    library = LoadNicLibrary();
  } catch (const Error& error) {
    return GiveUpOn(step.results, Outcome::kSkipped, OneLine(error));
  }
  MeasureEnd(step, *library);
}

}  // namespace benchwatch::jobs::network
