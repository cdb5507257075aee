#include <fmt/core.h>

#include "benchwatch/v1/agent_service.grpc.pb.h"
#include "core/model/wording.h"
#include "core/wire/convert.h"
#include "daemon/rpc/services.h"

namespace benchwatch {
namespace {

// One agent's stream. Exactly one thing is ever under way: a read, a write to the store, or an
// answer. That is the flow control, and it is why nothing here needs a lock.
class AgentStream final : public grpc::ServerBidiReactor<v1::AgentMessage, v1::DaemonMessage> {
 public:
  explicit AgentStream(const ServerContext& context) : context_(context) { StartRead(&message_); }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    if (!identity_) return Greet();
    if (message_.has_heartbeat()) return RecordHeartbeat();
    if (message_.has_results()) return StoreResults();
    StartRead(&message_);
  }

  void OnWriteDone(bool ok) override { ok ? StartRead(&message_) : Finish(grpc::Status::OK); }

  void OnDone() override {
    if (identity_) {
      context_.roster.Leave(identity_->host);
      context_.log.Info(fmt::format("agent {} has disconnected", identity_->host));
    }
    delete this;
  }

 private:
  void Greet() {
    const AgentIdentity identity = FromWire(message_.hello());
    if (identity.host.empty() || identity.host.size() > kLongestName) {
      return Finish({grpc::StatusCode::INVALID_ARGUMENT,
                     "the first message must be a hello that names the host"});
    }
    if (!context_.roster.Join(identity)) {
      return Finish({grpc::StatusCode::ALREADY_EXISTS,
                     fmt::format("another agent is connected as {}; give this one its own name "
                                 "with host = \"...\" in its config",
                                 identity.host)});
    }
    identity_ = identity;
    context_.log.Info(fmt::format("agent {} has connected", identity.host));
    ToWire(context_.terms, *answer_.mutable_welcome());
    StartWrite(&answer_);
  }

  void RecordHeartbeat() {
    context_.writer.Post(
        [this](Store& store) {
          result_ =
              context_.ingest.TakeHeartbeat(store, *identity_, FromWire(message_.heartbeat()));
        },
        [this](const std::exception_ptr& error) {
          if (error) return Fail(error);
          if (result_.queued_notices) context_.on_notices();
          StartRead(&message_);
        });
  }

  void StoreResults() {
    batch_ = {.measurements = ListFromWire(message_.results().measurements())};
    context_.writer.Post(
        [this](Store& store) { result_ = context_.ingest.Take(store, batch_); },
        [this](const std::exception_ptr& error) { error ? Fail(error) : Acknowledge(); });
  }

  void Acknowledge() {
    if (result_.queued_notices) context_.on_notices();
    for (const auto& [position, problem] : result_.receipt.refusals) {
      context_.log.Warn(fmt::format("refused {} from {}: {}",
                                    Label(batch_.measurements[position].key), identity_->host,
                                    problem.cause));
    }
    answer_.Clear();
    answer_.mutable_acknowledgement()->set_number(message_.results().number());
    ToWire(result_.receipt, *answer_.mutable_acknowledgement()->mutable_receipt());
    batch_ = {};
    StartWrite(&answer_);
  }

  void Fail(const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      context_.log.Warn(
          fmt::format("cannot store what {} sent: {}", identity_->host, OneLine(error)));
      Finish({grpc::StatusCode::UNAVAILABLE,
              fmt::format("the daemon cannot store results: {}", OneLine(error))});
    }
  }

  const ServerContext& context_;
  std::optional<AgentIdentity> identity_;  // Set once the agent is on the roster.
  v1::AgentMessage message_;
  v1::DaemonMessage answer_;
  Batch batch_;
  IngestResult result_;
};

class AgentService final : public v1::AgentService::CallbackService {
 public:
  explicit AgentService(const ServerContext& context) : context_(context) {}

  grpc::ServerBidiReactor<v1::AgentMessage, v1::DaemonMessage>* Connect(
      grpc::CallbackServerContext* /*call*/) override {
    return new AgentStream(context_);
  }

 private:
  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAgentService(const ServerContext& context) {
  return std::make_unique<AgentService>(context);
}

}  // namespace benchwatch
