#pragma once

#include <string>
#include <vector>

#include "core/json/json.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch {

inline std::string ChartFolder() { return TestFile("../packaging/helm/benchwatch"); }

// Values for the daemon on PostgreSQL.
inline constexpr const char* kOnPostgres =
    "daemon: {postgres: {connection: 'host=db user=benchwatch', passwordSecret: {name: db}}}\n";

// What `helm template` makes of the chart with some values. It needs helm and kubectl, but no
// cluster.
class RenderedChart {
 public:
  explicit RenderedChart(const std::string& values, const std::string& release = "benchwatch");

  // What helm said, if it refused the values.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] const std::vector<Json>& objects() const { return objects_; }

  // The first object of that kind whose name ends so. Throws Error if there is none.
  [[nodiscard]] Json Find(const std::string& kind, const std::string& ending = "") const;
  // The template of the pods of "agent" or "daemon".
  [[nodiscard]] Json Pod(const std::string& component) const;
  // The config file of "agent" or "daemon".
  [[nodiscard]] std::string Config(const std::string& component) const;

 private:
  std::string refusal_;
  std::vector<Json> objects_;
};

}  // namespace benchwatch
