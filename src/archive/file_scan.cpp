#include "archive/file_scan.hpp"

#include <algorithm>
#include <charconv>

#include "archive/file_name.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

bool allows(const std::vector<std::string>& values, const std::string& value) {
  return values.empty() || std::ranges::find(values, value) != values.end();
}

/// The start that every match of a glob has. One without a slash also matches in any folder.
std::string_view fixed_start(std::string_view glob) {
  if (glob.find('/') == std::string_view::npos) return {};
  return glob.substr(0, glob.find_first_of("*?[\\"));
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    std::uint8_t byte = 0;
    std::from_chars(hex.begin(), hex.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

FileScan::FileScan(const Catalog& catalog, FileSelection selection, std::string_view cursor)
    : catalog_(&catalog), selection_(std::move(selection)) {
  if (selection_.order == FileOrder::name) {
    key_ = prefix_ = std::string(by_name).append(name_key_prefix(fixed_start(selection_.name)));
  } else {
    key_ = prefix_ =
        selection_.codes.size() == 1 ? by_code(selection_.codes[0]) : std::string(by_time);
    put_ordered(key_, selection_.times.first.micros());
  }
  if (!cursor.empty()) resume(cursor);
  catalog.read(Space::files, [this](const CatalogView& view) {
    selection_.moment.revision = std::min(selection_.moment.revision, view.stamp().revision);
  });
}

std::string FileScan::cursor() const {
  std::string bytes;
  put_varint(bytes, revision());
  put_sized(bytes, key_);
  bytes += version_;
  seal(bytes);
  return to_hex(bytes);
}

void FileScan::resume(std::string_view cursor) {
  try {
    const std::string bytes = from_hex(cursor);
    ByteReader in(unseal(bytes, "a cursor"));
    selection_.moment.revision = std::min(selection_.moment.revision, in.varint());
    key_ = in.sized();
    version_ = in.rest();
  } catch (const Error&) {
    key_.clear();
  }
  if (!key_.starts_with(prefix_) || key_.size() > CatalogView::max_key_bytes) {
    throw Error(Fault::usage, "the cursor does not belong to this listing",
                "Give it exactly as the last page did, with the same filters and order.");
  }
}

bool FileScan::matches(const FileFacts& file) const {
  return selection_.times.contains(Time::instant(file.time)) &&
         allows(selection_.codes, file.code) && allows(selection_.stations, file.station) &&
         allows(selection_.formats, file.format);
}

void FileScan::step(std::uint64_t most, const std::function<void(FileEntry&)>& visit) {
  constexpr int most_keys = 2048;
  const bool in_time_order = selection_.order == FileOrder::time;
  const auto is_named = [this](const std::string& name) {
    return selection_.name.empty() || glob_matches(selection_.name, name);
  };
  if (done_ || most == 0) return;
  catalog_->read(Space::files, [&](const CatalogView& view) {
    int keys = 0;
    done_ = true;
    std::string name;
    view.scan(prefix_, std::string(key_), [&](std::string_view key, std::string_view /*value*/) {
      if (!in_time_order) key = key.substr(0, key.find('\0'));
      if (key == key_ && keys > 0) return true;  // an older version of the name just seen
      if (key != key_) version_.clear();
      key_ = key;
      done_ = ++keys <= most_keys;
      if (!done_) return false;

      ByteReader in(key.substr(in_time_order ? prefix_.size() : by_name.size()));
      const Micros time = in_time_order ? in.ordered<Micros>() : 0;
      if (in_time_order && Time::instant(time) > selection_.times.last) return false;
      name = in.rest();
      if (is_whole_name(name) && !is_named(name)) return true;

      visit_versions(view, name, selection_.moment, [&](FileEntry& entry) {
        std::string version = version_key(entry);
        if (version > version_ && (!in_time_order || entry.time == time) && matches(entry) &&
            (is_whole_name(name) || is_named(entry.name))) {
          version_ = std::move(version);
          visit(entry);
          done_ = --most > 0;
        }
        return done_ && selection_.all_versions;
      });
      return done_;
    });
  });
}

}  // namespace hymet
