#pragma once

#include <functional>

#include "core/repository/repository_task.h"

namespace benchwatch::worker {

// Does `task`, which changes this process's priority, folder and environment for good. Each call of
// `report` adds to the reply, and an error becomes part of it.
void RunRepositoryTask(const RepositoryTask& task,
                       const std::function<void(const RepositoryReply&)>& report);

}  // namespace benchwatch::worker
