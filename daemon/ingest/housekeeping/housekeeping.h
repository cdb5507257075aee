#pragma once

#include "daemon/incidents/series_state_cache.h"

namespace benchwatch::daemon {

// Whether `kind` is one of the four below.
constexpr bool EditsSeries(ActionKind kind) {
  return kind >= ActionKind::kRename && kind <= ActionKind::kUndoImport;
}

// Each of these carries out the action of its name, or for a preview changes nothing. Either way it
// fills in what the action affects. It throws InputError, before any change, for what cannot be
// done.

void RenameBenchmark(WriteTransaction& transaction, SeriesStateCache& states, Action& action);
void RetireSeries(WriteTransaction& transaction, SeriesStateCache& states, Action& action);
void DeleteSeries(WriteTransaction& transaction, SeriesStateCache& states, Action& action);
void UndoImport(WriteTransaction& transaction, SeriesStateCache& states, Action& action);

}  // namespace benchwatch::daemon
