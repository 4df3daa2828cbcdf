#pragma once

// What the drivers share. ODBC may lead to either of the other two databases.

#include <chrono>
#include <string>
#include <string_view>

#include "backends/sql/drivers.hpp"

namespace hymet {

/// The database enforces the time limit. A driver gives up by itself only this much later.
inline constexpr std::chrono::seconds timeout_grace{2};

/// Statements that make a session read-only, and fix its zone, spelling and time limit.
std::vector<std::string> postgresql_session(const SqlSettings& settings);
std::vector<std::string> mysql_session(const SqlSettings& settings, std::string_view version);

/// What a failure's SQLSTATE says of it.
SqlFailure::Kind kind_of_state(std::string_view state);

/// Has the kernel give up on a host that has vanished, long before a query's time limit.
void watch_peer(int socket, const SqlSettings& settings);

}  // namespace hymet
