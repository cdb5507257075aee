#include "core/rpc/agent_link.h"

#include <grpcpp/channel.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "benchwatch/v1/agent_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {

// This uses a completion queue, with one thread that sleeps until something happens. For its
// callback API, gRPC 1.51 keeps up to 16 threads that wake every second. With those, an idle agent
// on a large machine takes 0.18% of a core, and not 0.03%.
class AgentLink::Stream {
 public:
  Stream(const DaemonChannel& daemon, const AgentIdentity& identity, std::function<void()> on_event)
      : stub_(daemon.channel, {}), on_event_(std::move(on_event)) {
    Authorize(daemon.address, context_);
    ToMessage(identity, *queue_.emplace_back().mutable_hello());
    stream_ = stub_.PrepareAsyncConnect(&context_, &completions_);
    stream_->StartCall(&on_started_);
    poller_ = std::thread([this] { Poll(); });
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() {
    context_.TryCancel();
    poller_.join();
  }

  bool IsWelcomed() {
    const std::lock_guard lock(mutex_);
    ThrowIfEnded();
    return welcomed_;
  }

  [[nodiscard]] const AgentTerms& terms() const { return terms_; }

  void Send(v1::AgentMessage message) {
    const std::lock_guard lock(mutex_);
    ThrowIfEnded();
    if (message.has_heartbeat() && queue_.size() > 1 && queue_.back().has_heartbeat()) {
      queue_.pop_back();
    }
    queue_.push_back(std::move(message));
    if (queue_.size() == 1) WriteNext();
  }

  std::optional<Acknowledgement> TakeAcknowledgement() {
    const std::lock_guard lock(mutex_);
    if (!acknowledgement_) ThrowIfEnded();
    return std::exchange(acknowledgement_, std::nullopt);
  }

  std::optional<Orders> TakeOrders() {
    const std::lock_guard lock(mutex_);
    return std::exchange(orders_, std::nullopt);
  }

  void Flush(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [this] { return ended_ || (welcomed_ && queue_.empty()); });
    ThrowIfEnded();
    if (stop.stop_requested()) throw Error({"stopped"});
  }

 private:
  // The tag of an operation points to the method that handles its completion.
  using Handler = void (Stream::*)(bool ok);

  void Poll() {
    void* tag = nullptr;
    bool ok = false;
    while (completions_.Next(&tag, &ok)) {
      const std::lock_guard lock(mutex_);
      (this->**static_cast<Handler*>(tag))(ok);
      changed_.notify_all();
    }
  }

  void WriteNext() {
    if (!queue_.empty() && !finishing_) stream_->Write(queue_.front(), &on_written_);
  }

  void Finish() {
    finishing_ = true;
    stream_->Finish(&status_, &on_finished_);
  }

  void OnStarted(bool ok) {
    if (!ok) return Finish();
    WriteNext();
    stream_->Read(&received_, &on_read_);
  }

  void OnWritten(bool ok) {
    if (!ok) return;  // The read fails too, and finishes the stream.
    queue_.pop_front();
    WriteNext();
  }

  void OnRead(bool ok) {
    if (!ok) return Finish();
    if (received_.has_welcome() && !std::exchange(welcomed_, true)) {
      FromMessage(received_.welcome(), terms_);
    }
    if (received_.has_orders()) orders_ = FromMessage<Orders>(received_.orders());
    if (received_.has_acknowledgement()) {
      acknowledgement_ = {received_.acknowledgement().number(),
                          FromMessage<Receipt>(received_.acknowledgement().receipt())};
    }
    stream_->Read(&received_, &on_read_);
    on_event_();
  }

  void OnFinished(bool /*ok*/) {
    ended_ = true;
    completions_.Shutdown();
    on_event_();
  }

  void ThrowIfEnded() const {
    if (!ended_) return;
    if (status_.error_code() == grpc::StatusCode::UNAUTHENTICATED) {
      throw TokenRefused({status_.error_message()});
    }
    throw Error({status_.ok() ? "the daemon closed the stream" : status_.error_message()});
  }

  v1::AgentService::Stub stub_;
  grpc::CompletionQueue completions_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::AgentMessage, v1::DaemonMessage>> stream_;
  Handler on_started_ = &Stream::OnStarted;
  Handler on_written_ = &Stream::OnWritten;
  Handler on_read_ = &Stream::OnRead;
  Handler on_finished_ = &Stream::OnFinished;
  std::thread poller_;
  std::function<void()> on_event_;
  v1::DaemonMessage received_;
  AgentTerms terms_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<v1::AgentMessage> queue_;  // The first one is being written.
  bool welcomed_ = false;
  std::optional<Acknowledgement> acknowledgement_;
  std::optional<Orders> orders_;
  bool finishing_ = false;
  bool ended_ = false;
  grpc::Status status_;
};

AgentLink::AgentLink(const DaemonChannel& daemon, const AgentIdentity& identity,
                     std::function<void()> on_event)
    : stream_(std::make_unique<Stream>(daemon, identity, std::move(on_event))) {}

AgentLink::~AgentLink() = default;

bool AgentLink::IsWelcomed() const { return stream_->IsWelcomed(); }

const AgentTerms& AgentLink::terms() const { return stream_->terms(); }

void AgentLink::SendHeartbeat(const AgentReport& report) {
  v1::AgentMessage message;
  ToMessage(report, *message.mutable_heartbeat());
  stream_->Send(std::move(message));
}

void AgentLink::SendResults(std::int64_t batch, std::span<const Measurement> measurements,
                            TimePoint now, const HardwareBatch& hardware) {
  v1::AgentMessage message;
  message.mutable_results()->set_number(batch);
  message.mutable_results()->set_time(ToMicros(now));
  ToMessages(measurements, *message.mutable_results()->mutable_measurements());
  if (!hardware.empty()) ToMessage(hardware, *message.mutable_results()->mutable_hardware());
  stream_->Send(std::move(message));
}

std::optional<Acknowledgement> AgentLink::TakeAcknowledgement() {
  return stream_->TakeAcknowledgement();
}

std::optional<Orders> AgentLink::TakeOrders() { return stream_->TakeOrders(); }

void AgentLink::Flush(const std::stop_token& stop) { stream_->Flush(stop); }

}  // namespace benchwatch
