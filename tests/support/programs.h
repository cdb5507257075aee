#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json/json.h"
#include "core/os/process.h"
#include "core/os/temporary_folder.h"

namespace benchwatch {

// One of our built programs.
std::string Program(const std::string& name);

struct Finished {
  int status = -1;
  std::string output;  // Both stdout and stderr, without lines of progress.

  [[nodiscard]] Json json() const { return Json::Parse(output, "the output"); }
};

// Runs a program to its end.
Finished Execute(const std::vector<std::string>& arguments);

// A real daemon in a temporary folder.
class TestDaemon {
 public:
  explicit TestDaemon(const std::string& config = "");

  // Returns once it answers.
  void Start();
  void Kill();

  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }
  [[nodiscard]] std::string server() const { return "unix:" + folder_.File("benchwatch.sock"); }
  [[nodiscard]] std::string log() const { return ReadTextFile(folder_.File("daemon.log")); }
  [[nodiscard]] ChildProcess& process() { return *process_; }

  // Runs `benchwatch` against it.
  [[nodiscard]] Finished Client(std::vector<std::string> arguments) const;
  [[nodiscard]] std::vector<Json> Exported() const;

 private:
  TemporaryFolder folder_;
  std::optional<ChildProcess> process_;
};

}  // namespace benchwatch
