#include "cli/commands.hpp"

namespace hymet::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  add_demo_command(commands);
  add_load_commands(commands);
  add_query_commands(commands);
  add_history_commands(commands);
  add_dataset_commands(commands);
  add_station_commands(commands);
  add_file_commands(commands);
  add_search_commands(commands);
  add_watch_commands(commands);
  add_source_commands(commands);
  add_model_commands(commands);
  add_invalidate_command(commands);
  add_serve_commands(commands);
  add_token_commands(commands);
  add_upkeep_commands(commands);
  add_check_command(commands);
  add_expire_command(commands);
  add_backup_commands(commands);
  add_manual_commands(commands);
  return commands;
}

}  // namespace hymet::cli
