// The targets that go through the service, as a user's request does.

#include <fmt/core.h>

#include "fuzz/targets.hpp"
#include "http/api.hpp"
#include "service/load.hpp"
#include "service/query.hpp"
#include "support/temporary_store.hpp"

namespace hymet::fuzz {
namespace {

/// The first few megabytes: a short request can ask for a reply without end.
std::string start_of(Stream& stream) {
  std::string bytes;
  while (bytes.size() < (2U << 20) && stream.read(bytes)) {
  }
  return bytes;
}

void load_text(Store& store, const char* dataset, std::string_view text, const Options& options) {
  load(store, {dataset, {{"726430-14920-2024", text}}, options, "fuzzer"});
}

/// Holds the dataset `surface`: three stations, two days, and every kind of cell.
Store& filled_store() {
  static const testing::TemporaryStore store("[music.users]\nuser = 'secret'\n");
  if (store->table->find("surface")) return *store;
  constexpr std::array rains{"0", "1.5", "999990", "", "999999", "0.06s", "12"};
  std::string csv = "Station_Id_C,Datetime,Lat,Lon,TEM,PRE_1h,WIN_D_Avg_2mi,remark\n";
  for (int row = 0; row < 144; ++row) {
    csv += fmt::format("{0}451{0},2024-06-{1} {2:02}:00,3{0},11{0},{3}.5,{4},{5},note {2}\n",
                       1 + row % 3, 29 + row / 72, row / 3 % 24, row % 37,
                       rains[row % rains.size()], row * 47 % 360);
  }
  load_text(*store, "surface", csv, {{"tz", "Asia/Shanghai"}});
  return *store;
}

}  // namespace

void load_and_export(std::string_view input) {
  static const testing::TemporaryStore store;
  if (may_be_bufr(input)) return;
  for (const Dataset& dataset : store->table->datasets()) store->table->drop(dataset);
  const Options options = take_options(input);
  load_text(*store, "loaded", input, options);
  if (!store->table->find("loaded")) return;  // as after a dry run
  try {
    start_of(*query(*store, "loaded", {}, Format::csv).body);
  } catch (const Error& error) {
    require(false, error.what());
  }
}

void run_query(std::string_view input) {
  start_of(*query(filled_store(), "surface", take_options(input), Format::json).body);
}

void ask_music(std::string_view input) {
  static const http::Handler api = http::make_api(filled_store(), {"127.0.0.1", "127.0.0.1"});
  http::Request request{"GET", "/cimiss-web/api", "userId=user&pwd=secret&" + std::string(input)};
  request.fields.add("Host", "127.0.0.1");
  request.local_address = "127.0.0.1";
  const http::Response response = api(request);
  if (response.body) start_of(*response.body);
}

}  // namespace hymet::fuzz
