#pragma once

// The interface between jobs and the network. The module in worker/ucx implements it with UCX, and
// exports a NicLibraryEntry named kNicLibraryEntry, whose number rises whenever this file changes.

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace benchwatch::jobs {

// What the calls of this file throw.
class NicError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct NicSpan {
  void* data = nullptr;
  std::size_t bytes = 0;
  bool on_gpu = false;
};

// How a port gets at a GPU's memory.
enum class GpuAccess {
  kNone,     // It must be given host memory.
  kLibrary,  // It takes GPU memory, but may copy that through the host.
  kDirect,   // The NIC itself reads and writes GPU memory, as with GPUDirect RDMA.
};

// Moves data through one NIC, and never through shared memory. Nothing moves unless both ends call
// Progress. For one thread at a time.
class NicPort {
 public:
  using Connection = std::size_t;
  using Region = std::size_t;    // Memory of the other end.
  using Ticket = std::uint64_t;  // An operation, which must be asked about until it is done.

  virtual ~NicPort() = default;

  // The bytes that another port needs to connect to this one.
  virtual std::string Address() = 0;
  virtual Connection Connect(const std::string& address) = 0;
  // The transport that carries the connection's data, such as "rc_mlx5" or "tcp".
  virtual std::string TransportOf(Connection connection) = 0;
  virtual GpuAccess AccessTo(const std::string& gpu_backend) = 0;

  // Prepares memory for the NIC, and keeps `owner` until the port ends. Returns the key with which
  // the other end can open that memory.
  virtual std::string Register(NicSpan span, std::shared_ptr<void> owner) = 0;
  virtual Region OpenRegion(Connection connection, const std::string& key) = 0;

  // Messages with one tag arrive in the order in which they were sent.
  virtual Ticket Send(Connection connection, std::uint64_t tag, NicSpan span) = 0;
  virtual Ticket Receive(std::uint64_t tag, NicSpan span) = 0;

  // What is written has arrived only when a later Flush of its connection is done.
  virtual Ticket Write(Region region, std::size_t offset, NicSpan span) = 0;
  virtual Ticket Read(Region region, std::size_t offset, NicSpan span) = 0;
  virtual Ticket Flush(Connection connection) = 0;

  // Returns whether anything has happened.
  virtual bool Progress() = 0;
  virtual bool IsDone(Ticket ticket) = 0;
  // A descriptor that becomes readable when Progress has work again, or -1 if it has work already.
  virtual int PrepareToSleep() = 0;
};

class NicLibrary {
 public:
  virtual ~NicLibrary() = default;

  virtual std::string Version() = 0;

  // `nic` is an RDMA port such as "mlx5_0:1", or a network interface. `settings` are UCX's, by the
  // names of its environment variables, and are put into this process's environment.
  virtual std::unique_ptr<NicPort> Open(const std::string& nic,
                                        const std::map<std::string, std::string>& settings) = 0;
};

using NicLibraryEntry = NicLibrary*();
inline constexpr const char* kNicLibraryEntry = "BenchwatchNicLibrary1";

}  // namespace benchwatch::jobs
