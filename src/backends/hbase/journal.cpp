#include "backends/hbase/journal.hpp"

#include <fmt/core.h>

#include <array>

#include "catalog/restore_gate.hpp"
#include "core/bytes.hpp"

namespace hymet::hbase {
namespace {

constexpr std::string_view row_key = "journal";
constexpr std::string_view version_column = "version";
constexpr std::string_view slot_prefix = "slot:";

std::string slot_column(std::string_view slot) { return std::string(slot_prefix).append(slot); }
std::string plan_column(std::string_view slot) { return std::string("plan:").append(slot); }

}  // namespace

Slot JournalRow::slot(std::string_view name) const {
  const auto found = cells_.find(slot_column(name));
  if (found == cells_.end() || found->second.empty()) return {};
  ByteReader in(found->second);
  return {std::string(in.sized()), std::string(in.sized()), in.varint(), std::string(in.sized()),
          std::string(in.sized())};
}

std::string_view JournalRow::plan(std::string_view slot) const {
  const auto found = cells_.find(plan_column(slot));
  return found == cells_.end() ? std::string_view() : found->second;
}

std::vector<std::string> JournalRow::slot_names() const {
  std::vector<std::string> names;
  for (const auto& [qualifier, value] : cells_) {
    if (qualifier.starts_with(slot_prefix) && !value.empty())
      names.push_back(qualifier.substr(slot_prefix.size()));
  }
  return names;
}

void JournalRow::set_slot(std::string_view name, const Slot& slot) {
  std::string value;
  if (!slot.published.empty() || !slot.writer.empty()) {
    put_sized(value, slot.published);
    put_sized(value, slot.writer);
    put_varint(value, slot.beats);
    put_sized(value, slot.decided);
    put_sized(value, slot.plan_slot);
  }
  set(slot_column(name), std::move(value));
}

void JournalRow::set_plan(std::string_view slot, std::string plan) {
  set(plan_column(slot), std::move(plan));
}

void JournalRow::set(std::string qualifier, std::string value) {
  cells_[qualifier] = std::move(value);
  changed_.insert(std::move(qualifier));
}

JournalRow Journal::read(std::span<const std::string> slots) const {
  std::vector<std::string> columns;
  for (const std::string& slot : slots)
    columns.insert(columns.end(), {slot_column(slot), plan_column(slot)});
  if (!columns.empty())
    columns.insert(columns.end(), {std::string(version_column), slot_column(gate_slot)});
  JournalRow row;
  try {
    const std::string key(row_key);
    std::vector<StoredRow> stored = gateway_.get(store_table, {&key, 1}, {Family::latest, columns});
    for (StoredCell& cell : stored[0].cells)
      row.cells_[std::move(cell.qualifier)] = std::move(cell.value);
  } catch (const MissingTable&) {
    row.has_table_ = false;
  }
  const auto version = row.cells_.find(version_column);
  if (version == row.cells_.end()) return row;
  row.version_cell_ = version->second;
  ByteReader in(row.version_cell_);
  if (const std::uint64_t format = in.varint(); format != format_version) {
    throw Error(
        Fault::unavailable,
        fmt::format("the store in HBase is in format {}, and this hymet reads up to format {}",
                    format, format_version),
        "Use a newer hymet. The store has not been changed.");
  }
  if (!is_restorer_ && !row.slot(gate_slot).published.empty()) throw_gate_shut();
  row.version_ = in.varint();
  row.clock = in.signed_varint();
  row.numbers = static_cast<std::uint32_t>(in.varint());
  return row;
}

JournalRow Journal::update(std::span<const std::string> slots,
                           const std::function<void(JournalRow&)>& change) const {
  while (true) {
    JournalRow row = read(slots);
    change(row);
    if (row.changed_.empty()) return row;
    if (!row.has_table_)
      gateway_.create_table(store_table, std::array{Family::data, Family::latest}, {});

    std::string version;
    put_varint(version, format_version);
    put_varint(version, ++row.version_);
    put_signed(version, row.clock);
    put_varint(version, row.numbers);
    std::vector<Put> cells{{version_column, version}};
    for (const std::string& qualifier : row.changed_)
      cells.push_back({qualifier, row.cells_[qualifier]});
    // The version is the timestamp, so that no server's clock can hide a newer cell.
    if (gateway_.put_if(store_table, row_key, row.version_cell_, row.version_, cells)) return row;
  }
}

std::mutex& Journal::queue_of(const std::string& slot) const {
  const std::scoped_lock lock(mutex_);
  return queues_[slot];
}

}  // namespace hymet::hbase
