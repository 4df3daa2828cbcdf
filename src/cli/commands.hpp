#pragma once

#include <vector>

#include "cli/command.hpp"

namespace hymet::cli {

// Each adds the commands of the file with its name.
void add_load_commands(std::vector<Command>& commands);
void add_query_commands(std::vector<Command>& commands);
void add_demo_command(std::vector<Command>& commands);
void add_history_commands(std::vector<Command>& commands);
void add_dataset_commands(std::vector<Command>& commands);
void add_station_commands(std::vector<Command>& commands);
void add_file_commands(std::vector<Command>& commands);
void add_search_commands(std::vector<Command>& commands);
void add_watch_commands(std::vector<Command>& commands);
void add_source_commands(std::vector<Command>& commands);
void add_model_commands(std::vector<Command>& commands);
void add_invalidate_command(std::vector<Command>& commands);
void add_serve_commands(std::vector<Command>& commands);
void add_token_commands(std::vector<Command>& commands);
void add_upkeep_commands(std::vector<Command>& commands);
void add_check_command(std::vector<Command>& commands);
void add_expire_command(std::vector<Command>& commands);
void add_backup_commands(std::vector<Command>& commands);
void add_manual_commands(std::vector<Command>& commands);

}  // namespace hymet::cli
