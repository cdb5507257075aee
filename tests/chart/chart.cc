#include "tests/chart/chart.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace benchwatch {

RenderedChart::RenderedChart(const std::string& values, const std::string& release) {
  const TemporaryFolder folder;
  const std::string no_cluster = "KUBECONFIG=" + folder.File("none");
  WriteFile(folder.File("values.yaml"), values);
  const Finished yaml =
      Execute({"/usr/bin/env", no_cluster, "helm", "template", release, ChartFolder(),
               "--namespace=lab", "--kube-version=1.30.0", "--values", folder.File("values.yaml")});
  if (yaml.status != 0) {
    refusal_ = yaml.output;
    return;
  }
  // An empty patch of a local file only turns its YAML into JSON.
  WriteFile(folder.File("objects.yaml"), yaml.output);
  const Finished json = Execute({"/usr/bin/env", no_cluster, "kubectl", "patch", "--local",
                                 "--type=merge", "--patch={}", R"(--output=jsonpath={@}{"\n"})",
                                 "--filename", folder.File("objects.yaml")});
  for (const std::string& line : Split(json.output, "\n")) {
    objects_.push_back(Json::Parse(line, line));
  }
}

Json RenderedChart::Find(const std::string& kind, const std::string& ending) const {
  for (const Json& object : objects_) {
    if (object["kind"].AsText() != kind) continue;
    if (object["metadata"]["name"].AsText().ends_with(ending)) return object;
  }
  throw Error({"the chart has no such " + kind + ". " + refusal_});
}

Json RenderedChart::Pod(const std::string& component) const {
  return Find(component == "agent" ? "DaemonSet" : "Deployment")["spec"]["template"];
}

std::string RenderedChart::Config(const std::string& component) const {
  return Find("ConfigMap", component)["data"][component + ".toml"].AsText();
}

}  // namespace benchwatch
