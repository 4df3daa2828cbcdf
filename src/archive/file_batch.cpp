#include "archive/file_batch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/entries.hpp"
#include "archive/file_format.hpp"
#include "archive/file_hash.hpp"
#include "archive/file_name.hpp"
#include "archive/file_reader.hpp"
#include "archive/pack_part.hpp"
#include "core/background.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {
namespace {

constexpr std::size_t batch_bytes = std::size_t{16} << 20;
constexpr std::size_t batch_files = 8192;
/// How many times larger than that the batches of a job's threads may grow, in all.
constexpr std::size_t most_batches = 16;
// Files are looked up this many at a time, since each visit to a remote catalogue is a round trip.
constexpr std::size_t lookup_bytes = std::size_t{1} << 20;
constexpr std::size_t lookup_files = 512;

[[noreturn]] void throw_changed(std::string_view name) {
  throw BadFile(Error(Fault::conflict, in_quotes(name) + " changed while it was being read",
                      "Add it again once its writer has finished."));
}

}  // namespace

void check_name(std::string_view name, const Limits& limits) {
  if (name.size() > limits.file_name_bytes) {
    throw BadFile(Error(Fault::too_large,
                        fmt::format("the name {} has {} bytes, and the limit file_name_bytes is {}",
                                    in_quotes(name), name.size(), limits.file_name_bytes),
                        "Shorten it, or raise the limit under [limits] in hymet.toml."));
  }
  if (const std::string_view fault = name_fault(name); !fault.empty()) {
    throw BadFile(Error(Fault::usage,
                        fmt::format("{} cannot name a file: {}", in_quotes(name), fault),
                        "Use a plain relative path, such as radar/2024/scan.png."));
  }
}

void FileBatch::add(std::string name, std::string_view bytes, const FileClaims& claims) {
  add_pieces(std::move(name), bytes.size(), claims,
             [bytes](std::uint64_t offset) { return bytes.substr(offset, piece_bytes); });
}

void FileBatch::add(std::string name, const File& file, std::uint64_t size,
                    const FileClaims& claims) {
  add_pieces(std::move(name), size, claims, [&](std::uint64_t offset) {
    const std::size_t length = std::min(size - offset, piece_bytes);
    // One byte more than the last piece should have shows whether the file has grown.
    const std::size_t asked = offset + length == size ? length + 1 : length;
    if (piece_.size() < asked) piece_.resize(asked);
    std::size_t got = 0;
    try {
      got = file.read_at(offset, {piece_.data(), asked});
    } catch (const Error& error) {
      throw BadFile(error);
    }
    if (got != length) throw_changed(file.name());
    return std::string_view(piece_.data(), length);
  });
}

void FileBatch::add_pieces(std::string name, std::uint64_t size, const FileClaims& claims,
                           const PieceReader& read) {
  check_name(name, context_.limits);
  if (size > context_.limits.file_bytes) {
    throw BadFile(Error(Fault::too_large,
                        fmt::format("{} has {} bytes, and the limit file_bytes is {}",
                                    in_quotes(name), size, context_.limits.file_bytes),
                        "Raise the limit under [limits] in hymet.toml."));
  }
  FileFacts file;
  file.name = std::move(name);
  file.size = size;
  if (size > piece_bytes) return add_large(std::move(file), claims, read);

  const std::string_view bytes = read(0);
  file.hash = hash_of(bytes);
  context_.progress.advance(size / 2);
  held_.push_back({std::move(file), claims, held_bytes_.size()});
  held_bytes_ += bytes;
  if (held_bytes_.size() >= lookup_bytes || held_.size() >= lookup_files) encode_held();
}

// Every record carries the whole file's hash, so a large file is read twice. The first reading
// also saves appending one that has not changed.
void FileBatch::add_large(FileFacts file, const FileClaims& claims, const PieceReader& read) {
  encode_held();
  FileHasher hasher;
  for (std::uint64_t offset = 0; offset < file.size; offset += piece_bytes) {
    const std::string_view piece = read(offset);
    hasher.add(piece);
    context_.progress.advance(piece.size() / 2);
  }
  file.hash = hasher.hash();
  std::optional<FileEntry> current;
  context_.writer.catalog().read(Space::files, [&](const CatalogView& view) {
    current = find_entry(view, file.name);
    last_commit_ = view.stamp().time;
  });
  if (current && current->hash == file.hash && !damaged_among({*current}).empty())
    return encode_again(*current, read);
  encode_file(std::move(file), claims, current, read);
}

void FileBatch::encode_held() {
  if (held_.empty()) return;
  std::vector<std::string> prefixes;
  prefixes.reserve(held_.size());
  for (const HeldFile& file : held_) prefixes.push_back(versions_prefix(name_key(file.facts.name)));
  std::vector<std::optional<FileEntry>> current(held_.size());
  context_.writer.catalog().read(Space::files, [&](const CatalogView& view) {
    last_commit_ = view.stamp().time;
    view.prefetch(prefixes);
    for (std::size_t i = 0; i < held_.size(); ++i)
      current[i] = find_entry(view, held_[i].facts.name);
  });
  std::vector<FileEntry> unchanged;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (current[i] && current[i]->hash == held_[i].facts.hash) unchanged.push_back(*current[i]);
  }
  const std::set<std::string> damaged = damaged_among(std::move(unchanged));
  for (std::size_t i = 0; i < held_.size(); ++i) {
    HeldFile& file = held_[i];
    const auto bytes = std::string_view(held_bytes_).substr(file.start, file.facts.size);
    const auto read = [&bytes](std::uint64_t /*offset*/) { return bytes; };
    if (damaged.contains(file.facts.name) && current[i]->hash == file.facts.hash) {
      encode_again(*current[i], read);
    } else {
      encode_file(std::move(file.facts), file.claims, current[i], read);
    }
  }
  held_.clear();
  held_bytes_.clear();
}

// "Unchanged" tells a sender that the bytes are safe here, so it is said only of a sound copy.
std::set<std::string> FileBatch::damaged_among(std::vector<FileEntry> stored) const {
  std::set<std::string> names;
  find_unreadable(context_.writer.packs(), stored,
                  [&](const FileEntry& file, const Unreadable& fault) {
                    log_line(fmt::format("{}; storing it again", fault.what()));
                    names.insert(file.name);
                  });
  return names;
}

void FileBatch::store_again(const FileEntry& version, const FileEntry& source,
                            const PackSource& packs) {
  encode_again(version, [&](std::uint64_t offset) -> std::string_view {
    piece_.clear();
    FileReader(packs, source, offset, piece_bytes).read(piece_);
    return piece_;
  });
}

void FileBatch::encode_again(const FileEntry& version, const PieceReader& read) {
  const Extent& old = version.extents.at(0);
  const std::optional<PartName> part = PartName::of(old.pack);
  PendingFile pending{version, std::string(part ? part->series : old.pack), old.codec};
  pending.entry.extents.clear();
  pending.is_stored_again = true;
  const bool is_usual = old.codec == AvroCodec::deflate;
  encode_pending(std::move(pending), is_usual ? std::nullopt : std::optional(old.codec), read(0),
                 read);
}

// A clock that is set back must not slip a file into the past, where it could also expire early.
// Nor may the file tie with one that a crash has left in a pack, for a repair to find.
Micros FileBatch::time_received() {
  const Micros now = context_.clock.now();
  if (now + micros_per_second > last_commit_) return std::max(now, last_commit_ + 1);
  if (taken_time_ < last_commit_) taken_time_ = context_.writer.take_time();
  return taken_time_;
}

void FileBatch::encode_file(FileFacts file, const FileClaims& claims,
                            const std::optional<FileEntry>& current, const PieceReader& read) {
  if (current && current->hash == file.hash) {
    context_.progress.advance(file.size - file.size / 2);
    return context_.on_stored(*current, FileOutcome::unchanged);
  }
  const std::string_view first = read(0);
  file.received = time_received();
  if (current) file.received = std::max(file.received, current->received + 1);
  file.format = detect_format(file.name, first);
  Placement placement = apply_rules(context_.rules, claims, file);
  PendingFile pending;
  static_cast<FileFacts&>(pending.entry) = std::move(file);
  pending.series = std::move(placement.series);
  pending.codec = placement.codec.value_or(AvroCodec::deflate);
  encode_pending(std::move(pending), placement.codec, first, read);
}

void FileBatch::encode_pending(PendingFile pending, std::optional<AvroCodec> codec,
                               std::string_view first, const PieceReader& read) {
  series_.insert(pending.series);
  files_.push_back(std::move(pending));
  try {
    encode_pieces(codec, first, read);
  } catch (const BadFile&) {
    files_.pop_back();
    throw;
  }
  files_.back().is_whole = true;
  if (is_full()) commit();
}

void FileBatch::encode_pieces(std::optional<AvroCodec> codec, std::string_view first,
                              const PieceReader& read) {
  const std::uint64_t size = files_.back().entry.size;
  const FileHash hash = files_.back().entry.hash;
  if (size <= piece_bytes) return encode(codec, {0, hash, first});
  const auto require_room = [this](std::uint64_t bytes) {
    try {
      context_.writer.require_room(bytes);
    } catch (const Error& error) {
      throw BadFile(Error(
          error.fault(),
          fmt::format("{} does not fit: {}", in_quotes(files_.back().entry.name), error.what()),
          error.remedy()));
    }
  };
  FileHasher hasher;
  std::uint64_t encoded = 0;
  for (std::uint64_t offset = 0; offset < size; offset += piece_bytes) {
    const std::string_view piece = offset == 0 ? first : read(offset);
    hasher.add(piece);
    // Without its last piece, what was appended of a changed file can never pass for a file.
    if (offset + piece.size() == size && hasher.hash() != hash) {
      throw_changed(files_.back().entry.name);
    }
    if (offset != 0 && is_full()) {
      // Pieces that are committed stay, even if the rest never comes.
      const double growth = static_cast<double>(size - offset) / static_cast<double>(offset);
      require_room(blocks_.size() +
                   static_cast<std::uint64_t>(growth * static_cast<double>(encoded)));
      commit();
    }
    encode(codec, {offset, hash_of(piece), piece});
    encoded += files_.back().blocks.back().size;
  }
}

void FileBatch::encode(std::optional<AvroCodec> codec, const FilePiece& piece) {
  PendingFile& file = files_.back();
  record_.clear();
  put_record(record_, file.entry, piece);
  const std::size_t start = blocks_.size();
  if (!codec && looks_compressed(piece.bytes)) {
    deflate_verbatim(record_, blocks_);
  } else {
    avro_compress(file.codec, record_, blocks_);
  }
  frame_avro_block(blocks_, start, 1);
  file.blocks.push_back({start, blocks_.size() - start});
  context_.progress.advance(piece.bytes.size() - piece.bytes.size() / 2);
}

bool FileBatch::is_full() const {
  // Where each pack is dear to reach, a batch that is spread over many waits for more files.
  static const std::size_t most_scale =
      std::max<std::size_t>(most_batches / (worker_count() + 2), 1);
  const std::size_t worth = series_.size() * context_.writer.packs().bytes_worth_a_read();
  const std::size_t scale = std::clamp<std::size_t>(worth / batch_bytes, 1, most_scale);
  return blocks_.size() >= scale * batch_bytes || files_.size() >= scale * batch_files;
}

void FileBatch::absorb(FileBatch other) {
  other.encode_held();
  for (PendingFile& file : other.files_) {
    for (PendingFile::Block& block : file.blocks) block.start += blocks_.size();
    files_.push_back(std::move(file));
  }
  series_.merge(other.series_);
  blocks_ += other.blocks_;
}

void FileBatch::flush() {
  encode_held();
  commit();
}

void FileBatch::commit() {
  if (files_.empty()) return;
  context_.writer.commit({blocks_, files_});
  blocks_.clear();
  series_.clear();
  for (PendingFile& file : files_) {
    if (file.is_whole)
      context_.on_stored(file.entry, file.is_stored_again ? FileOutcome::unchanged : file.outcome);
    file.blocks.clear();
  }
  std::erase_if(files_, [](const PendingFile& file) { return file.is_whole; });
}

}  // namespace hymet
