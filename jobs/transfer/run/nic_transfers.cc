#include "jobs/transfer/run/nic_transfers.h"

#include <algorithm>

#include "jobs/common/nics.h"
#include "jobs/common/run/nic_library.h"

namespace benchwatch::jobs::transfer {
namespace {

using NicClock = std::chrono::steady_clock;

// An end sleeps once nothing has happened for the first of these, for at most the second.
constexpr Duration kNicSpin = std::chrono::milliseconds(2);
constexpr Duration kNicSleep = std::chrono::milliseconds(1);
constexpr Duration kBetweenChecks = std::chrono::milliseconds(100);

void AddMicros(NicClock::time_point start, std::uint32_t position, int repeats,
               RankTransfers& own) {
  (*own.mutable_micros())[position] +=
      std::chrono::duration<double, std::micro>(NicClock::now() - start).count() / repeats;
}

RankTransfers::End& EntryOf(std::uint32_t position, End end, RankTransfers& own) {
  return (*(end == End::kSource ? own.mutable_sources() : own.mutable_destinations()))[position];
}

}  // namespace

NicTransfers::NicTransfers(const TransferTest& test, const TransferSettings& settings,
                           const Machine& machine, DevicePool& pool)
    : test_(test), settings_(settings), machine_(machine), pool_(pool) {
  for (std::uint32_t position = 0; position < test.transfers.size(); ++position) {
    const Transfer& transfer = test.transfers[position];
    for (const End end : {End::kSource, End::kDestination}) {
      if (IsNic(transfer.executor) && BufferAt(transfer, end).rank == machine.rank)
        AddEnd(position, end);
    }
  }
}

NicPort& NicTransfers::PortOf(const std::string& nic) {
  if (!library_) library_ = LoadNicLibrary();
  if (!ports_.contains(nic))
    ports_.emplace(nic, OpenNic(*library_, nic, UcxVariablesFor(settings_.nic, nic)));
  return *ports_.at(nic);
}

void NicTransfers::AddEnd(std::uint32_t position, End end) {
  const Transfer& transfer = test_.transfers[position];
  const TransferWork& work =
      buffers_.try_emplace(position, transfer, settings_, machine_.devices, pool_, machine_.rank)
          .first->second.work();
  const Buffer& buffer = BufferAt(transfer, end);
  const Device* gpu = IsOnGpu(buffer.kind) ? FindGpu(machine_.devices, buffer.index) : nullptr;
  const std::string nic = NicAt(transfer, end, machine_);
  NicPort& port = PortOf(nic);
  // Over TCP, UCX imitates remote reads and writes, and not every release can on GPU memory.
  const GpuAccess access =
      gpu != nullptr && IsRdmaNic(nic) ? port.AccessTo(gpu->backend) : GpuAccess::kNone;
  const NicSpan span{
      end == End::kSource ? const_cast<float*>(work.sources[0]) : work.destinations[0],
      transfer.bytes, gpu != nullptr};
  ends_.push_back({position, end, end == ExecutingEnd(transfer), nic, &port, access,
                   NicBuffer(span, nullptr, gpu != nullptr ? pool_.QueueOf(*gpu) : pool_.host(),
                             access, port)});
}

void NicTransfers::Describe(RankTransfers& own) {
  for (const OwnEnd& end : ends_) {
    RankTransfers::End& entry = EntryOf(end.position, end.end, own);
    entry.set_name(end.nic);
    if (end.executes) continue;
    entry.set_address(end.port->Address());
    entry.set_key(end.buffer.key());
  }
}

void NicTransfers::Connect(const RankTransfers& all, RankTransfers& own) {
  for (OwnEnd& end : ends_) {
    const Transfer& transfer = test_.transfers[end.position];
    TextMap environment;
    if (end.executes) {
      const RankTransfers::End& other =
          (end.end == End::kSource ? all.destinations() : all.sources()).at(end.position);
      for (int pair = 0; pair < transfer.sub_executors; ++pair) {
        end.connections.push_back(end.port->Connect(other.address()));
        end.regions.push_back(end.port->OpenRegion(end.connections.back(), other.key()));
      }
      environment =
          NicEnvironment(*library_, end.nic, end.port->TransportOf(end.connections.front()));
    }
    if (IsOnGpu(BufferAt(transfer, end.end).kind))
      environment[kGpuMemory] = DescribeGpuAccess(end.access, /*transport=*/"");
    EntryOf(end.position, end.end, own)
        .mutable_environment()
        ->insert(environment.begin(), environment.end());
  }
}

void NicTransfers::Prepare(RankTransfers& own) {
  for (OwnEnd& end : ends_) {
    const std::size_t bytes = test_.transfers[end.position].bytes;
    if (end.end == End::kDestination) {
      end.buffer.Poison(buffers_.at(end.position).poison_byte(), bytes);
    } else if (end.buffer.is_staged()) {
      const NicClock::time_point start = NicClock::now();
      end.buffer.StageOut(0, bytes);
      AddMicros(start, end.position, 1, own);
    }
  }
}

// Each queue pair takes one slice, in requests of at most a chunk.
void NicTransfers::Post(OwnEnd& own) {
  const TransferWork& work = buffers_.at(own.position).work();
  const std::size_t chunk = settings_.nic.chunk_bytes;
  for (std::size_t pair = 0; pair < own.connections.size(); ++pair) {
    const Slice slice = SliceOf(work, pair);
    const std::size_t end = slice.end * sizeof(float);
    for (int repeat = 0; repeat < settings_.sampling.sub_iterations; ++repeat) {
      for (std::size_t at = slice.begin * sizeof(float); at < end; at += chunk) {
        const NicSpan part = own.buffer.Part(at, std::min(chunk, end - at));
        own.pending.push_back(own.end == End::kSource
                                  ? own.port->Write(own.regions[pair], at, part)
                                  : own.port->Read(own.regions[pair], at, part));
      }
    }
    own.pending.push_back(own.port->Flush(own.connections[pair]));
  }
  own.is_timed = true;
}

// The other end may have to help, so it keeps its port going until an empty message says that the
// transfer is over. That message has the transfer's position as its tag.
void NicTransfers::Move(const std::function<void()>& check, RankTransfers& own) {
  std::vector<NicPort*> ports;
  ports.reserve(ports_.size());
  for (const auto& [nic, port] : ports_) ports.push_back(port.get());
  for (OwnEnd& end : ends_) {
    if (!end.executes) end.pending = {end.port->Receive(end.position, {})};
  }
  const NicClock::time_point start = NicClock::now();
  for (OwnEnd& end : ends_) {
    if (end.executes) Post(end);
  }
  NicClock::time_point last_event = start;
  NicClock::time_point last_check = start;
  while (!std::ranges::all_of(ends_, [](const OwnEnd& end) { return end.pending.empty(); })) {
    const NicClock::time_point now = NicClock::now();
    if (now - last_event > kNicSpin) SleepOnPorts(ports, -1, kNicSleep);
    if (std::ranges::count_if(ports, &NicPort::Progress) > 0) last_event = NicClock::now();
    for (OwnEnd& end : ends_) {
      while (!end.pending.empty() && end.port->IsDone(end.pending.back())) end.pending.pop_back();
      if (!end.pending.empty() || !std::exchange(end.is_timed, false)) continue;
      AddMicros(start, end.position, settings_.sampling.sub_iterations, own);
      end.pending = {end.port->Send(end.connections.front(), end.position, {})};
    }
    if (now - last_check < kBetweenChecks) continue;
    last_check = now;
    check();
  }
}

void NicTransfers::Deliver(RankTransfers& own) {
  for (OwnEnd& end : ends_) {
    if (end.end != End::kDestination || !end.buffer.is_staged()) continue;
    const NicClock::time_point start = NicClock::now();
    end.buffer.StageIn(0, test_.transfers[end.position].bytes);
    AddMicros(start, end.position, 1, own);
  }
}

void NicTransfers::Check(std::optional<std::string> (TransferBuffers::*find)(),
                         RankTransfers& own) {
  for (auto& [position, buffers] : buffers_) {
    if (const auto fault = (buffers.*find)()) (*own.mutable_faults())[position] = *fault;
  }
}

}  // namespace benchwatch::jobs::transfer
