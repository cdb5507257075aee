#include "client/commands.h"
#include "client/common.h"
#include "client/upload/checkout_option.h"
#include "client/upload/upload.h"

namespace benchwatch::client {
namespace {

ExitStatus Submit(const Settings& flags) {
  Upload upload(flags, Upload::Kind::kFresh);
  upload.Send();
  flags.Has("json") ? PrintJson(upload.SummaryJson()) : Print(upload.Summary());
  return upload.status();
}

}  // namespace

Command SubmitCommand() {
  return {.name = "submit",
          .summary = "Send fresh results to the daemon, which may alert",
          .examples = {"benchwatch submit nightly.jsonl",
                       "benchwatch submit out.json --pool ci-h100 --commit \"$GITHUB_SHA\"",
                       "benchwatch run --json | benchwatch submit -"},
          .options = WithFileOptions({CheckoutOption(ResultAge::kFresh), JsonOption()}),
          .run = Submit};
}

}  // namespace benchwatch::client
