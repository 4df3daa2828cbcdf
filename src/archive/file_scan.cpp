#include "archive/file_scan.hpp"

#include <algorithm>
#include <charconv>

#include "archive/expired_files.hpp"
#include "archive/file_name.hpp"
#include "core/checksum.hpp"

namespace hymet {
namespace {

constexpr std::size_t most_keys = 2048;  // in one step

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

bool FileScan::is_named(const std::string& name) const {
  return selection_.name.empty() || glob_matches(selection_.name, name);
}

bool FileScan::may_be_named(const std::string& key_of_name) const {
  return !is_whole_name(key_of_name) || is_named(key_of_name);
}

bool FileScan::has_labels(const FileFacts& file) const {
  return allows(selection_.codes, file.code) && allows(selection_.stations, file.station) &&
         allows(selection_.formats, file.format);
}

bool FileScan::matches(const FileFacts& file) const {
  return selection_.times.contains(Time::instant(file.time)) && has_labels(file) &&
         (is_whole_name(file.name) || is_named(file.name));
}

bool FileScan::misses_expired() const {
  // The days are few beside the names, and mostly settle it.
  if (!any_expired_within(*catalog_, selection_.times,
                          [this](const FileFacts& labels) { return has_labels(labels); })) {
    return false;
  }
  if (selection_.name.empty()) return true;
  return any_expired_name(*catalog_, fixed_start(selection_.name), [this](const ExpiredName& name) {
    return name.existed_at(selection_.moment) && matches(name.newest) && is_named(name.newest.name);
  });
}

void FileScan::move_to(std::string_view key) {
  if (key == key_) return;
  key_ = key;
  version_.clear();
}

void FileScan::step(std::uint64_t most, const std::function<void(FileEntry&)>& visit) {
  if (done_ || most == 0) return;
  const Offer offer = [&](FileEntry& entry) {
    std::string version = version_key(entry);
    if (version <= version_ || !matches(entry)) return;
    version_ = std::move(version);
    visit(entry);
    done_ = --most > 0;
  };
  catalog_->read(Space::files, [&](const CatalogView& view) {
    done_ = true;
    if (selection_.order == FileOrder::name) return step_by_name(view, offer);
    step_by_time(view, most, offer);
  });
}

void FileScan::step_by_name(const CatalogView& view, const Offer& offer) {
  std::size_t names = 0;
  std::string name;
  bool wants_versions = false;
  view.scan(prefix_, std::string(key_), [&](std::string_view key, std::string_view value) {
    key = key.substr(0, key.find('\0'));
    if (names == 0 || key != key_) {
      move_to(key);
      done_ = ++names <= most_keys;
      name = key.substr(by_name.size());
      wants_versions = done_ && may_be_named(name);
    }
    if (!wants_versions) return done_;
    FileEntry entry = decode_entry(name, value);
    if (!selection_.moment.sees(entry)) return true;
    wants_versions = selection_.all_versions;
    offer(entry);
    return done_;
  });
}

// The index only proposes names. They are gathered first, so that their entries come together.
void FileScan::step_by_time(const CatalogView& view, std::uint64_t most, const Offer& offer) {
  struct Proposal {
    std::string key;
    Micros time;
    std::string name;
  };
  constexpr std::uint64_t fewest_proposals = 128;  // since a filter may pass few of them
  std::vector<Proposal> proposals;
  std::vector<std::string> prefixes;
  std::string next_key;
  std::size_t keys = 0;
  view.scan(prefix_, key_, [&](std::string_view key, std::string_view /*value*/) {
    ByteReader in(key.substr(prefix_.size()));
    const auto time = in.ordered<Micros>();
    if (Time::instant(time) > selection_.times.last) return false;
    if (++keys > most_keys || proposals.size() >= std::max(most, fewest_proposals)) {
      next_key = key;
      return false;
    }
    if (std::string name(in.rest()); may_be_named(name)) {
      prefixes.push_back(versions_prefix(name));
      proposals.push_back({std::string(key), time, std::move(name)});
    }
    return true;
  });
  view.prefetch(prefixes);
  for (const Proposal& proposal : proposals) {
    move_to(proposal.key);
    visit_versions(view, proposal.name, selection_.moment, [&](FileEntry& entry) {
      if (entry.time == proposal.time) offer(entry);
      return done_ && selection_.all_versions;
    });
    if (!done_) return;
  }
  done_ = next_key.empty();
  if (!done_) move_to(next_key);
}

}  // namespace hymet
