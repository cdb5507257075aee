#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "daemon/store/read_pool.h"

namespace benchwatch::daemon {

// Gives `write` the bytes of a database that equals one snapshot of the store. The copy is made in
// `spare_file` first, so that a slow reader does not keep the writer's log from being emptied.
// Throws Error if it fails, or once `keep_going` returns false. The copy is checked as Restore
// checks it. If it is damaged, nothing is written and the damage is reported to `readers`.
void ReadBackup(ReadPool& readers, const std::string& spare_file,
                const std::function<bool()>& keep_going,
                const std::function<void(std::string_view)>& write);

// Makes `file`, which must not be open, a copy of `backup`. Returns the new name of the database
// that was there, if one was. Throws Error, and changes nothing, unless the backup is sound.
std::string Restore(const std::string& backup, const std::string& file);

}  // namespace benchwatch::daemon
