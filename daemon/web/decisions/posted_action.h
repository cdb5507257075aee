#pragma once

#include "core/model/action.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// The action that a posted form asks for, without its `who`. It is what the command of the same
// name would send. Throws InputError if the form is incomplete or names nothing that exists.
Action ReadPostedAction(const PageContext& context);

// The narrowest patterns that cover a series, and all that an incident is about now.
SeriesPattern PatternOf(const SeriesKey& key);
SeriesPattern PatternOf(const Incident& incident);

}  // namespace benchwatch::daemon
