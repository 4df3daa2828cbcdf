#include "service/datasets.hpp"

#include "http/caching.hpp"
#include "http/routes/route.hpp"
#include "service/cached_reads.hpp"
#include "service/history.hpp"

namespace hymet::http {
namespace {

constexpr OptionSpec revision_option{"revision", "N", "The revision to take back"};
constexpr OptionSpec name_option{"name", "NAME", "The new name"};

Response list(Call& call) {
  return respond(list_datasets(call.store, parse_format(call.options, Format::json)));
}

Response show(Call& call) { return respond(show_dataset(call.store, call.name)); }

template <DatasetRead Read>
Response answer_read(Call& call) {
  const std::string_view kind =
      std::string_view(call.request.path).substr(call.request.path.rfind('/'));
  return answer_cached(
      call.request, *call.store.cache,
      cacheable_read(call.store, kind, Read, call.name, call.options, Format::json));
}

Response set(Call& call) {
  return respond(set_dataset(call.store, call.name, call.options, call.user));
}

Response rename(Call& call) {
  return respond(
      rename_dataset(call.store, call.name, call.options.required(name_option.name), call.user));
}

Response drop(Call& call) { return respond(drop_dataset(call.store, call.name, call.options)); }

Response withdraw_values(Call& call) {
  return respond(withdraw(call.store, call.name, call.options, call.user));
}

Response undo_revision(Call& call) {
  return respond(undo(call.store, call.name, call.options.required(revision_option.name),
                      call.options, call.user));
}

}  // namespace

void add_dataset_routes(std::vector<Route>& routes) {
  routes.insert(routes.end(),
                {{"GET", "/v1/datasets", "List the datasets", Access::read, {format_option}, list},
                 {"GET", "/v1/datasets/{name}", "Describe a dataset", Access::read, {}, show},
                 {"PATCH", "/v1/datasets/{name}", "Change its zone, code, step, units or kinds",
                  Access::write, set_dataset_options(), set},
                 {"DELETE",
                  "/v1/datasets/{name}",
                  "Destroy it and its history, given yes=true",
                  Access::write,
                  {yes_option},
                  drop},
                 {"POST",
                  "/v1/datasets/{name}/rename",
                  "Give it another name",
                  Access::write,
                  {name_option},
                  rename},
                 {"GET", "/v1/datasets/{name}/log", "List its revisions", Access::read,
                  log_options(), answer_read<revision_log>, Cost::query},
                 {"GET", "/v1/datasets/{name}/history", "List every value that cells have had",
                  Access::read, history_options(), answer_read<history>, Cost::query},
                 {"GET", "/v1/datasets/{name}/changes", "List the cells changed since a revision",
                  Access::read, changes_options(), answer_read<changes>, Cost::query},
                 {"POST", "/v1/datasets/{name}/withdraw", "Take values out of reads", Access::write,
                  withdraw_options(), withdraw_values},
                 {"POST",
                  "/v1/datasets/{name}/undo",
                  "Take back a revision",
                  Access::write,
                  {revision_option, anyway_option},
                  undo_revision}});
}

}  // namespace hymet::http
