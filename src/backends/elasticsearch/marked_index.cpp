#include "backends/elasticsearch/marked_index.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/checksum.hpp"
#include "formats/json_object.hpp"

namespace hymet::elastic {
namespace {

constexpr std::string_view alias_ending = "-write";
constexpr std::string_view whole_search =
    "/_search?allow_partial_search_results=false&filter_path=";

Marker parse_marker(const Json& document) {
  const Json& fields = document["_source"];
  const Json& notes = fields["marker"];
  return {document["_id"].text,       static_cast<Revision>(fields["covered"].number),
          notes["witness"].text,      static_cast<std::uint64_t>(notes["documents"].number),
          notes["written"].number,    notes["writer"].text,
          document["_seq_no"].number, document["_primary_term"].number};
}

void require_every_shard(const Json& reply, std::string_view index) {
  if (reply["_shards"]["failed"].number == 0 && reply["timed_out"].number == 0) return;
  throw IndexFailure(fmt::format("a shard of the index {} did not answer", index));
}

}  // namespace

std::optional<Marker> MarkedIndex::find_marker() const try {
  // Nodes that create the index at once each leave one. They all go on with the same.
  const Json reply =
      send("POST", std::string(whole_search) + "hits.hits",
           R"({"size":64,"seq_no_primary_term":true,"query":{"term":{"is_marker":true}}})");
  std::optional<Marker> best;
  for (const Json& hit : reply["hits"]["hits"].items) {
    Marker marker = parse_marker(hit);
    if (!best || std::tie(marker.covered, marker.id) > std::tie(best->covered, best->id))
      best = std::move(marker);
  }
  return best;
} catch (const IndexChanged&) {
  return std::nullopt;
}

Marker MarkedIndex::read_marker(const std::string& id) const {
  return parse_marker(send("GET", "/_doc/" + id));
}

std::uint64_t MarkedIndex::count(const Clause& query) const {
  const Json reply = send(query ? "POST" : "GET", "/_count",
                          query ? JsonObject().raw("query", *query).finish() : "");
  require_every_shard(reply, name_);
  return reply["count"].number;
}

void MarkedIndex::confirm(const Marker& marker) const {
  if (count() < marker.documents) throw IndexChanged("the index has lost documents");
  read_marker(marker.id);
}

MarkedIndex::Hits MarkedIndex::search(const Search& search) const {
  JsonObject body;
  body.raw("query", *all_of({search.query, exists("key")})).raw("sort", search.order);
  body.count("size", search.page).text("stored_fields", "_none_");
  body.raw("track_total_hits", search.count_to == 0 ? "false" : std::to_string(search.count_to));
  if (!search.after.empty()) body.raw("search_after", search.after);
  const Json reply =
      send("POST", std::string(whole_search) + "timed_out,_shards.failed,hits.total,hits.hits.sort",
           body.finish());
  require_every_shard(reply, name_);
  Hits hits{.total = static_cast<std::size_t>(reply["hits"]["total"]["value"].number)};
  for (const Json& hit : reply["hits"]["hits"].items) hits.sort_values.push_back(hit["sort"].items);
  return hits;
}

void MarkedIndex::create(const Feed& feed, Micros now) const {
  constexpr std::size_t other_fields = 100;
  const std::vector<std::string>& elements = feed.about().elements;
  const std::string body = fmt::format(
      R"({{"settings":{{"auto_expand_replicas":"0-1","mapping.total_fields.limit":{}}},)"
      R"("aliases":{{"{}{}":{{}}}},)"
      R"("mappings":{{"dynamic":"strict","_meta":{},"_source":{{"excludes":["grams"]}},"properties":{{{},)"
      R"("key":{{"type":"keyword"}},"time":{{"type":"long"}},"station":{{"type":"keyword"}},)"
      R"("revision":{{"type":"long"}},"gone":{{"type":"boolean"}},"is_marker":{{"type":"boolean"}},)"
      R"("covered":{{"type":"long"}},"marker":{{"type":"object","enabled":false}}}}}}}})",
      elements.size() + other_fields, name_, alias_ending,
      JsonObject().count("format", 1).texts("elements", elements).finish(), feed.fields());
  try {
    send("PUT", "", body);
  } catch (const IndexChanged&) {  // NOLINT(bugprone-empty-catch): it exists, which is as good
  }
  constexpr std::size_t id_bytes = 12;
  Marker marker{"marker-" + to_hex(random_bytes(id_bytes))};
  write_marker(marker, now);
  refresh();
}

void MarkedIndex::remove() const { send("DELETE", "?ignore_unavailable=true"); }

void MarkedIndex::write_marker(Marker& marker, Micros now) const {
  JsonObject notes;
  notes.text("witness", marker.witness).count("documents", marker.documents);
  notes.raw("written", std::to_string(now)).text("writer", marker.writer);
  std::string path = fmt::format("{}/_doc/{}?require_alias=true", alias_ending, marker.id);
  if (marker.sequence >= 0)
    path += fmt::format("&if_seq_no={}&if_primary_term={}", marker.sequence, marker.term);
  JsonObject document;
  document.raw("is_marker", "true").count("covered", marker.covered).raw("marker", notes.finish());
  const Json reply = send("PUT", path, document.finish());
  marker.written = now;
  marker.sequence = reply["_seq_no"].number;
  marker.term = reply["_primary_term"].number;
}

std::vector<Json> MarkedIndex::write_documents(std::string body) const {
  const Json reply =
      send("POST",
           fmt::format("{}/_bulk?require_alias=true&filter_path=items.*.status,items.*.error",
                       alias_ending),
           std::move(body));
  std::vector<Json> answers;
  for (const Json& item : reply["items"].items) answers.push_back(item["index"]);
  return answers;
}

bool MarkedIndex::has_documents(const std::vector<std::string>& ids) const {
  const Json reply = send("POST", "/_mget?_source=false&filter_path=docs.found",
                          JsonObject().texts("ids", ids).finish());
  const auto is_found = [](const Json& document) { return document["found"].number == 1; };
  return std::ranges::count_if(reply["docs"].items, is_found) == std::ssize(ids);
}

void MarkedIndex::refresh() const { require_every_shard(send("GET", "/_refresh"), name_); }

std::vector<std::string> list_indexes(const Client& client, std::string_view prefix,
                                      const Patience& patience) {
  return client.send({"GET", fmt::format("/{}*/_alias", prefix)}, patience).names;
}

}  // namespace hymet::elastic
