#include "tests/support/hook_server.h"

#include <httplib.h>

#include <mutex>
#include <thread>

namespace benchwatch {

struct HookServer::State {
  httplib::Server server;
  std::thread thread;
  int port = 0;

  std::mutex mutex;
  int status = 200;
  std::string retry_after;
  std::string unwanted_word;
  int unwanted_status = 0;
  int requests = 0;
  std::vector<std::string> bodies;
  httplib::Headers headers;
};

HookServer::HookServer() : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.server.Post("/hook.*", [&state](const httplib::Request& request,
                                        httplib::Response& response) {
    const std::lock_guard lock(state.mutex);
    ++state.requests;
    state.headers = request.headers;
    response.status =
        request.get_header_value("Content-Type") == "application/json" ? state.status : 415;
    if (state.unwanted_status != 0 && request.body.find(state.unwanted_word) != std::string::npos) {
      response.status = state.unwanted_status;
    }
    if (!state.retry_after.empty()) response.set_header("Retry-After", state.retry_after);
    if (response.status / 100 == 2) state.bodies.push_back(request.body);
  });
  state.port = state.server.bind_to_any_port("127.0.0.1");
  state.thread = std::thread([&state] { state.server.listen_after_bind(); });
  while (!state.server.is_running()) std::this_thread::yield();
}

HookServer::~HookServer() {
  state_->server.stop();
  state_->thread.join();
}

std::string HookServer::url() const {
  return "http://127.0.0.1:" + std::to_string(state_->port) + "/hook";
}

void HookServer::AnswerWith(int status, const std::string& retry_after) {
  const std::lock_guard lock(state_->mutex);
  state_->status = status;
  state_->retry_after = retry_after;
}

void HookServer::TurnDown(const std::string& word, int status) {
  const std::lock_guard lock(state_->mutex);
  state_->unwanted_word = word;
  state_->unwanted_status = status;
}

int HookServer::requests() const {
  const std::lock_guard lock(state_->mutex);
  return state_->requests;
}

std::vector<Json> HookServer::accepted() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<Json> bodies;
  for (const std::string& body : state_->bodies) bodies.push_back(Json::Parse(body, "webhook"));
  return bodies;
}

std::vector<std::string> HookServer::events() const {
  std::vector<std::string> events;
  for (const Json& body : accepted()) events.push_back(body["event"].AsText());
  return events;
}

std::string HookServer::header(const std::string& name) const {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->headers.find(name);
  return found == state_->headers.end() ? "" : found->second;
}

}  // namespace benchwatch
