#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "benchwatch/v1/agent_service.grpc.pb.h"
#include "core/base/text.h"
#include "core/base/try_or_log.h"
#include "core/convert/convert.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "daemon/incidents/orders.h"
#include "daemon/rpc/services.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kLargestHeartbeat = 1U << 20U;
constexpr AgentTerms kTerms{.takes_hardware = true};
constexpr const char* kStreamFailed = "ending an agent's stream after an error";

using Reactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

bool Parse(const grpc::ByteBuffer& bytes, v1::AgentMessage& message) {
  grpc::ByteBuffer consumed = bytes;
  return grpc::SerializationTraits<v1::AgentMessage>::Deserialize(&consumed, &message).ok();
}

grpc::Status CheckSize(const v1::AgentMessage& message, std::size_t bytes) {
  const std::size_t results = message.results().measurements_size();
  if (results > kTerms.batch_results) {
    return {grpc::StatusCode::RESOURCE_EXHAUSTED,
            fmt::format("a batch of {} results is over the limit of {}", results,
                        kTerms.batch_results)};
  }
  const v1::HardwareBatch& hardware = message.results().hardware();
  if (std::cmp_greater(hardware.events_size(), HardwareBatch::kMostEvents) ||
      std::cmp_greater(hardware.readings_size(), HardwareBatch::kMostReadings)) {
    return {grpc::StatusCode::RESOURCE_EXHAUSTED,
            fmt::format("a batch may have up to {} events and {} readings",
                        HardwareBatch::kMostEvents, HardwareBatch::kMostReadings)};
  }
  if (!message.has_heartbeat() || bytes <= kLargestHeartbeat) return grpc::Status::OK;
  return {grpc::StatusCode::RESOURCE_EXHAUSTED,
          fmt::format("a heartbeat is over the limit of {} bytes; give the agent fewer jobs",
                      kLargestHeartbeat)};
}

grpc::Status NameIsTaken(const std::string& host) {
  return {grpc::StatusCode::ALREADY_EXISTS,
          fmt::format("another agent has the name {}; give this one its own with host = \"...\" in "
                      "its config, or if it replaces the other, run {}",
                      host, ShellLine({"benchwatch", "retire", host}))};
}

// The address that `call` comes from, unless that is this machine.
std::optional<std::string> RemoteAddressOf(const grpc::ServerContextBase& call) {
  // gRPC gives "ipv4:10.0.0.1:4711", or "ipv6:%5B::1%5D:4711".
  const std::string peer = absl::StrReplaceAll(call.peer(), {{"%5B", "["}, {"%5D", "]"}});
  const auto endpoint = ParseEndpoint(std::string_view(peer).substr(peer.find(':') + 1));
  if (!peer.starts_with("ipv") || !endpoint || endpoint->IsLoopback()) return std::nullopt;
  return endpoint->host;
}

// One agent's stream. It reads a message, stores it and answers it before it reads the next, which
// is the flow control. Orders come from other threads, and go out between answers.
class AgentStream final : public Reactor, public ConnectedAgents::Stream {
 public:
  AgentStream(const ServerContext& context, grpc::CallbackServerContext& call)
      : context_(context), call_(call) {
    RunOrEnd([this] {
      const grpc::Status status = BeginCall(context_, call_, Role::kAgent);
      status.ok() ? StartRead(&incoming_) : End(status);
    });
  }

  void OnReadDone(bool ok) override {
    if (!ok) return End(grpc::Status::OK);
    RunOrEnd([this] {
      if (!identity_) return HandleHello();
      Write([this, now = context_.clock.Now()](Store& store) { Handle(store, now); },
            [this] { Respond(); });
    });
  }

  // If the write has failed, so does the next read.
  void OnWriteDone(bool /*ok*/) override {
    std::unique_lock lock(mutex_);
    const bool answered = answering_;
    writing_ = false;
    // A write to the store may still use this stream, so it is cancelled rather than ended.
    if (!TryOrLog(context_.log, kStreamFailed, [&] { Flush(std::move(lock)); })) Disconnect();
    if (answered) StartRead(&incoming_);
  }

  void OnDone() override {
    if (identity_) {
      context_.agents.Leave(identity_->host, *this);
      if (welcomed_) context_.log.Info(fmt::format("agent {} has disconnected", identity_->host));
    }
    delete this;
  }

  void Send(const Orders& orders) override {
    std::unique_lock lock(mutex_);
    orders_ = orders;
    Flush(std::move(lock));
  }

  void Disconnect() override { call_.TryCancel(); }

 private:
  template <typename Step>
  void RunOrEnd(const Step& step) {
    if (TryOrLog(context_.log, kStreamFailed, step)) return;
    End({grpc::StatusCode::UNAVAILABLE, "the daemon had an error; its log gives the cause"});
  }

  void HandleHello() {
    v1::AgentMessage message;
    const AgentIdentity identity =
        Parse(incoming_, message) ? FromMessage<AgentIdentity>(message.hello()) : AgentIdentity();
    if (identity.host.empty() || identity.host.size() > kLongestName ||
        identity.Fingerprint().size() + identity.version.size() > kLongestName) {
      return End({grpc::StatusCode::INVALID_ARGUMENT,
                  "the first message must be a hello that names the host"});
    }
    if (const auto token = Authorize(context_, call_, Role::kAgent).token;
        token && token->name != identity.host) {
      return End({grpc::StatusCode::PERMISSION_DENIED,
                  fmt::format("this agent is enrolled as {0}; set host = \"{0}\" in its config, or "
                              "remove its state to join anew",
                              token->name)});
    }
    if (!context_.agents.Join(identity, *this)) return End(NameIsTaken(identity.host));
    identity_ = identity;
    // From here on, revoking the token ends this stream. It may have been revoked just before.
    const Authorization again = Authorize(context_, call_, Role::kAgent);
    if (!again.status.ok()) return End(again.status);
    if (again.token) context_.tokens.NoteUse(*again.token);
    // The orders are read on the writer's thread, so that they cannot overtake newer ones.
    Write(
        [this](Store& store) {
          is_duplicate_ = store.hosts().IsDuplicate(identity_->host, identity_->Fingerprint());
          if (is_duplicate_) return;
          effects_.orders[identity_->host] = OrdersFor(store, context_.processor.settings(),
                                                       identity_->host, context_.clock.Now());
        },
        [this] {
          if (is_duplicate_) return End(NameIsTaken(identity_->host));
          context_.log.Info(fmt::format("agent {} has connected", identity_->host));
          v1::DaemonMessage answer;
          AgentTerms terms = kTerms;
          terms.time = context_.clock.Now();
          ToMessage(terms, *answer.mutable_welcome());
          answer.mutable_welcome()->set_version(std::string(Version()));
          SendAnswer(std::move(answer));
        });
  }

  // A message stays as bytes until now, since it takes six times the room once it is parsed.
  void Handle(Store& store, TimePoint arrival) {
    google::protobuf::Arena arena;
    auto& message = *google::protobuf::Arena::CreateMessage<v1::AgentMessage>(&arena);
    message_status_ = Parse(incoming_, message) ? CheckSize(message, incoming_.Length())
                                                : grpc::Status(grpc::StatusCode::INVALID_ARGUMENT,
                                                               "that is no AgentMessage");
    if (!message_status_.ok()) return;
    if (message.has_heartbeat()) {
      auto report = FromMessage<AgentReport>(message.heartbeat());
      if (report.pairing.address_is_guess) {
        report.pairing.address = RemoteAddressOf(call_).value_or(report.pairing.address);
      }
      context_.processor.RecordHeartbeat(store, *identity_, report, effects_);
    }
    if (message.has_results()) StoreResults(store, message.results(), arrival);
  }

  void StoreResults(Store& store, const v1::ResultBatch& sent, TimePoint arrival) {
    Batch batch{.measurements = FromMessages<Measurement>(sent.measurements()),
                .only_host = identity_->host,
                .hardware = FromMessage<HardwareBatch>(sent.hardware())};
    // A time outside the range that results may have is ignored, so that no sum overflows.
    if (sent.has_time() && sent.time() > 0 && sent.time() < std::int64_t{1} << 58) {
      batch.clock_lead = FromMicros(sent.time()) - arrival;
    }
    for (const std::string& duplicate : duplicates_)
      store.hosts().AddDuplicate(identity_->host, duplicate);
    const Receipt receipt = context_.processor.Ingest(store, batch, effects_);
    for (const auto& [position, problem] : receipt.refusals) {
      context_.log.Warn(fmt::format("refused {} from {}: {}",
                                    Label(batch.measurements[position].key), identity_->host,
                                    problem.cause));
    }
    v1::Acknowledgement& answer = *acknowledgement_.emplace().mutable_acknowledgement();
    answer.set_number(sent.number());
    ToMessage(receipt, *answer.mutable_receipt());
  }

  void Respond() {
    incoming_.Clear();
    if (!message_status_.ok()) return End(message_status_);
    if (!acknowledgement_) return StartRead(&incoming_);
    duplicates_ = context_.agents.TakeDuplicates(identity_->host);
    SendAnswer(*std::exchange(acknowledgement_, std::nullopt));
  }

  void Write(Writer::Write write, std::function<void()> then) {
    context_.writer.Post(std::move(write),
                         [this, next = std::move(then)](const std::exception_ptr& error) {
                           RunOrEnd([&] {
                             if (error) return Fail(error);
                             context_.on_effects(std::exchange(effects_, {}));
                             next();
                           });
                         });
  }

  void Fail(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      context_.log.Warn(
          fmt::format("cannot store what {} sent: {}", identity_->host, OneLine(error)));
      End({grpc::StatusCode::UNAVAILABLE,
           fmt::format("the daemon cannot store results: {}", OneLine(error))});
    }
  }

  void SendAnswer(v1::DaemonMessage answer) {
    std::unique_lock lock(mutex_);
    answer_ = std::move(answer);
    welcomed_ = true;
    Flush(std::move(lock));
  }

  void End(grpc::Status status) {
    std::unique_lock lock(mutex_);
    ending_ = std::move(status);
    Flush(std::move(lock));
  }

  // Starts the next write, or ends the stream, unless a write is under way.
  void Flush(std::unique_lock<std::mutex> lock) {
    if (writing_ || (!ending_ && !answer_ && !(orders_ && welcomed_))) return;
    if (const auto ending = ending_) {
      writing_ = true;
      lock.unlock();
      return Finish(*ending);
    }
    answering_ = answer_.has_value();
    v1::DaemonMessage message = std::exchange(answer_, std::nullopt).value_or(v1::DaemonMessage());
    if (!answering_) ToMessage(*std::exchange(orders_, std::nullopt), *message.mutable_orders());
    const grpc::Slice bytes(message.SerializeAsString());
    outgoing_ = grpc::ByteBuffer(&bytes, 1);
    writing_ = true;
    lock.unlock();
    StartWrite(&outgoing_);
  }

  const ServerContext& context_;
  grpc::CallbackServerContext& call_;
  std::optional<AgentIdentity> identity_;  // Set once the agent is in ConnectedAgents.
  grpc::ByteBuffer incoming_;
  bool is_duplicate_ = false;
  // Other agents that were refused this name before our last acknowledgement. A further batch shows
  // that this agent was alive after that, so they are duplicates and not its replacements.
  std::set<std::string> duplicates_;
  // The outcome of storing `incoming_`, which is acted on once the write is on disk.
  grpc::Status message_status_;
  std::optional<v1::DaemonMessage> acknowledgement_;
  Effects effects_;

  std::mutex mutex_;
  bool welcomed_ = false;
  bool writing_ = false;  // Stays true once the stream has ended.
  bool answering_ = false;
  grpc::ByteBuffer outgoing_;
  std::optional<v1::DaemonMessage> answer_;
  std::optional<Orders> orders_;
  std::optional<grpc::Status> ending_;
};

class AgentService final
    : public v1::AgentService::WithRawCallbackMethod_Connect<v1::AgentService::Service> {
 public:
  explicit AgentService(const ServerContext& context) : context_(context) {}

  Reactor* Connect(grpc::CallbackServerContext* call) override {
    return new AgentStream(context_, *call);
  }

 private:
  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAgentService(const ServerContext& context) {
  return std::make_unique<AgentService>(context);
}

}  // namespace benchwatch::daemon
