#include "observations/history/listings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/time_text.hpp"
#include "observations/expiry.hpp"
#include "observations/history/cell_versions.hpp"

namespace hymet {
namespace {

constexpr std::size_t piece_bytes = 1U << 18;

std::string revision_member(Revision revision) { return fmt::format(R"("revision":{})", revision); }

/// A table whose lines start with a cell's place and end with a version's origin.
class CellListing : public Stream {
 public:
  /// `columns` are those between the two.
  CellListing(const Table& table, Dataset dataset, const RowChoice& choice, Revision since,
              Format format, const std::vector<std::string>& columns)
      : table_(table),
        dataset_(std::move(dataset)),
        choice_(choice),
        selection_(choice_.selection()),
        since_(since),
        listing_(format, header(columns)),
        row_times_(choice.zone()),
        commit_times_(choice.zone()) {}

  bool read(std::string& out) final {
    const bool more = table_.versions(dataset_, selection_, since_, position_, [&](auto& batch) {
      list_batch(batch);
      return listing_.pending() < piece_bytes;
    });
    if (!more) {
      refuse_expiry_since(table_, dataset_, selection_.times);
      listing_.finish(revision_member(selection_.revision));
    }
    listing_.move_to(out);
    return more;
  }

 protected:
  /// Writes the lines of one cell, each as begin_line(), its own fields, then end_line().
  virtual void list_cell(const std::vector<Version>& versions) = 0;

  Revision since() const { return since_; }
  Revision newest() const { return selection_.revision; }
  const TextPool& texts() const { return key_->batch().texts; }
  Listing& listing() { return listing_; }

  void begin_line() {
    const Batch& batch = key_->batch();
    const std::uint32_t row = key_->row();
    listing_.text(dataset_.stations->id(batch.stations[row])).time(batch.times[row], row_times_);
    const std::vector<Key>& keys = dataset_.definition->keys;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const Column* column = batch.find(key_column(key));
      const Cell cell = column != nullptr ? column->cells[row] : Cell();
      listing_.value(cell.is_absent() && keys[key].is_sequence ? Cell::number(1, 0) : cell,
                     batch.texts);
    }
    listing_.text(dataset_.definition->elements[element_].name);
  }

  /// Fills two fields: the value and the state.
  void show(const Version* version) {
    const Cell cell = version != nullptr ? version->cell : Cell();
    listing_.value(cell, texts());
    listing_.text(cell.tag() == Cell::withdrawn ? "withdrawn" : state_of(cell, texts()));
  }

  void end_line(Origin origin) {
    const Commit& commit = commit_at(origin.revision());
    listing_.text(format_rank(origin.rank())).number(origin.revision());
    listing_.time(Time::instant(commit.stamp.time), commit_times_).text(commit.action);
    listing_.text(origin.source() < commit.sources.size() ? commit.sources[origin.source()].name
                                                          : std::string_view());
    listing_.text(commit.user);
  }

 private:
  std::vector<std::string> header(const std::vector<std::string>& columns) const {
    std::vector<std::string> names{"station", "time"};
    for (const Key& key : dataset_.definition->keys) names.push_back(key.name);
    names.emplace_back("element");
    names.insert(names.end(), columns.begin(), columns.end());
    names.insert(names.end(), {"mark", "revision", "written", "action", "source", "user"});
    return names;
  }

  void list_batch(const Batch& batch) {
    KeyVersions key(batch);
    key_ = &key;
    while (key.next()) {
      if (!choice_.period().contains(batch.times[key.row()])) continue;
      for (const std::size_t element : choice_.elements()) {
        element_ = element;
        if (const Column* column = batch.find(element_column(element))) list_cell(key.of(*column));
      }
    }
    key_ = nullptr;
  }

  const Commit& commit_at(Revision revision) {
    constexpr std::size_t most_kept = 50'000;
    if (const auto found = commits_.find(revision); found != commits_.end()) return found->second;
    if (commits_.size() == most_kept) commits_.clear();
    return commits_[revision] = std::move(table_.log(dataset_, revision - 1, revision).at(0));
  }

  const Table& table_;
  Dataset dataset_;
  RowChoice choice_;
  Selection selection_;
  Revision since_;
  ScanPosition position_;
  Listing listing_;
  TimeWriter row_times_;
  TimeWriter commit_times_;
  std::unordered_map<Revision, Commit> commits_;
  const KeyVersions* key_ = nullptr;
  std::size_t element_ = 0;
};

class History final : public CellListing {
 public:
  History(const Table& table, const Dataset& dataset, const RowChoice& choice, Format format)
      : CellListing(table, dataset, choice, 0, format, {"value", "state", "status"}) {}

 private:
  void list_cell(const std::vector<Version>& versions) override {
    const Version* current = in_effect_at(versions, newest());
    for (const Version& version : versions) {
      begin_line();
      show(&version);
      const std::string_view past = version.origin.is_outranked() ? "outranked" : "replaced";
      listing().text(&version == current ? "current" : past);
      end_line(version.origin);
    }
  }
};

class Changes final : public CellListing {
 public:
  Changes(const Table& table, const Dataset& dataset, const RowChoice& choice, Revision since,
          Format format)
      : CellListing(table, dataset, choice, since, format,
                    {"old_value", "old_state", "value", "state"}) {}

 private:
  void list_cell(const std::vector<Version>& versions) override {
    const Version* before = in_effect_at(versions, since());
    const Version* after = in_effect_at(versions, newest());
    if (read_alike(before, after, texts())) return;
    // Versions that only raised the rank are not what changed it.
    while (const Version* previous = in_effect_at(versions, after->origin.revision() - 1)) {
      if (!read_alike(previous, after, texts())) break;
      after = previous;
    }
    begin_line();
    show(before);
    show(after);
    end_line(after->origin);
  }
};

void list_commit(Listing& listing, const Commit& commit, TimeWriter& times) {
  listing.number(commit.stamp.revision).time(Time::instant(commit.stamp.time), times);
  listing.text(commit.action).digits(commit.undoes != 0 ? std::to_string(commit.undoes) : "");
  const std::size_t sources = commit.sources.size();
  std::string source = sources == 0 ? "" : commit.sources[0].name;
  if (sources > 1) source += fmt::format(" and {} more", sources - 1);
  listing.text(source).text(commit.user);
  const Tally& tally = commit.tally;
  for (const std::uint64_t count :
       {tally.rows, tally.added, tally.unchanged, tally.corrected, tally.outranked}) {
    listing.number(count);
  }
  if (commit.touched.empty()) {
    listing.text({}).text({});
  } else {
    listing.time(commit.touched.first, times).time(commit.touched.last, times);
  }
}

}  // namespace

std::unique_ptr<Stream> history_listing(const Table& table, const Dataset& dataset,
                                        const RowChoice& choice, Format format) {
  return std::make_unique<History>(table, dataset, choice, format);
}

std::unique_ptr<Stream> changes_listing(const Table& table, const Dataset& dataset,
                                        const RowChoice& choice, Revision since, Format format) {
  return std::make_unique<Changes>(table, dataset, choice, since, format);
}

std::unique_ptr<Stream> log_listing(const Table& table, const Dataset& dataset, Revision since,
                                    const Zone& zone, Format format) {
  Listing listing(format, {"revision", "written", "action", "undoes", "source", "user", "rows",
                           "new", "unchanged", "corrected", "outranked", "first", "last"});
  return make_stream([&table, dataset, done = since, times = TimeWriter(zone),
                      listing = std::move(listing)](std::string& out) mutable {
    const Revision newest = dataset.stamp.revision;
    const Revision last = std::min(done + log_page, newest);
    for (const Commit& commit : table.log(dataset, done, last)) list_commit(listing, commit, times);
    done = last;
    if (done == newest) listing.finish(revision_member(newest));
    listing.move_to(out);
    return done < newest;
  });
}

}  // namespace hymet
