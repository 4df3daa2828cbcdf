#include "backends/hbase/plan.hpp"

#include "core/stamp.hpp"
#include "formats/avro_codec.hpp"
#include "observations/ledger/ledger.hpp"

namespace hymet::hbase {
namespace {

constexpr std::string_view staging_prefix = "p";

KeyRange staging_of(std::string_view id) {
  return keys_under(std::string(staging_prefix).append(id));
}

void put_list(std::string& out, const std::vector<std::string>& texts) {
  put_varint(out, texts.size());
  for (const std::string& text : texts) put_sized(out, text);
}

std::vector<std::string> read_list(ByteReader& in) {
  std::vector<std::string> texts;
  for (std::uint64_t count = in.varint(); count > 0; --count) texts.emplace_back(in.sized());
  return texts;
}

}  // namespace

std::string serialize(const Plan& plan) {
  std::string out;
  put_sized(out, plan.id);
  put_list(out, plan.chunks);
  put_varint(out, plan.staged_chunks);
  put_list(out, plan.doomed_tables);
  put_sized(out, plan.doomed_prefix);
  for (const auto& [name, published] : plan.slots) {
    put_sized(out, name);
    put_sized(out, published);
  }
  return out;
}

Plan parse_plan(std::string_view bytes) {
  ByteReader in(bytes);
  Plan plan{.id = std::string(in.sized()),
            .chunks = read_list(in),
            .staged_chunks = static_cast<std::uint32_t>(in.varint()),
            .doomed_tables = read_list(in),
            .doomed_prefix = std::string(in.sized())};
  while (!in.empty()) {
    const std::string name(in.sized());
    plan.slots[name] = in.sized();
  }
  return plan;
}

Chunk::Chunk(std::string_view table, Revision timestamp) {
  put_sized(bytes_, table);
  put_varint(bytes_, timestamp);
  heading_bytes_ = bytes_.size();
}

void Chunk::add(std::string_view key, std::string_view value) {
  put_sized(bytes_, key);
  put_sized(bytes_, value);
}

std::string Chunk::take() {
  std::string stored = compressed(bytes_);
  bytes_.resize(heading_bytes_);
  return stored;
}

void apply_chunk(const Gateway& gateway, std::string_view stored) {
  const std::string bytes = expanded(stored);
  ByteReader in(bytes);
  const std::string_view table = in.sized();
  const Revision timestamp = in.varint();
  std::vector<Put> puts;
  while (!in.empty()) puts.push_back({in.sized(), in.sized()});
  gateway.put(table, Family::data, timestamp, puts);
}

std::string staging_key(std::string_view id, std::uint32_t chunk) {
  return staging_of(id).first + ordered_key(chunk);
}

std::vector<std::string> ids_with_staging(const Gateway& gateway) {
  std::vector<std::string> ids;
  for (KeyRange rest = keys_under(staging_prefix);;) {
    const auto rows = gateway.scan(store_table, rest, Direction::forward, 1, {Family::latest});
    if (rows.empty()) return ids;
    ids.push_back(rows[0].key.substr(staging_prefix.size(), Stamp::id_bytes));
    rest.first = staging_of(ids.back()).end;
  }
}

void erase_staging(const Gateway& gateway, std::string_view id) {
  gateway.erase(store_table, staging_of(id), Family::latest);
}

std::string compressed(std::string_view bytes) {
  std::string out;
  avro_compress(AvroCodec::zstandard, bytes, out);
  return out;
}

std::string expanded(std::string_view bytes) {
  constexpr std::size_t usual_ratio = 8;
  std::string buffer;
  buffer.resize(
      avro_expand(AvroCodec::zstandard, bytes, bytes.size() * usual_ratio, buffer).size());
  return buffer;
}

}  // namespace hymet::hbase
