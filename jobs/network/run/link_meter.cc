#include "jobs/network/run/link_meter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/analysis/statistics.h"
#include "jobs/device/arithmetic.h"

namespace benchwatch::jobs::network {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kRequestTag = 1;
constexpr std::uint64_t kDataTag = 2;

constexpr std::size_t kUsualMessage = 1U << 20U;
constexpr std::size_t kSmallestBurst = 16U << 10U;
constexpr std::size_t kLargestBurst = 32U << 20U;
constexpr std::size_t kMostInBurst = 256;
constexpr std::size_t kPingBytes = 8;
constexpr std::size_t kFewestPings = 3;

// Each message starts at another place in the source, so one in the wrong slot is found.
constexpr std::size_t kSourceStride = 64;
constexpr std::size_t kSourcePlaces = 61;
constexpr std::uint8_t kPoisonByte = 0;  // The pattern has no such byte.

constexpr int kFewestLinkSamples = 5;
constexpr int kMostLinkSamples = 100'000;
// A sample is meant to take this part of the length, up to kLongestSample.
constexpr int kSamplesInLength = 12;
constexpr Duration kLongestSample = 50ms;
constexpr double kFastestGrowth = 8;

// Waking up takes long enough to spoil a round trip, but not a stream of messages.
constexpr Duration kSpinForBandwidth = 30us;
constexpr Duration kSpinForLatency = 300us;

double MicrosSince(Deadline start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

std::size_t PlaceInSource(std::size_t message) { return message % kSourcePlaces * kSourceStride; }

// The untimed messages before each burst, which bring the link up to speed, and use up what a
// traffic shaper has saved during the pause.
std::uint32_t LeadInFor(std::size_t count) { return static_cast<std::uint32_t>((count + 3) / 4); }

std::size_t MostMessagesOf(std::size_t bytes) {
  return std::clamp<std::size_t>(kLargestBurst / bytes, 1, kMostInBurst);
}

std::size_t SlotBytesFor(std::size_t bytes) {
  return std::max(bytes * (MostMessagesOf(bytes) + LeadInFor(MostMessagesOf(bytes))),
                  kMostInBurst * kPingBytes);
}

NicBuffer NewBuffer(std::size_t bytes, const EndMemory& memory, NicPort& port) {
  const std::shared_ptr<void> owner = memory.queue.Allocate(MemoryKind::kDevice, bytes);
  return {{owner.get(), bytes, memory.on_gpu}, owner, memory.queue, memory.access, port};
}

// Says how much work makes a sample, and when there are enough samples.
class SamplePacer {
 public:
  SamplePacer(Duration length, double least_work)
      : end_(std::chrono::steady_clock::now() + length),
        sample_micros_(
            static_cast<double>(std::min(length / kSamplesInLength, kLongestSample).count())),
        least_work_(least_work),
        work_(least_work) {}

  [[nodiscard]] double work() const { return work_; }

  [[nodiscard]] bool WantsMoreThan(int samples) const {
    return samples < kFewestLinkSamples ||
           (samples < kMostLinkSamples && std::chrono::steady_clock::now() < end_);
  }

  // Takes the time of `done` work, and returns whether that is a sample. It is not while the work
  // is still growing towards what fills a sample's time, or towards `most_work`.
  bool Record(double done, double micros, double most_work) {
    const double fitting = std::min(done * sample_micros_ / micros, most_work);
    const bool is_sample = is_settled_;
    is_settled_ = is_settled_ || fitting < 2 * done;
    // One hiccup must not shrink the next sample much, since a short one is less exact.
    work_ = std::max(std::clamp(fitting, done / 2, done * kFastestGrowth), least_work_);
    return is_sample;
  }

 private:
  Deadline end_;
  double sample_micros_;
  double least_work_;
  double work_;
  bool is_settled_ = false;
};

}  // namespace

LinkMeter::LinkMeter(NicPort& port, NicPort::Connection connection, PartnerConnection& partner,
                     const EndMemory& memory, std::uint64_t size, bool& data_has_crossed)
    : port_(port),
      connection_(connection),
      partner_(partner),
      data_has_crossed_(data_has_crossed),
      memory_(memory),
      size_(size),
      source_bytes_((size != 0 ? size : kUsualMessage) + kSourcePlaces * kSourceStride),
      slot_bytes_(SlotBytesFor(size != 0 ? size : kUsualMessage)),
      source_(NewBuffer(source_bytes_, memory, port)),
      slots_(NewBuffer(slot_bytes_, memory, port)),
      request_(NewBuffer(sizeof(Request), {memory.host, memory.host}, port)),
      pattern_(source_bytes_ / sizeof(std::uint32_t) + 1) {
  for (std::size_t i = 0; i < pattern_.size(); ++i) pattern_[i] = RandomWord(1, i);
  auto* bytes = reinterpret_cast<std::uint8_t*>(pattern_.data());
  std::replace(bytes, bytes + source_bytes_, kPoisonByte, std::uint8_t{0xFF});
  memory.queue.CopyNow(source_.data(), bytes, source_bytes_);
  if (memory.on_gpu) read_back_ = memory.queue.Allocate(MemoryKind::kPinned, slot_bytes_);
}

PartnerMessage::Figure LinkMeter::TimeBandwidth(Duration length) {
  PartnerMessage::Figure figure;
  const std::size_t largest = size_ != 0 ? size_ : kUsualMessage;
  SamplePacer pacer(length, size_ != 0 ? static_cast<double>(size_) : kSmallestBurst);
  while (pacer.WantsMoreThan(figure.samples_size())) {
    Request burst = BurstOf(pacer.work());
    burst.first = LeadInFor(burst.count);
    const std::size_t messages = burst.first + burst.count;
    slots_.Poison(kPoisonByte, messages * burst.bytes);
    TimeBurst({.bytes = burst.bytes, .count = burst.first});
    data_has_crossed_ = true;
    const double micros = TimeBurst(burst);
    if (const auto fault = FindWrongByte(burst.bytes, messages)) {
      figure.set_fault(*fault);
      break;
    }
    const double bytes = static_cast<double>(burst.bytes) * burst.count;
    if (pacer.Record(bytes, micros, static_cast<double>(largest * MostMessagesOf(largest))))
      figure.add_samples(bytes / micros / 1e3);
  }
  Ask({});
  return figure;
}

PartnerMessage::Figure LinkMeter::TimeLatency(Duration length) {
  PartnerMessage::Figure figure;
  SamplePacer pacer(length, kFewestPings);
  while (pacer.WantsMoreThan(figure.samples_size())) {
    const Request pings{
        .bytes = kPingBytes, .count = static_cast<std::uint32_t>(pacer.work()), .echo = 1};
    slots_.Poison(kPoisonByte, pings.count * kPingBytes);
    const double micros = TimeRoundTrips(pings);
    if (const auto fault = FindWrongByte(kPingBytes, pings.count)) {
      figure.set_fault(*fault);
      break;
    }
    if (pacer.Record(pings.count, micros * pings.count, kMostInBurst))
      figure.add_samples(micros / 2);
  }
  Ask({});
  return figure;
}

void LinkMeter::Serve() {
  for (bool is_first = true;; is_first = false) {
    partner_.Await(port_, port_.Receive(kRequestTag, request_.Part(0, sizeof(Request))),
                   kSpinForLatency);
    const Request request = *static_cast<const Request*>(request_.data());
    // The other end asks again only once it has what it asked for before.
    if (!is_first) data_has_crossed_ = true;
    if (request.count == 0) return;
    const std::size_t messages = std::size_t{request.first} + request.count;
    if (request.bytes == 0 || request.bytes + kSourcePlaces * kSourceStride > source_bytes_ ||
        messages * request.bytes > slot_bytes_) {
      throw NicError("a request has been damaged on its way");
    }
    request.echo != 0 ? Echo(request) : SendBurst(request);
  }
}

// A slow link gets smaller messages, so that a burst still has several.
LinkMeter::Request LinkMeter::BurstOf(double bytes) const {
  constexpr std::size_t kPage = 4096;
  const auto wanted = static_cast<std::size_t>(bytes);
  const std::size_t each = size_ != 0 ? size_ : std::min(wanted / 4 / kPage * kPage, kUsualMessage);
  return {.bytes = static_cast<std::uint32_t>(each),
          .count = static_cast<std::uint32_t>(std::min(wanted / each, MostMessagesOf(each)))};
}

void LinkMeter::Ask(const Request& request) {
  *static_cast<Request*>(request_.data()) = request;
  partner_.Await(port_, port_.Send(connection_, kRequestTag, request_.Part(0, sizeof(Request))),
                 kSpinForLatency);
}

// The time runs from the request to the last byte, so nothing that was buffered can shorten it.
double LinkMeter::TimeBurst(const Request& request) {
  const auto offset = [&request](std::size_t i) { return (request.first + i) * request.bytes; };
  std::vector<NicPort::Ticket> tickets(request.count);
  for (std::size_t i = 0; i < tickets.size(); ++i)
    tickets[i] = port_.Receive(kDataTag, slots_.Part(offset(i), request.bytes));
  const Deadline start = std::chrono::steady_clock::now();
  Ask(request);
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    partner_.Await(port_, tickets[i], kSpinForBandwidth);
    slots_.StageIn(offset(i), request.bytes);
  }
  return MicrosSince(start);
}

// Returns the median.
double LinkMeter::TimeRoundTrips(const Request& request) {
  Ask(request);
  std::vector<double> micros(request.count);
  for (std::size_t i = 0; i < micros.size(); ++i) {
    const NicPort::Ticket answer = port_.Receive(kDataTag, slots_.Part(i * kPingBytes, kPingBytes));
    const Deadline start = std::chrono::steady_clock::now();
    source_.StageOut(PlaceInSource(i), kPingBytes);
    partner_.Await(port_,
                   port_.Send(connection_, kDataTag, source_.Part(PlaceInSource(i), kPingBytes)),
                   kSpinForLatency);
    partner_.Await(port_, answer, kSpinForLatency);
    slots_.StageIn(i * kPingBytes, kPingBytes);
    micros[i] = MicrosSince(start);
  }
  return Median(micros);
}

void LinkMeter::SendBurst(const Request& request) {
  std::vector<NicPort::Ticket> tickets(request.count);
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    const std::size_t place = PlaceInSource(request.first + i);
    source_.StageOut(place, request.bytes);
    tickets[i] = port_.Send(connection_, kDataTag, source_.Part(place, request.bytes));
    if (source_.is_staged()) port_.Progress();
  }
  for (const NicPort::Ticket ticket : tickets) partner_.Await(port_, ticket, kSpinForBandwidth);
}

void LinkMeter::Echo(const Request& request) {
  slots_.Poison(kPoisonByte, std::size_t{request.count} * request.bytes);
  for (std::size_t i = 0; i < request.count; ++i) {
    const NicSpan slot = slots_.Part(i * request.bytes, request.bytes);
    partner_.Await(port_, port_.Receive(kDataTag, slot), kSpinForLatency);
    slots_.StageIn(i * request.bytes, request.bytes);
    slots_.StageOut(i * request.bytes, request.bytes);
    partner_.Await(port_, port_.Send(connection_, kDataTag, slot), kSpinForLatency);
  }
}

std::optional<std::string> LinkMeter::FindWrongByte(std::size_t bytes, std::size_t count) {
  if (read_back_) memory_.queue.CopyNow(read_back_.get(), slots_.data(), bytes * count);
  const auto* found =
      static_cast<const std::uint8_t*>(read_back_ ? read_back_.get() : slots_.data());
  for (std::size_t message = 0; message < count; ++message, found += bytes) {
    const auto* sent =
        reinterpret_cast<const std::uint8_t*>(pattern_.data()) + PlaceInSource(message);
    if (std::memcmp(found, sent, bytes) == 0) continue;
    const auto [wrong, right] = std::mismatch(found, found + bytes, sent);
    return fmt::format("byte {} of a message of {} bytes arrived as {:#04x}, not {:#04x}",
                       wrong - found, bytes, *wrong, *right);
  }
  return std::nullopt;
}

}  // namespace benchwatch::jobs::network
