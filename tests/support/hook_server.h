#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/json/json.h"

namespace benchwatch {

// A webhook receiver on loopback. Thread-safe.
class HookServer {
 public:
  HookServer();
  ~HookServer();

  [[nodiscard]] std::string url() const;

  // What it answers from now on; at first, 200. A `retry_after` that is not empty is sent too.
  void AnswerWith(int status, const std::string& retry_after = "");

  // Answers with `status` from now on if a body holds `word`.
  void TurnDown(const std::string& word, int status);

  // Every request, and the JSON bodies of those that it accepted.
  [[nodiscard]] int requests() const;
  [[nodiscard]] std::vector<Json> accepted() const;
  [[nodiscard]] std::vector<std::string> events() const;
  // Of the last request.
  [[nodiscard]] std::string header(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace benchwatch
