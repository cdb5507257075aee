// In place of the UCX module: NICs that flip one bit of every write of 64 KiB.

#include "tests/stand_ins/memory_nic.h"

extern "C" __attribute__((visibility("default"))) benchwatch::jobs::NicLibrary*
BenchwatchNicLibrary1() {
  static benchwatch::jobs::MemoryWire wire;
  auto* library = new benchwatch::jobs::MemoryNicLibrary(wire);
  library->fault = [](const std::string& /*nic*/, std::string& bytes) {
    if (bytes.size() == 65536) bytes.back() ^= 1;
    return true;
  };
  return library;
}
