#pragma once

namespace benchwatch::jobs {

// Each kind has the letter that TransferBench gives it.
enum class MemoryKind : char {
  kPinned = 'C',
  kPinnedNearGpu = 'P',
  kCoherent = 'B',
  kNonCoherent = 'D',
  kUncachedHost = 'K',
  kPageable = 'H',
  kDevice = 'G',
  kFineGrained = 'F',
  kUncached = 'U',
  kManaged = 'M',
};

}  // namespace benchwatch::jobs
