// NicPort, on UCX's high-level interface UCP.

#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>

#include "jobs/device/nic_port.h"

namespace benchwatch::worker {
namespace {

using jobs::GpuAccess;
using jobs::NicError;
using jobs::NicSpan;

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

void Require(ucs_status_t status, const std::string& doing) {
  if (status != UCS_OK) throw NicError("UCX failed " + doing + ": " + ucs_status_string(status));
}

// Before version 1.14, UCX tells its choice of devices and transports only in text.
std::string Printed(const std::function<void(FILE*)>& print) {
  char* text = nullptr;
  std::size_t size = 0;
  FILE* stream = open_memstream(&text, &size);
  if (stream == nullptr) throw std::bad_alloc();
  print(stream);
  std::fclose(stream);
  const Owned<char*> owner(text, std::free);
  return {text, size};
}

// The kinds of memory that the memory domain `name` can register, as bits.
std::uint64_t RegistrableMemory(uct_component_h component, const std::string& name) {
  uct_md_config_t* config = nullptr;
  if (uct_md_config_read(component, nullptr, nullptr, &config) != UCS_OK) return 0;
  const Owned<uct_md_config_t*> config_owner(config, uct_config_release);
  uct_md_h domain = nullptr;
  if (uct_md_open(component, name.c_str(), config, &domain) != UCS_OK) return 0;
  const Owned<uct_md_h> domain_owner(domain, uct_md_close);
  uct_md_attr_t about{};
  return uct_md_query(domain, &about) == UCS_OK ? about.cap.reg_mem_types : 0;
}

// The same for an RDMA adapter. It includes GPU memory if the kernel's peer-memory driver is there.
std::uint64_t RegistrableMemory(const std::string& adapter) {
  uct_component_h* components = nullptr;
  unsigned count = 0;
  Require(uct_query_components(&components, &count), "to list its components");
  const Owned<uct_component_h*> owner(components, uct_release_component_list);
  for (unsigned i = 0; i < count; ++i) {
    uct_component_attr_t about{.field_mask = UCT_COMPONENT_ATTR_FIELD_NAME};
    if (uct_component_query(components[i], &about) == UCS_OK && std::strcmp(about.name, "ib") == 0)
      return RegistrableMemory(components[i], adapter);
  }
  return 0;
}

ucp_request_param_t ParamsFor(NicSpan span) {
  ucp_request_param_t params{};
  if (!span.on_gpu) {
    params.op_attr_mask = UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    params.memory_type = UCS_MEMORY_TYPE_HOST;
  }
  return params;
}

class UcxPort final : public jobs::NicPort {
 public:
  explicit UcxPort(std::string nic) : nic_(std::move(nic)) {
    OpenContext();
    const ucp_worker_params_t params{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                     .thread_mode = UCS_THREAD_MODE_SINGLE};
    ucp_worker_h worker = nullptr;
    Require(ucp_worker_create(context_.get(), &params, &worker), "to open " + nic_);
    worker_ = {worker, ucp_worker_destroy};
    Require(ucp_worker_get_efd(worker, &events_), "to give a descriptor");
  }

  ~UcxPort() override {
    for (const auto& [ticket, request] : requests_) {
      ucp_request_cancel(worker_.get(), request);
      ucp_request_free(request);
    }
  }

  // Without the flag, two ports of one machine would talk through shared memory.
  std::string Address() override {
    ucp_worker_attr_t about{};
    about.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS;
    about.address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY;
    Require(ucp_worker_query(worker_.get(), &about), "to give its address");
    std::string address(reinterpret_cast<const char*>(about.address), about.address_length);
    ucp_worker_release_address(worker_.get(), about.address);
    return address;
  }

  Connection Connect(const std::string& address) override {
    ucp_ep_params_t params{};
    params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                        UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.address = reinterpret_cast<const ucp_address_t*>(address.data());
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler = {[](void* port, ucp_ep_h /*endpoint*/, ucs_status_t status) {
                            static_cast<UcxPort*>(port)->failure_ = status;
                          },
                          this};
    ucp_ep_h endpoint = nullptr;
    Require(ucp_ep_create(worker_.get(), &params, &endpoint), "to connect from " + nic_);
    endpoints_.push_back(endpoint);
    return endpoints_.size() - 1;
  }

  // A lane reads "lane[0]:  2:tcp/eth0.0 md[1] -> md[1]/tcp/sysdev[255] rma_bw#0 am wireup". Lanes
  // that only set the connection up or keep it alive carry no data.
  std::string TransportOf(Connection connection) override {
    std::istringstream text(
        Printed([&](FILE* stream) { ucp_ep_print_info(endpoints_.at(connection), stream); }));
    std::set<std::string> names;
    for (std::string line; std::getline(text, line);) {
      const std::size_t end = line.find('/');
      const auto has = [&line](const char* word) { return line.find(word) != std::string::npos; };
      if (!has("lane[") || end == std::string::npos || !(has(" am") || has(" rma"))) continue;
      const std::size_t start = line.rfind(':', end) + 1;
      names.insert(line.substr(start, end - start));
    }
    std::string joined;
    for (const std::string& name : names) joined += (joined.empty() ? "" : "+") + name;
    return joined.empty() ? "unknown" : joined;
  }

  GpuAccess AccessTo(const std::string& gpu_backend) override {
    if (gpu_backend != "cuda" && gpu_backend != "hip") return GpuAccess::kNone;
    const std::uint64_t bit =
        std::uint64_t{1} << (gpu_backend == "cuda" ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_ROCM);
    ucp_context_attr_t about{.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    Require(ucp_context_query(context_.get(), &about), "to list its kinds of memory");
    if ((about.memory_types & bit) == 0) return GpuAccess::kNone;
    const std::size_t colon = nic_.find(':');
    const bool is_direct =
        colon != std::string::npos && (RegistrableMemory(nic_.substr(0, colon)) & bit) != 0;
    return is_direct ? GpuAccess::kDirect : GpuAccess::kLibrary;
  }

  // A key is the memory's address, followed by UCX's remote key.
  std::string Register(NicSpan span, std::shared_ptr<void> owner) override {
    const ucp_mem_map_params_t params{
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = span.data,
        .length = span.bytes};
    ucp_mem_h mapping = nullptr;
    Require(ucp_mem_map(context_.get(), &params, &mapping),
            "to register memory, for which `ulimit -l` may be too low");
    memory_.push_back(std::move(owner));
    mappings_.emplace_back(mapping, [this](ucp_mem_h old) { ucp_mem_unmap(context_.get(), old); });
    void* packed = nullptr;
    std::size_t size = 0;
    Require(ucp_rkey_pack(context_.get(), mapping, &packed, &size), "to make a remote key");
    const Owned<void*> packed_owner(packed, ucp_rkey_buffer_release);
    const auto address = reinterpret_cast<std::uint64_t>(span.data);
    return std::string(reinterpret_cast<const char*>(&address), sizeof(address))
        .append(static_cast<const char*>(packed), size);
  }

  Region OpenRegion(Connection connection, const std::string& key) override {
    RemoteMemory region{.endpoint = endpoints_.at(connection)};
    if (key.size() <= sizeof(region.address)) throw NicError("the remote key is cut short");
    std::memcpy(&region.address, key.data(), sizeof(region.address));
    ucp_rkey_h unpacked = nullptr;
    Require(ucp_ep_rkey_unpack(region.endpoint, key.data() + sizeof(region.address), &unpacked),
            "to use a remote key");
    region.key = {unpacked, ucp_rkey_destroy};
    regions_.push_back(std::move(region));
    return regions_.size() - 1;
  }

  Ticket Send(Connection connection, std::uint64_t tag, NicSpan span) override {
    const ucp_request_param_t params = ParamsFor(span);
    return Track(ucp_tag_send_nbx(endpoints_.at(connection), span.data, span.bytes, tag, &params));
  }

  Ticket Receive(std::uint64_t tag, NicSpan span) override {
    const ucp_request_param_t params = ParamsFor(span);
    return Track(ucp_tag_recv_nbx(worker_.get(), span.data, span.bytes, tag, ~0ULL, &params));
  }

  Ticket Write(Region region, std::size_t offset, NicSpan span) override {
    const ucp_request_param_t params = ParamsFor(span);
    const RemoteMemory& remote = regions_.at(region);
    return Track(ucp_put_nbx(remote.endpoint, span.data, span.bytes, remote.address + offset,
                             remote.key.get(), &params));
  }

  Ticket Read(Region region, std::size_t offset, NicSpan span) override {
    const ucp_request_param_t params = ParamsFor(span);
    const RemoteMemory& remote = regions_.at(region);
    return Track(ucp_get_nbx(remote.endpoint, span.data, span.bytes, remote.address + offset,
                             remote.key.get(), &params));
  }

  Ticket Flush(Connection connection) override {
    const ucp_request_param_t params{};
    return Track(ucp_ep_flush_nbx(endpoints_.at(connection), &params));
  }

  bool Progress() override {
    const bool has_moved = ucp_worker_progress(worker_.get()) > 0;
    if (failure_ != UCS_OK) Require(failure_, "on " + nic_);
    return has_moved;
  }

  bool IsDone(Ticket ticket) override {
    const auto found = requests_.find(ticket);
    if (found == requests_.end()) return true;
    const ucs_status_t status = ucp_request_check_status(found->second);
    if (status == UCS_INPROGRESS) return false;
    ucp_request_free(found->second);
    requests_.erase(found);
    if (status != UCS_OK) Require(status, "on " + nic_);
    return true;
  }

  int PrepareToSleep() override { return ucp_worker_arm(worker_.get()) == UCS_OK ? events_ : -1; }

 private:
  struct RemoteMemory {
    ucp_ep_h endpoint = nullptr;
    std::uint64_t address = 0;
    Owned<ucp_rkey_h> key;
  };

  void OpenContext() {
    // Because we ask to be told of a peer's failure, UCX sends over TCP in segments. With its small
    // default ones, the CPU would limit a fast link. A user's own values are kept.
    setenv("UCX_TCP_TX_SEG_SIZE", "256k", /*replace=*/0);
    setenv("UCX_TCP_RX_SEG_SIZE", "256k", /*replace=*/0);
    ucp_config_t* config = nullptr;
    Require(ucp_config_read(nullptr, nullptr, &config), "to read its UCX_* variables");
    const Owned<ucp_config_t*> config_owner(config, ucp_config_release);
    Require(ucp_config_modify(config, "NET_DEVICES", nic_.c_str()), "to choose " + nic_);
    const ucp_params_t params{.field_mask = UCP_PARAM_FIELD_FEATURES,
                              .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP};
    ucp_context_h context = nullptr;
    const ucs_status_t status = ucp_init(&params, config, &context);
    if (status != UCS_ERR_NO_DEVICE) Require(status, "to start");
    if (status == UCS_OK) context_ = {context, ucp_cleanup};
    // UCX starts without the NIC too, if it has shared memory.
    const auto print = [context](FILE* stream) { ucp_context_print_info(context, stream); };
    if (context_ && Printed(print).find("/" + nic_ + "\n") != std::string::npos) return;
    const char* allowed = std::getenv("UCX_TLS");
    throw NicError("UCX has no transport for " + nic_ +
                   (allowed != nullptr ? std::string(" with UCX_TLS=") + allowed : ""));
  }

  Ticket Track(ucs_status_ptr_t request) {
    if (UCS_PTR_IS_ERR(request)) Require(UCS_PTR_STATUS(request), "on " + nic_);
    if (request != nullptr) requests_[next_ticket_] = request;
    return next_ticket_++;
  }

  std::string nic_;
  ucs_status_t failure_ = UCS_OK;
  // Each of the next five needs those before it for as long as it lives.
  std::vector<std::shared_ptr<void>> memory_;
  Owned<ucp_context_h> context_;
  std::vector<Owned<ucp_mem_h>> mappings_;
  Owned<ucp_worker_h> worker_;
  std::vector<RemoteMemory> regions_;
  std::vector<ucp_ep_h> endpoints_;  // The worker owns them.
  std::unordered_map<Ticket, void*> requests_;
  Ticket next_ticket_ = 0;
  int events_ = -1;
};

class UcxLibrary final : public jobs::NicLibrary {
 public:
  std::string Version() override { return ucp_get_version_string(); }

  std::unique_ptr<jobs::NicPort> Open(const std::string& nic,
                                      const std::map<std::string, std::string>& settings) override {
    for (const auto& [name, value] : settings) setenv(name.c_str(), value.c_str(), 1);
    return std::make_unique<UcxPort>(nic);
  }
};

}  // namespace
}  // namespace benchwatch::worker

extern "C" __attribute__((visibility("default"))) benchwatch::jobs::NicLibrary*
BenchwatchNicLibrary1() {
  return new benchwatch::worker::UcxLibrary();
}
