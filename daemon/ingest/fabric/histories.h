#pragma once

#include <vector>

#include "core/analysis/fabric/paired_history.h"
#include "daemon/incidents/write_transaction.h"

namespace benchwatch::daemon {

// Brings the stored history of each of the transaction's `paired_series` up to date.
void UpdatePairedHistories(WriteTransaction& transaction);

// The histories of all NICs in service, with the settings that `rules` give them.
std::vector<PairedHistory> ReadPairedHistories(Store& store, const Rules& rules);

// The same, after learning again those that another release has stored.
std::vector<PairedHistory> RenewPairedHistories(Store& store, const Rules& rules);

}  // namespace benchwatch::daemon
