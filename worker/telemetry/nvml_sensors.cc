#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "core/analysis/hardware/fault_table.h"
#include "worker/telemetry/nvml.h"
#include "worker/telemetry/pcie.h"

namespace benchwatch::worker {
namespace {

constexpr int kSmClock = 1;
constexpr int kNvmlMemoryClock = 2;
constexpr int kCorrected = 0;
constexpr int kUncorrected = 1;
constexpr int kSinceDriverLoad = 0;
constexpr int kDieSensor = 0;
constexpr int kOverNvlink = 2;
constexpr int kThermalPolicy = 1;
constexpr int kResetRequired = 16;
constexpr unsigned kMostLinks = 64;
constexpr unsigned long long kXidEvents = 8;

enum Threshold { kShutdownThreshold, kSlowdownThreshold, kMemoryThreshold };

// The NVML_FI_DEV_ numbers.
enum FieldId : unsigned {
  kEccMode = 1,
  kRetiredForCorrected = 29,
  kRetiredForUncorrected = 30,
  kRetirementPending = 31,
  kPowerCapTime = 74,
  kMemoryTemperature = 82,
  kLinkCount = 91,
  kLinkReplays = 161,
  kLinkRecoveries = 162,
  kLinkCrcErrors = 163,
  kLinkState = 165,
  kShutdownMargin = 193,
  kSlowdownMargin = 194,
  kNvlink5ReceiveErrors = 208,
  kNvlink5Recoveries = 215,
  kRecoveryAction = 230,
  kSoftwareThermalTime = 269,
  kHardwareThermalTime = 270,
  kPowerBrakeTime = 271,
};

struct Field {
  unsigned id = 0;
  unsigned link = 0;
  long long timestamp = 0;
  long long latency = 0;
  int type = 0;
  int status = NvmlSession::kNoFunction;
  union {
    double real;
    unsigned unsigned32;
    std::uint64_t unsigned64;
    std::int64_t signed64;
    int signed32;
    unsigned short unsigned16;
  } value{};

  [[nodiscard]] double Number() const {
    if (type == 0) return value.real;
    if (type == 1) return value.unsigned32;
    if (type == 4) return static_cast<double>(value.signed64);
    if (type == 5) return value.signed32;
    return type == 6 ? value.unsigned16 : static_cast<double>(value.unsigned64);
  }
};

struct Temperature {
  unsigned version = sizeof(Temperature) | (1U << 24U);
  int sensor = kDieSensor;
  int celsius = 0;
};

struct TemperatureMargin {
  unsigned version = sizeof(TemperatureMargin) | (1U << 24U);
  int celsius = 0;
};

struct Utilisation {
  unsigned gpu = 0;
  unsigned memory = 0;
};

struct ViolationTime {
  unsigned long long timestamp = 0;
  unsigned long long nanoseconds = 0;
};

struct EventData {
  void* device;
  unsigned long long type;
  unsigned long long data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// Whether a status only says that this card or this driver has no such reading. A driver calls a
// field that it does not know an invalid argument.
bool MeansAbsent(int status) {
  constexpr std::array kStatuses{2, 3, 6, NvmlSession::kNoFunction, 21, 25, 26};
  return std::ranges::count(kStatuses, status) > 0;
}

class NvmlSensors final : public CardSensors {
 public:
  NvmlSensors(const SharedLibrary& library, const std::string& pci_address,
              const std::string& sysfs, bool take_faults)
      : nvml_(library), card_(PciFolder(sysfs, pci_address)) {
    is_known_ = nvml_.Try("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &gpu_);
    if (is_known_ && take_faults && nvml_.Try("nvmlEventSetCreate", &events_))
      receives_faults_ = nvml_.Try("nvmlDeviceRegisterEvents", gpu_, kXidEvents, events_);
  }
  NvmlSensors(const NvmlSensors&) = delete;
  NvmlSensors& operator=(const NvmlSensors&) = delete;

  ~NvmlSensors() override {
    if (events_ != nullptr) nvml_.Call("nvmlEventSetFree", events_);
  }

  [[nodiscard]] bool is_known() const { return is_known_; }

  TextMap Environment() override {
    TextMap facts{{"driver", nvml_.Text("nvmlSystemGetDriverVersion")},
                  {"vbios", nvml_.Text("nvmlDeviceGetVbiosVersion", gpu_)}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    if (unsigned milliwatts = 0; nvml_.Try("nvmlDeviceGetEnforcedPowerLimit", gpu_, &milliwatts))
      facts["power_limit_w"] = std::to_string(milliwatts / 1000);
    if (unsigned now = 0, pending = 0;
        nvml_.Try("nvmlDeviceGetMigMode", gpu_, &now, &pending) && now != 0) {
      facts["partition"] = "MIG";
    }
    return facts;
  }

  // Some boards without a serial number give zeros.
  std::string Serial() override {
    const std::string serial = nvml_.Text("nvmlDeviceGetSerial", gpu_);
    return serial.find_first_not_of('0') == std::string::npos ? "" : serial;
  }

  std::string LinkTo(const std::string& pci_address) override {
    void* peer = nullptr;
    if (!nvml_.Try("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &peer)) return "";
    if (int status = -1;
        nvml_.Try("nvmlDeviceGetP2PStatus", gpu_, peer, kOverNvlink, &status) && status == 0) {
      return "nvlink";
    }
    // The level says what lies between the two: a switch, a host bridge, or two CPUs.
    int level = 0;
    if (!nvml_.Try("nvmlDeviceGetTopologyCommonAncestor", gpu_, peer, &level)) return "";
    return "pcie, level " + std::to_string(level);
  }

  NumberMap Read() override {
    Readings readings;
    AddBasicLoad(readings);
    AddBasicHealth(readings);
    if (const auto watts = readings.Find("power_w"))
      readings.values["power_w"] = std::round(*watts);
    return readings.values;
  }

  void AddLoad(Readings& readings) override {
    AddBasicLoad(readings);
    Add<unsigned>(readings, "power_limit_w", 1e3, "nvmlDeviceGetEnforcedPowerLimit");
    Add<std::uint64_t>(readings, "energy_j", 1e3, "nvmlDeviceGetTotalEnergyConsumption");
    if (Utilisation rates; Check(readings, "utilisation_percent",
                                 nvml_.Call("nvmlDeviceGetUtilizationRates", gpu_, &rates))) {
      readings.Add("utilisation_percent", rates.gpu);
    }
    if (const auto margin = Margin()) readings.Add("temperature_margin_c", *margin);

    const std::vector<Field> fields =
        Fields({kMemoryTemperature, kPowerCapTime, kSoftwareThermalTime, kHardwareThermalTime,
                kPowerBrakeTime});
    AddSum(readings, "memory_temperature_c", 1, fields, {kMemoryTemperature});
    // Cards without that sensor give 0.
    if (readings.Find("memory_temperature_c") == 0) readings.values.erase("memory_temperature_c");
    AddSum(readings, "throttle_power_s", 1e9, fields, {kPowerCapTime});
    AddSum(readings, "throttle_thermal_s", 1e9, fields,
           {kSoftwareThermalTime, kHardwareThermalTime});
    AddSum(readings, "throttle_brake_s", 1e9, fields, {kPowerBrakeTime});
    if (ViolationTime time;
        !readings.Find("throttle_thermal_s") &&
        nvml_.Try("nvmlDeviceGetViolationStatus", gpu_, kThermalPolicy, &time)) {
      readings.Add("throttle_thermal_s", static_cast<double>(time.nanoseconds) / 1e9);
    }
  }

  void AddHealth(Readings& readings) override {
    AddBasicHealth(readings);
    Add<unsigned>(readings, "pcie_replays", 1, "nvmlDeviceGetPcieReplayCounter");
    Add<int>(readings, "persistence_mode", 1, "nvmlDeviceGetPersistenceMode");
    AddRemappedRows(readings);
    const std::vector<Field> fields =
        Fields({kEccMode, kRetiredForCorrected, kRetiredForUncorrected, kRetirementPending,
                kRecoveryAction, kLinkCount});
    AddSum(readings, "ecc_enabled", 1, fields, {kEccMode});
    AddSum(readings, "retired_pages", 1, fields, {kRetiredForCorrected, kRetiredForUncorrected});
    AddSum(readings, "retirement_pending", 1, fields, {kRetirementPending});
    AddSum(readings, "recovery_action", 1, fields, {kRecoveryAction});
    if (needs_reset_) readings.Add("recovery_action", 1);
    if (const Field& count = fields.back(); Check(readings, "links_up", count.status))
      AddLinks(readings, std::min(static_cast<unsigned>(count.Number()), kMostLinks));
  }

  void AddWatchedLimits(Readings& readings) override {
    AddThreshold(readings, "slowdown_temperature_c", kSlowdownThreshold, kSlowdownMargin);
    // NVML also knows of a slower machine where sysfs does not show the slot.
    Add<unsigned>(readings, "max_pcie_generation", 1, "nvmlDeviceGetMaxPcieLinkGeneration");
    Add<unsigned>(readings, "card_pcie_generation", 1, "nvmlDeviceGetGpuMaxPcieLinkGeneration");
    Add<unsigned>(readings, "card_pcie_width", 1, "nvmlDeviceGetMaxPcieLinkWidth");
    AddPcieLimits(card_, readings);
    const auto most = readings.Find("max_pcie_generation");
    if (const auto slot = readings.Find("slot_pcie_generation"); slot && most)
      readings.values["max_pcie_generation"] = std::min(*most, *slot);
  }

  void AddOtherLimits(Readings& readings) override {
    Add<unsigned>(readings, "max_clock_mhz", 1, "nvmlDeviceGetMaxClockInfo", kSmClock);
    Add<unsigned>(readings, "max_memory_clock_mhz", 1, "nvmlDeviceGetMaxClockInfo",
                  kNvmlMemoryClock);
    Add<unsigned>(readings, "memory_bus_bits", 1, "nvmlDeviceGetMemoryBusWidth");
    Add<unsigned>(readings, "power_limit_w", 1e3, "nvmlDeviceGetEnforcedPowerLimit");
    Add<unsigned>(readings, "default_power_limit_w", 1e3,
                  "nvmlDeviceGetPowerManagementDefaultLimit");
    AddThreshold(readings, "shutdown_temperature_c", kShutdownThreshold, kShutdownMargin);
    Add<unsigned>(readings, "max_memory_temperature_c", 1, "nvmlDeviceGetTemperatureThreshold",
                  kMemoryThreshold);
    // NVML gives the clock of every kind of memory as half of its rate of transfers.
    const double peak = 2e6 * readings.Find("max_memory_clock_mhz").value_or(0) *
                        readings.Find("memory_bus_bits").value_or(0) / 8;
    if (peak > 0) readings.Add("memory_peak_bytes_per_s", peak);
  }

  NumberMap TakeFaults() override {
    if (!receives_faults_) return {};
    constexpr int kMostCounted = 1000;
    NumberMap faults{{"xid_events", 0}};
    for (EventData event{}; faults["xid_events"] < kMostCounted &&
                            nvml_.Try("nvmlEventSetWait_v2", events_, &event, 0U);) {
      ++faults["xid_events"];
      double& xid = faults["last_xid"];
      xid = MoreTellingXid(xid, static_cast<double>(event.data));
    }
    return faults;
  }

 private:
  // Returns whether `status` is success, and records what it means for the reading `name` if not.
  bool Check(Readings& readings, const char* name, int status) {
    if (status == NvmlSession::kGpuIsLost) readings.lost = true;
    if (status == kResetRequired) needs_reset_ = true;
    if (status != 0 && !MeansAbsent(status)) readings.AddFailure(name, nvml_.Explain(status));
    return status == 0;
  }

  // Adds the number that `function` gives in its last parameter, unless that reading is there.
  template <typename Number, typename... Selectors>
  void Add(Readings& readings, const char* name, double per_unit, const char* function,
           Selectors... selectors) {
    Number number = 0;
    if (!readings.Find(name) &&
        Check(readings, name, nvml_.Call(function, gpu_, selectors..., &number))) {
      readings.Add(name, static_cast<double>(number) / per_unit);
    }
  }

  // Reads each of `ids` for each of `links` in one call, which lets the driver combine its queries.
  [[nodiscard]] std::vector<Field> Fields(std::initializer_list<FieldId> ids,
                                          const std::vector<unsigned>& links = {0}) const {
    std::vector<Field> fields;
    for (const FieldId id : ids) {
      for (const unsigned link : links) fields.push_back({.id = id, .link = link});
    }
    const int status = nvml_.Call("nvmlDeviceGetFieldValues", gpu_, static_cast<int>(fields.size()),
                                  fields.data());
    if (status == 0) return fields;
    for (Field& field : fields) field.status = status;
    return fields;
  }

  // Adds the total of the fields with those ids. It adds nothing unless all of them were read.
  void AddSum(Readings& readings, const char* name, double per_unit,
              const std::vector<Field>& fields, std::initializer_list<FieldId> ids) {
    double sum = 0;
    for (const Field& field : fields) {
      if (std::ranges::count(ids, field.id) == 0) continue;
      if (!Check(readings, name, field.status)) return;
      sum += field.Number();
    }
    readings.Add(name, sum / per_unit);
  }

  // Where a reading has two calls, the second is the deprecated one.
  void AddBasicLoad(Readings& readings) {
    Add<unsigned>(readings, "clock_mhz", 1, "nvmlDeviceGetClockInfo", kSmClock);
    Add<unsigned>(readings, "memory_clock_mhz", 1, "nvmlDeviceGetClockInfo", kNvmlMemoryClock);
    Add<std::uint64_t>(readings, "throttle_reasons", 1, "nvmlDeviceGetCurrentClocksEventReasons");
    Add<std::uint64_t>(readings, "throttle_reasons", 1,
                       "nvmlDeviceGetCurrentClocksThrottleReasons");
    Add<unsigned>(readings, "power_w", 1e3, "nvmlDeviceGetPowerUsage");
    AddTemperature(readings);
  }

  void AddTemperature(Readings& readings) {
    if (Temperature die; nvml_.Try("nvmlDeviceGetTemperatureV", gpu_, &die))
      readings.Add("temperature_c", die.celsius);
    Add<unsigned>(readings, "temperature_c", 1, "nvmlDeviceGetTemperature", kDieSensor);
  }

  void AddBasicHealth(Readings& readings) {
    Add<unsigned>(readings, "pcie_generation", 1, "nvmlDeviceGetCurrPcieLinkGeneration");
    Add<unsigned>(readings, "pcie_width", 1, "nvmlDeviceGetCurrPcieLinkWidth");
    Add<std::uint64_t>(readings, "ecc_corrected", 1, "nvmlDeviceGetTotalEccErrors", kCorrected,
                       kSinceDriverLoad);
    Add<std::uint64_t>(readings, "ecc_uncorrected", 1, "nvmlDeviceGetTotalEccErrors", kUncorrected,
                       kSinceDriverLoad);
  }

  void AddRemappedRows(Readings& readings) {
    constexpr std::array kNames{"remapped_rows_corrected", "remapped_rows_uncorrected",
                                "remap_pending", "remap_failed"};
    std::array<unsigned, kNames.size()> numbers{};
    const int status = nvml_.Call("nvmlDeviceGetRemappedRows", gpu_, numbers.data(), &numbers[1],
                                  &numbers[2], &numbers[3]);
    for (std::size_t i = 0; i < kNames.size(); ++i) {
      if (Check(readings, kNames[i], status)) readings.Add(kNames[i], numbers[i]);
    }
  }

  void AddLinks(Readings& readings, unsigned count) {
    if (count == 0) return;
    std::vector<unsigned> links(count);
    std::iota(links.begin(), links.end(), 0U);
    std::vector<unsigned> up;
    for (const Field& state : Fields({kLinkState}, links)) {
      // A link that sleeps to save power has the state 2, and counts as up.
      int active = static_cast<int>(state.Number());
      const int status =
          state.status == 0 ? 0 : nvml_.Call("nvmlDeviceGetNvLinkState", gpu_, state.link, &active);
      if (!Check(readings, "links_up", status) && !MeansAbsent(status)) return;
      if (status == 0 && active != 0) up.push_back(state.link);
    }
    if (up.empty()) return;
    readings.Add("links_up", static_cast<double>(up.size()));
    readings.Add("links_down", static_cast<double>(count - up.size()));

    std::vector<Field> errors = Fields({kLinkReplays, kLinkCrcErrors, kLinkRecoveries}, up);
    if (MeansAbsent(errors.front().status))
      errors = Fields({kNvlink5ReceiveErrors, kNvlink5Recoveries}, up);
    AddSum(readings, "link_errors", 1, errors,
           {kLinkReplays, kLinkCrcErrors, kNvlink5ReceiveErrors});
    AddSum(readings, "link_recoveries", 1, errors, {kLinkRecoveries, kNvlink5Recoveries});
  }

  [[nodiscard]] std::optional<double> Margin() const {
    TemperatureMargin margin;
    if (!nvml_.Try("nvmlDeviceGetMarginTemperature", gpu_, &margin)) return std::nullopt;
    return margin.celsius;
  }

  // Newer cards may give a threshold only as the margin that is left when it is reached.
  void AddThreshold(Readings& readings, const char* name, Threshold threshold, FieldId as_margin) {
    Add<unsigned>(readings, name, 1, "nvmlDeviceGetTemperatureThreshold", threshold);
    if (readings.Find(name)) return;
    Readings now;
    AddTemperature(now);
    const auto celsius = now.Find("temperature_c");
    const auto margin = Margin();
    const Field limit = Fields({as_margin}).front();
    if (celsius && margin && limit.status == 0)
      readings.Add(name, *celsius + *margin - limit.Number());
  }

  NvmlSession nvml_;
  std::string card_;
  void* gpu_ = nullptr;
  void* events_ = nullptr;
  bool is_known_ = false;
  bool receives_faults_ = false;
  bool needs_reset_ = false;  // A call has failed for that reason.
};

}  // namespace

std::unique_ptr<CardSensors> OpenNvml(const SharedLibrary& library, const std::string& pci_address,
                                      const std::string& sysfs, bool take_faults) {
  auto sensors = std::make_unique<NvmlSensors>(library, pci_address, sysfs, take_faults);
  return sensors->is_known() ? std::move(sensors) : nullptr;
}

}  // namespace benchwatch::worker
