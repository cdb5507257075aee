#pragma once

#include <optional>
#include <vector>

#include "jobs/transfer/kind.h"

namespace benchwatch::jobs::transfer {

// Throws InputError, blaming `place`, for transfers that no machine could run.
void CheckTransfers(const std::vector<Transfer>& transfers, const std::string& place);

// Why the executor cannot get at one of the buffers, if it cannot. The devices must exist.
std::optional<Problem> FindReachFault(const Transfer& transfer, const std::vector<Device>& devices);

// How much of the memory of `device` the buffers that `test` has on `rank` take up.
double BytesOn(const Device& device, const TransferTest& test, const TransferSettings& settings,
               int rank);

// Throws InputError for a test that no machine could run, or none with the counts in `settings`.
void CheckTestForAnotherMachine(const TransferTest& test, const TransferSettings& settings);

// Throws InputError for a test that this machine cannot run.
void CheckTest(const TransferTest& test, const TransferSettings& settings, const Machine& machine);

// Returns the sources, followed by the destinations.
std::vector<Buffer> BuffersOf(const Transfer& transfer);

}  // namespace benchwatch::jobs::transfer
