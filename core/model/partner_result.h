#pragma once

// What the results of a test between two machines have in common. Each end gives its own three,
// whose device ends with its NIC.

namespace benchwatch {

// The param that tells the three apart, and its values.
inline constexpr const char* kTestParam = "test";
inline constexpr const char* kSendTest = "send";
inline constexpr const char* kReceiveTest = "receive";
inline constexpr const char* kLatencyTest = "latency";

// In the environment: the transport that carried the data, such as "rc_mlx5" or "tcp".
inline constexpr const char* kTransport = "transport";
// In the environment of an end that has an RDMA NIC and could not use it: the reason.
inline constexpr const char* kRdmaFallback = "rdma_fallback";

// One end cannot tell whether its partner has died or cannot be reached, so it says `disturbed`,
// and begins its detail with one of these. The test has failed only if both ends say the same.
inline constexpr const char* kPartnerIsSilent = "the partner has not answered";
// This also begins the detail of a `failed` run. It points at the set-up, and not at the NIC.
inline constexpr const char* kNoDataCrossed = "no data has crossed the NIC";

}  // namespace benchwatch
