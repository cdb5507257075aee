// Stands in for NVML, rocm_smi, AMD SMI and rocBLAS at once. Built with NEWER_RELEASE it has the
// calls and layouts of CUDA 13, of ROCm 6 on an MI300 and of AMD SMI 27; without, those of CUDA 12,
// ROCm 5.2 and AMD SMI 26.

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kNotSupported = 3;

#ifdef NEWER_RELEASE
constexpr int kRates = 33;
#else
constexpr int kRates = 32;
#endif

struct Frequencies {
#ifdef NEWER_RELEASE
  bool has_deep_sleep;
#endif
  std::uint32_t num_supported;
  std::uint32_t current;
  std::uint64_t frequency[kRates];
};

struct PcieBandwidth {
  Frequencies transfer_rate;
  std::uint32_t lanes[kRates];
};

// It writes the whole structure, as the real library does.
void SetRates(Frequencies& rates, std::uint64_t current) {
  rates = {.num_supported = 3, .current = 1, .frequency = {1'000'000, current, 3'000'000}};
}

int Give(char* text, const char* value) { return std::snprintf(text, 32, "%s", value) > 0 ? 0 : 1; }

template <typename Number, typename Value>
int Give(Number* number, Value value) {
  *number = static_cast<Number>(value);
  return 0;
}

int pending_xids = 0;

#ifdef NEWER_RELEASE
constexpr int kAmdSmiVersion = 27;
#else
constexpr int kAmdSmiVersion = 26;
#endif

// The handles of AMD SMI's two sockets and of their GPUs point to their PCI addresses.
std::uint64_t amd_addresses[] = {0x0300, 0xc100};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are the vendors' names.
extern "C" {

int nvmlInit_v2() { return Give(&pending_xids, 2); }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** gpu) {
  *gpu = &pending_xids;
  return std::strcmp(address, "0000:c1:00.0") == 0 ? 0 : 6;
}
int nvmlSystemGetDriverVersion(char* text, unsigned) { return Give(text, "580.1"); }
int nvmlDeviceGetVbiosVersion(void*, char* text, unsigned) { return Give(text, "96.00"); }
int nvmlDeviceGetEnforcedPowerLimit(void*, unsigned* milliwatts) {
  return Give(milliwatts, 700'000);
}
int nvmlDeviceGetClockInfo(void*, int clock, unsigned* mhz) {
  return Give(mhz, clock == 1 ? 1980 : 2619);
}
int nvmlDeviceGetPowerUsage(void*, unsigned* milliwatts) { return Give(milliwatts, 412'300); }
int nvmlDeviceGetCurrPcieLinkGeneration(void*, unsigned* generation) { return Give(generation, 5); }
int nvmlDeviceGetCurrPcieLinkWidth(void*, unsigned* lanes) { return Give(lanes, 8); }
int nvmlDeviceGetTotalEccErrors(void*, int, int, unsigned long long*) { return kNotSupported; }
int nvmlEventSetCreate(void** set) { return nvmlDeviceGetHandleByPciBusId_v2("0000:c1:00.0", set); }
int nvmlDeviceRegisterEvents(void*, unsigned long long types, void*) {
  return types == 8 ? 0 : kNotSupported;
}
int nvmlEventSetWait_v2(void*, unsigned long long* event, unsigned) {
  constexpr int kTimeout = 10;
  return pending_xids == 0 ? kTimeout : Give(&event[2], --pending_xids == 0 ? 154 : 79);
}

int nvmlDeviceGetP2PStatus(void*, void*, int capability, int* status) {
  return Give(status, capability == 2 ? 0 : 5);
}
int nvmlDeviceGetComputeRunningProcesses_v2(void*, unsigned* count, unsigned* records) {
  return Give(count, 2) + Give(&records[0], 4711) + Give(&records[6], 4712) +
         Give(&records[2], 1U << 30U) + Give(&records[8], 1U << 29U);
}
int nvmlDeviceGetMemoryInfo_v2(void*, unsigned long long* fields) {
  return static_cast<unsigned>(fields[0]) == 0x02000028 ? Give(&fields[4], 3ULL << 30U) : 25;
}
int nvmlDeviceGetUtilizationRates(void*, unsigned* rates) { return Give(rates, 40); }
int nvmlDeviceGetComputeMode(void*, int* mode) { return Give(mode, 3); }

int rsmi_topo_get_link_type(std::uint32_t, std::uint32_t, std::uint64_t* hops, int* type) {
  return Give(hops, 1) + Give(type, 2);
}
int rsmi_init(std::uint64_t) { return 0; }
int rsmi_shut_down() { return 0; }
int rsmi_num_monitor_devices(std::uint32_t* count) { return Give(count, 2); }
int rsmi_dev_pci_id_get(std::uint32_t index, std::uint64_t* id) {
  constexpr std::uint64_t kPartitionBits = 0x30000003;
  return Give(id, index == 1 ? 0xc100 | kPartitionBits : 0x0300);
}
int rsmi_version_str_get(int, char* text, std::uint32_t) { return Give(text, "6.8.5"); }
int rsmi_dev_vbios_version_get(std::uint32_t index, char* text, std::uint32_t) {
  return Give(text, index == 1 ? "113-B" : "113-A");
}
int rsmi_dev_gpu_clk_freq_get(std::uint32_t, int clock, Frequencies* rates) {
  SetRates(*rates, clock == 0 ? 1'700'000'000 : 65'535'000'000);  // The second means "unknown".
  return 0;
}
int rsmi_dev_pci_bandwidth_get(std::uint32_t, PcieBandwidth* link) {
  *link = {.lanes = {1, 16, 1}};
  SetRates(link->transfer_rate, 16'000'000'000);
  return 0;
}
int rsmi_dev_ecc_count_get(std::uint32_t, std::uint64_t, std::uint64_t* counts) {
  return Give(&counts[0], 7) + Give(&counts[1], 0);
}

int amdsmi_init(std::uint64_t flags) { return flags == 2 ? 0 : 1; }
int amdsmi_get_lib_version(std::uint32_t* version) { return Give(version, kAmdSmiVersion); }
int amdsmi_get_socket_handles(std::uint32_t* count, void** sockets) {
  for (int i = 0; sockets != nullptr && i < 2; ++i) sockets[i] = &amd_addresses[i];
  return Give(count, 2);
}
int amdsmi_get_processor_handles(void* socket, std::uint32_t* count, void** processors) {
  if (processors != nullptr) processors[0] = socket;
  return Give(count, 1);
}
int amdsmi_get_gpu_bdf_id(const std::uint64_t* gpu, std::uint64_t* id) { return Give(id, *gpu); }
int amdsmi_topo_get_link_type(void*, void*, std::uint64_t* hops, int* type) {
  return Give(hops, 1) + Give(type, 2);
}
int amdsmi_get_clk_freq(void*, int clock, Frequencies* rates) {
  return rsmi_dev_gpu_clk_freq_get(0, clock, rates);
}
int amdsmi_get_temp_metric(void*, int sensor, int, std::int64_t* celsius) {
  return sensor == 1 ? Give(celsius, 58) : kNotSupported;
}
int amdsmi_get_gpu_ecc_count(void*, std::uint64_t, std::uint64_t* counts) {
  std::memset(counts, 0, 64);
  return Give(counts, 7);
}
int amdsmi_get_gpu_metrics_info(void*, std::uint64_t* words) {
  constexpr int kWidened = kAmdSmiVersion >= 27 ? 1 : 0;
  std::memset(words, 0xFF, 4096);
  words[9] = 16U << 16U | 320ULL << 32U;  // The link's width and speed.
  words[21 + kWidened] = 9;               // Its replays.
  words[53 + 2 * kWidened] = 10'000;      // All cycles.
  words[55 + 2 * kWidened] = 4000;        // Those at the power limit.
  return 0;
}
int amdsmi_get_gpu_xgmi_link_status(void*, int* words) {
  const int count_and_states[] = {4, 2, 1, 0, 1};
  std::memcpy(words, count_and_states, sizeof(count_and_states));
  return 0;
}

#ifdef NEWER_RELEASE
int nvmlDeviceGetCurrentClocksEventReasons(void*, unsigned long long* reasons) {
  return Give(reasons, 4);
}
int nvmlDeviceGetTemperatureV(void*, unsigned* fields) {
  return fields[0] == 0x0100000C ? Give(&fields[2], 61) : 25;
}
int rsmi_dev_power_get(std::uint32_t, std::uint64_t* microwatts, int* kind) {
  return Give(kind, 1) + Give(microwatts, 310'000'000);
}
int rsmi_dev_temp_metric_get(std::uint32_t, std::uint32_t sensor, int, std::int64_t* millidegrees) {
  return sensor == 1 ? Give(millidegrees, 58'000) : kNotSupported;
}
#else
int nvmlDeviceGetCurrentClocksThrottleReasons(void*, unsigned long long* reasons) {
  return Give(reasons, 4);
}
int nvmlDeviceGetTemperature(void*, int, unsigned* celsius) { return Give(celsius, 61); }
int rsmi_dev_power_ave_get(std::uint32_t, std::uint32_t, std::uint64_t* microwatts) {
  return Give(microwatts, 310'000'000);
}
int rsmi_dev_temp_metric_get(std::uint32_t, std::uint32_t sensor, int, std::int64_t* millidegrees) {
  return Give(millidegrees, sensor == 0 ? 58'000 : 70'000);
}
#endif

int rocblas_get_version_string(char* text, std::size_t) { return Give(text, "4.2.0"); }
int rocblas_create_handle(void** handle) { return nvmlEventSetCreate(handle); }
int rocblas_destroy_handle(void*) { return 0; }
int rocblas_set_stream(void*, void*) { return 0; }
int rocblas_set_atomics_mode(void*, int mode) { return mode; }

// Only for f32.
int rocblas_gemm_ex(void*, int transpose_a, int transpose_b, int m, int n, int k,
                    const float* alpha, const float* a, int a_type, int lda, const float* b,
                    int b_type, int ldb, const float* beta, const float* c, int c_type, int ldc,
                    float* d, int d_type, int ldd, int compute_type, int, int, unsigned) {
  if ((a_type & b_type & c_type & d_type & compute_type) != 151) return kNotSupported;
  for (int i = 0; i < m * n; ++i) {
    const int row = i % m;
    const int column = i / m;
    float sum = 0;
    for (int p = 0; p < k; ++p) {
      sum += a[transpose_a == 112 ? row * lda + p : row + p * lda] *
             b[transpose_b == 112 ? p * ldb + column : p + column * ldb];
    }
    d[row + column * ldd] = *alpha * sum + *beta * c[row + column * ldc];
  }
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
