// Today's protocol has all of the release's, and today's daemon answers the release's messages.

#include <absl/strings/escaping.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <memory>

#include "core/base/text.h"
#include "core/os/descriptor.h"
#include "tests/release/recording.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::protocol_test {
namespace {

namespace protobuf = google::protobuf;

// The definitions in a FileDescriptorSet.
class Protocol {
 public:
  explicit Protocol(const std::string& path) {
    protobuf::FileDescriptorSet set;
    EXPECT_TRUE(set.ParseFromString(ReadBytes(path)));
    for (const auto& file : set.file()) files_.push_back(pool_.BuildFile(file));
  }

  // One line for each field, enum value and call, with all that a peer or a program relies on.
  [[nodiscard]] std::set<std::string> Declarations() const {
    std::set<std::string> lines;
    for (const protobuf::FileDescriptor* file : files_) {
      for (int i = 0; i < file->message_type_count(); ++i) Add(*file->message_type(i), lines);
      for (int i = 0; i < file->enum_type_count(); ++i) Add(*file->enum_type(i), lines);
      for (int i = 0; i < file->service_count(); ++i) Add(*file->service(i), lines);
    }
    return lines;
  }

  // `path` is "/package.Service/Method".
  [[nodiscard]] const protobuf::MethodDescriptor& Method(const std::string& path) const {
    return *pool_.FindMethodByName(Join(Split(path, "/"), "."));
  }

 private:
  static void Add(const protobuf::Descriptor& message, std::set<std::string>& lines) {
    for (int i = 0; i < message.field_count(); ++i) {
      const protobuf::OneofDescriptor* oneof = message.field(i)->real_containing_oneof();
      lines.insert(Join({message.full_name(), oneof != nullptr ? oneof->name() : "",
                         message.field(i)->DebugString()},
                        " "));
    }
    for (int i = 0; i < message.nested_type_count(); ++i) Add(*message.nested_type(i), lines);
    for (int i = 0; i < message.enum_type_count(); ++i) Add(*message.enum_type(i), lines);
  }

  static void Add(const protobuf::EnumDescriptor& type, std::set<std::string>& lines) {
    for (int i = 0; i < type.value_count(); ++i) {
      lines.insert(type.full_name() + " " + type.value(i)->DebugString());
    }
  }

  static void Add(const protobuf::ServiceDescriptor& service, std::set<std::string>& lines) {
    for (int i = 0; i < service.method_count(); ++i) {
      lines.insert(service.full_name() + " " + service.method(i)->DebugString());
    }
  }

  protobuf::DescriptorPool pool_;
  std::vector<const protobuf::FileDescriptor*> files_;
};

Json Decode(const protobuf::Descriptor* type, const std::string& bytes) {
  protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<protobuf::Message> message(factory.GetPrototype(type)->New());
  EXPECT_TRUE(message->ParseFromString(bytes));
  protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  EXPECT_TRUE(protobuf::util::MessageToJsonString(*message, &text, options).ok());
  return Json::Parse(text, text);
}

// A call of any method, in raw bytes. On the wire, a unary call is a stream of one message.
class RawCall {
 public:
  RawCall(const std::string& server, std::string method)
      : method_(std::move(method)),
        channel_(grpc::CreateChannel(server, grpc::InsecureChannelCredentials())) {
    context_.set_deadline(std::chrono::system_clock::now() + 2min);
    stream_.reset(grpc::internal::ClientReaderWriterFactory<Bytes, Bytes>::Create(
        channel_.get(), {method_.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context_));
  }

  void Write(const std::string& bytes) {
    const grpc::Slice slice(bytes);
    EXPECT_TRUE(stream_->Write(Bytes(&slice, 1)));
  }

  // Nothing once the call has ended.
  std::optional<std::string> Read() {
    Bytes buffer;
    grpc::Slice slice;
    if (!stream_->Read(&buffer) || !buffer.DumpToSingleSlice(&slice).ok()) return std::nullopt;
    return std::string(slice.begin(), slice.end());
  }

  void CloseWriting() { stream_->WritesDone(); }
  grpc::Status Finish() { return stream_->Finish(); }

 private:
  using Bytes = grpc::ByteBuffer;

  std::string method_;
  std::shared_ptr<grpc::Channel> channel_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<Bytes, Bytes>> stream_;
};

class ReleasedMessages : public testing::Test {
 protected:
  static std::string Bytes(const Json& hexadecimal) {
    return absl::HexStringToBytes(hexadecimal.AsText());
  }

  void ReplayUnary(const Json& recorded) {
    const std::string method = recorded["method"].AsText();
    RawCall call(daemon_.server(), method);
    call.Write(Bytes(recorded["requests"].Items().at(0)));
    call.CloseWriting();
    const std::optional<std::string> reply = call.Read();
    const grpc::Status status = call.Finish();
    ASSERT_TRUE(status.ok()) << method << ": " << status.error_message();
    const protobuf::Descriptor* type = protocol_.Method(method).output_type();
    ExpectKeeps(Decode(type, Bytes(recorded["replies"].Items().at(0))),
                Decode(type, reply.value_or("")), method, varying_);
  }

  // Each hello and each batch is followed by its answer, as the release's agent waits for it.
  void ReplayStream(const Json& recorded) {
    const std::string method = recorded["method"].AsText();
    const protobuf::MethodDescriptor& connect = protocol_.Method(method);
    const auto is_answer = [](const Json& reply) {
      return reply["orders"].type() == Json::Type::kNull;
    };
    std::vector<Json> answers;
    for (const Json& bytes : recorded["replies"].Items()) {
      const Json reply = Decode(connect.output_type(), Bytes(bytes));
      if (is_answer(reply)) answers.push_back(reply);
    }

    RawCall call(daemon_.server(), method);
    std::size_t answered = 0;
    for (const Json& request : recorded["requests"].Items()) {
      call.Write(Bytes(request));
      const Json message = Decode(connect.input_type(), Bytes(request));
      if (message["heartbeat"].type() != Json::Type::kNull) continue;
      Json reply;
      do {
        reply = Decode(connect.output_type(), call.Read().value());
      } while (!is_answer(reply));
      ExpectKeeps(answers.at(answered++), reply, method, varying_);
    }
    EXPECT_TRUE(Eventually([this] { return Host()["jobs"].Items().size() == 3; }));
  }

  [[nodiscard]] Json Host() const {
    return daemon_.Client({"status", "--json"}).json()["hosts"].Items().at(0);
  }

  // Times of the wall clock, and what the daemon draws or takes from its machine.
  const std::set<std::string> varying_{"time",    "opened",  "announced", "resolved",
                                       "closed",  "created", "expires",   "revoked",
                                       "version", "secret",  "server",    "channels"};
  const Protocol protocol_{ReleaseFile("protocol.desc")};
  TestDaemon daemon_{"[listen]\ngrpc = '127.0.0.1:0'"};
};

TEST(ReleasedProtocol, KeepsEveryFieldEnumValueAndCall) {
  const std::set<std::string> released = Protocol(ReleaseFile("protocol.desc")).Declarations();
  const std::set<std::string> today = Protocol(TODAYS_PROTOCOL).Declarations();
  ASSERT_THAT(released, Not(IsEmpty()));
  for (const std::string& declaration : released) {
    EXPECT_TRUE(today.contains(declaration)) << "removed or changed: " << declaration;
  }
}

TEST_F(ReleasedMessages, OfTheClientGetTheSameReplies) {
  for (const Json& call : ReleaseLines("client_calls.jsonl")) ReplayUnary(call);
}

TEST_F(ReleasedMessages, OfTheAgentEnrolItAndStoreItsResults) {
  const std::vector<Json> calls = ReleaseLines("agent_calls.jsonl");
  ASSERT_THAT(calls, SizeIs(2));
  ReplayUnary(calls[0]);
  ReplayStream(calls[1]);

  EXPECT_EQ(Host()["labels"]["rack"].AsText(), "3");
  const std::vector<Json> stored = daemon_.Exported();
  const std::vector<Json> released = ReleaseLines("agent_results.jsonl");
  ASSERT_EQ(stored.size(), released.size());
  for (std::size_t i = 0; i < stored.size(); ++i) {
    // The daemon corrects the times, because the recorded agent's clock seems to be far behind.
    ExpectKeeps(released[i], stored[i], "export", {"time"});
  }
}

}  // namespace
}  // namespace benchwatch::protocol_test
