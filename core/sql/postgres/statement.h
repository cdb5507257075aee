#pragma once

#include <memory>
#include <string_view>

#include "core/sql/sql_database.h"

namespace benchwatch::postgres {

class Session;

// The statement is prepared when it is first run, with the types of that run's values.
std::unique_ptr<Statement> MakeStatement(Session& session, std::string_view sql);

}  // namespace benchwatch::postgres
