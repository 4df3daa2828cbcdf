#include "service/backup/dataset_file.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "observations/dataset_copy.hpp"
#include "service/backup/frames.hpp"
#include "service/backup/row_frame.hpp"

namespace hymet::backup {
namespace {

void save_names(const Dataset& dataset, FrameWriter& out) {
  out.write(FrameKind::definition, serialize(*dataset.definition));
  std::string ids;
  for (const std::string& id : dataset.stations->ids()) {
    put_sized(ids, id);
    out.write_if_full(FrameKind::stations, ids);
  }
  out.write(FrameKind::stations, ids);
}

void save_log(const Table& table, const Dataset& dataset, FrameWriter& out) {
  std::string entries;
  for (Revision after = 0; after < dataset.stamp.revision; after += log_page) {
    const Revision last = std::min(after + log_page, dataset.stamp.revision);
    const std::vector<Commit> commits = table.log(dataset, after, last);
    if (commits.size() != last - after) throw_damaged("an entry of a dataset's log is missing");
    for (const Commit& commit : commits) put_sized(entries, serialize(commit));
    out.write_if_full(FrameKind::log, entries);
  }
  out.write(FrameKind::log, entries);
}

/// The scan pauses for each frame, so a slow disk holds up nothing in the store.
void save_rows(const Table& table, const Dataset& dataset, std::span<const StationNumber> stations,
               FrameWriter& out) {
  constexpr std::size_t frame_cells = 1U << 19;
  constexpr std::size_t frame_texts = 4U << 20;
  Selection selection{dataset.stamp.revision, stations, {}, all_columns(*dataset.definition)};
  const std::size_t most_rows = frame_cells / (selection.columns.size() + 3);
  std::erase(selection.columns, presence_column);
  ScanPosition position;
  for (bool more = true; more;) {
    Batch frame;
    more = table.versions(dataset, selection, 0, position, [&](const Batch& versions) {
      frame.append(versions);
      return frame.size() < most_rows && frame.texts.byte_size() < frame_texts;
    });
    if (frame.empty()) continue;
    out.write(FrameKind::rows, encode_rows(std::move(frame), dataset.stamp.revision));
  }
}

Dataset with_names(const SavedDataset& saved, const Folder& folder) {
  Dataset dataset = saved.dataset;
  FrameReader(folder, saved.file, FrameKind::definition).for_each([&](ByteReader in) {
    dataset.definition = std::make_shared<Definition>(parse_definition(in.rest()));
  });
  if (!dataset.definition) throw_damaged("a dataset's definition is missing from the backup");
  std::vector<std::string> ids;
  FrameReader(folder, saved.file, FrameKind::stations).for_each([&](ByteReader in) {
    while (!in.empty()) ids.emplace_back(in.sized());
  });
  dataset.stations = std::make_shared<StationList>(std::move(ids));
  return dataset;
}

class DatasetFile final : public DatasetCopy {
 public:
  DatasetFile(const SavedDataset& saved, const Folder& folder, const std::filesystem::path& scratch,
              Progress& progress)
      : DatasetCopy(with_names(saved, folder), scratch, progress),
        file_(saved.file),
        folder_(folder) {}

 private:
  void visit_rows(const RowVisitor& visit) const override {
    const FrameReader frames(folder_, file_, FrameKind::rows);
    progress().begin("restoring " + dataset().name, frames.size());
    parallel_for(frames.size(), [&](std::size_t frame) {
      std::string buffer;
      visit(decode_rows(frames.read(frame, buffer)));
      progress().advance(1);
    });
  }

  void visit_log(const std::function<void(std::span<const Commit>)>& visit) const override {
    FrameReader(folder_, file_, FrameKind::log).for_each([&](ByteReader in) {
      std::vector<Commit> commits;
      while (!in.empty()) commits.push_back(parse_commit(in.sized()));
      visit(commits);
    });
  }

  const SavedFile& file_;
  const Folder& folder_;
};

}  // namespace

SavedFile save_dataset(const Table& table, const Dataset& dataset, const Folder& folder,
                       std::string path, Progress& progress) {
  constexpr std::size_t share = 64;
  FrameWriter out(folder, std::move(path));
  save_names(dataset, out);
  save_log(table, dataset, out);
  std::vector<StationNumber> stations(dataset.stations->size());
  std::iota(stations.begin(), stations.end(), 0);
  const std::size_t shares = (stations.size() + share - 1) / share;
  progress.begin("copying " + dataset.name, shares);
  parallel_for(shares, [&](std::size_t place) {
    const auto rest = std::span(stations).subspan(place * share);
    save_rows(table, dataset, rest.first(std::min(share, rest.size())), out);
    progress.advance(1);
  });
  return out.finish();
}

std::uint32_t restore_dataset(Table& table, const SavedDataset& saved, const Folder& folder,
                              const std::filesystem::path& scratch, Progress& progress) {
  DatasetFile copy(saved, folder, scratch, progress);
  table.restore(copy);
  return copy.dataset().id;
}

}  // namespace hymet::backup
