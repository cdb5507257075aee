#include "core/rpc/agent_link.h"

#include <grpcpp/channel.h>

#include <mutex>
#include <thread>
#include <utility>

#include "benchwatch/v1/agent_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {

class AgentLink::Stream {
 public:
  Stream(const Address& address, const AgentIdentity& identity, const std::stop_token& stop,
         std::function<void()> on_news)
      : stub_(OpenChannel(address), {}), cancel_on_stop_(stop, [this] { context_.TryCancel(); }) {
    Authorize(address, context_);
    stream_ = stub_.Connect(&context_);
    v1::AgentMessage hello;
    ToMessage(identity, *hello.mutable_hello());
    Write(hello);
    v1::DaemonMessage answer;
    while (!answer.has_welcome()) {
      if (!stream_->Read(&answer)) Fail();
    }
    terms_ = FromMessage<AgentTerms>(answer.welcome());
    reader_ = std::thread([this, notify = std::move(on_news)] { ReadToEnd(notify); });
  }

  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() {
    context_.TryCancel();
    Finish();
  }

  [[nodiscard]] const AgentTerms& terms() const { return terms_; }

  void Write(const v1::AgentMessage& message) {
    if (ending_ || !stream_->Write(message)) Fail();
  }

  std::optional<Acknowledgement> TakeAcknowledgement() {
    {
      const std::lock_guard lock(mutex_);
      if (acknowledgement_ || !closed_) return std::exchange(acknowledgement_, std::nullopt);
    }
    Fail();
  }

  std::optional<Orders> TakeOrders() {
    const std::lock_guard lock(mutex_);
    return std::exchange(orders_, std::nullopt);
  }

 private:
  void ReadToEnd(const std::function<void()>& notify) {
    for (bool open = true; open; notify()) {
      v1::DaemonMessage message;
      open = stream_->Read(&message);
      const std::lock_guard lock(mutex_);
      closed_ = !open;
      if (open && message.has_orders()) orders_ = FromMessage<Orders>(message.orders());
      if (open && message.has_acknowledgement()) {
        acknowledgement_ = {message.acknowledgement().number(),
                            FromMessage<Receipt>(message.acknowledgement().receipt())};
      }
    }
  }

  void Finish() {
    if (reader_.joinable()) reader_.join();
    if (!ending_) ending_ = stream_->Finish();
  }

  [[noreturn]] void Fail() {
    Finish();
    if (ending_->error_code() == grpc::StatusCode::UNAUTHENTICATED)
      throw TokenRefused({ending_->error_message()});
    throw Error({ending_->ok() ? "the daemon closed the stream" : ending_->error_message()});
  }

  v1::AgentService::Stub stub_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> cancel_on_stop_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::AgentMessage, v1::DaemonMessage>> stream_;
  std::optional<grpc::Status> ending_;
  AgentTerms terms_;
  std::thread reader_;

  std::mutex mutex_;
  std::optional<Acknowledgement> acknowledgement_;
  std::optional<Orders> orders_;
  bool closed_ = false;
};

AgentLink::AgentLink(const Address& address, const AgentIdentity& identity,
                     const std::stop_token& stop, std::function<void()> on_news) {
  try {
    stream_ = std::make_unique<Stream>(address, identity, stop, std::move(on_news));
  } catch (const Error&) {
    if (stop.stop_requested()) throw;
    if (std::string why = WhyUnreachable(address); !why.empty()) throw Error({std::move(why)});
    throw;
  }
}

AgentLink::~AgentLink() = default;

const AgentTerms& AgentLink::terms() const { return stream_->terms(); }

void AgentLink::SendHeartbeat(const AgentReport& report) {
  v1::AgentMessage message;
  ToMessage(report, *message.mutable_heartbeat());
  stream_->Write(message);
}

void AgentLink::SendResults(std::int64_t batch, std::span<const Measurement> measurements,
                            TimePoint now) {
  v1::AgentMessage message;
  message.mutable_results()->set_number(batch);
  message.mutable_results()->set_time(ToMicros(now));
  ToMessages(measurements, *message.mutable_results()->mutable_measurements());
  stream_->Write(message);
}

std::optional<Acknowledgement> AgentLink::TakeAcknowledgement() {
  return stream_->TakeAcknowledgement();
}

std::optional<Orders> AgentLink::TakeOrders() { return stream_->TakeOrders(); }

}  // namespace benchwatch
