#include "core/launch/worker_messages.h"

#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::worker_messages_test {
namespace {

WorkerMessage RoundTrip(const WorkerMessage& message) {
  std::string frame = EncodeWorkerMessage(message);
  return DecodeWorkerMessage(TakeFrame(frame).value());
}

TEST(WorkerMessages, BytesThatAreNotUtf8AreReplacedWhereverTheyAre) {
  const Measurement result =
      RoundTrip({.result = Measurement{.key = {.benchmark = "a\xFF\u00E9",
                                               .params = {{"\xC3", "\xE2\x82"}}},
                                       .command = {"\x80"}}})
          .result.value();
  EXPECT_EQ(result.key.benchmark, "a\uFFFD\u00E9");
  EXPECT_EQ(result.key.params, (TextMap{{"\uFFFD", "\uFFFD\uFFFD"}}));
  EXPECT_THAT(result.command, ElementsAre("\uFFFD"));
  EXPECT_EQ(RoundTrip({.error = "\xFF"}).error, "\uFFFD");
}

TEST(WorkerMessages, AnEmptyListOfGpusIsStillAMessage) {
  EXPECT_THAT(RoundTrip({.use = std::vector<GpuUse>()}).use.value(), IsEmpty());
}

TEST(WorkerMessages, AFrameIsTakenOnlyOnceAllOfItHasCome) {
  const std::string error(300, 'x');
  std::string received;
  std::vector<std::string> errors;
  for (const char byte :
       EncodeWorkerMessage({.error = error}) + EncodeWorkerMessage({.error = "y"})) {
    received += byte;
    if (const auto bytes = TakeFrame(received))
      errors.push_back(DecodeWorkerMessage(*bytes).error.value());
  }
  EXPECT_THAT(errors, ElementsAre(error, "y"));
  EXPECT_THAT(received, IsEmpty());
}

TEST(WorkerMessages, AWorkOrderKeepsItsJobsAndAnyBytesOfItsVariables) {
  const JobKinds kinds = jobs::BuiltInKinds();
  const WorkOrder sent{.jobs = {ReadJob(kinds, "j", "command", TextMap{{"shell", "true"}})},
                       .first_step = 2,
                       .visible = {.variables = {{"A", "\xFF"}}}};
  const WorkOrder received = DecodeWorkOrder(EncodeWorkOrder(sent), kinds);
  EXPECT_EQ(received.jobs.at(0).settings, sent.jobs[0].settings);
  EXPECT_TRUE(received.jobs.at(0).claims().visible_gpus);
  EXPECT_EQ(received.first_step, 2U);
  EXPECT_EQ(received.visible.variables, sent.visible.variables);
}

}  // namespace
}  // namespace benchwatch::worker_messages_test
