#include "archive/entry_records.hpp"

#include <array>

namespace hymet {
namespace {

constexpr std::string_view totals_key = "s";

/// An empty space that notes what is put into it.
class Recorder final : public CatalogEdit {
 public:
  explicit Recorder(Revision revision) : revision_(revision) {}

  Stamp stamp() const override { return {revision_}; }
  std::optional<std::string_view> get(std::string_view /*key*/) const override { return {}; }
  void scan(std::string_view /*prefix*/, std::string_view /*from*/,
            const Visitor& /*visit*/) const override {}
  void put(std::string_view key, std::string_view value) override {
    if (key != totals_key) records.emplace(key, value);
  }
  void erase(std::string_view /*key*/) override {}

  std::map<std::string, std::string> records;

 private:
  Revision revision_;
};

}  // namespace

std::string entry_key(const FileFacts& file) {
  return versions_prefix(name_key(file.name)) + version_key(file);
}

std::map<std::string, std::string> records_of(const FileEntry& entry) {
  Recorder recorder(entry.revision);
  put_entries(recorder, std::array{&entry});
  return std::move(recorder.records);
}

void replace_entry(CatalogEdit& edit, const FileEntry& entry) {
  const std::string key = entry_key(entry);
  if (edit.get(key)) edit.put(key, records_of(entry).at(key));
}

void correct_totals(CatalogEdit& edit, FileTotals totals) {
  std::string value;
  put_varint(value, totals.count);
  put_varint(value, totals.bytes);
  edit.put(totals_key, value);
}

}  // namespace hymet
