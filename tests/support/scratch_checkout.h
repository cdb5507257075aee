#pragma once

#include <string>

#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch {

// A folder with a new git repository in "work", on the branch main.
class ScratchCheckout {
 public:
  ScratchCheckout() { Shell("git init -q -b main ."); }

  [[nodiscard]] std::string path() const { return folder_.File("work"); }
  // A path beside the checkout.
  [[nodiscard]] std::string Beside(const std::string& name) const { return folder_.File(name); }

  // Runs a shell line in the checkout, with none of the user's git settings. Returns its output.
  // NOLINTNEXTLINE(modernize-use-nodiscard): most lines are run for what they do.
  std::string Shell(const std::string& line) const {
    const Finished run = Execute(
        {"/bin/sh", "-ec",
         "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.org "
         "GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.org; "
         R"(mkdir -p "$0"; cd "$0"; )" +
             line,
         path()});
    EXPECT_EQ(run.status, 0) << line << "\n" << run.output;
    return std::string(Trim(run.output));
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace benchwatch
