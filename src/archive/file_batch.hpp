#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "archive/pack_record.hpp"
#include "archive/pack_writer.hpp"
#include "archive/rule.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/limits.hpp"
#include "core/progress.hpp"

namespace hymet {

/// A fault of one file. The batch and the store are as good as before.
struct BadFile : Error {
  explicit BadFile(const Error& error) : Error(error) {}
};

/// Throws BadFile for a name that cannot be stored.
void check_name(std::string_view name, const Limits& limits);

/// Hashes, describes and encodes files on the caller's thread, outside any lock, and hands them to
/// the PackWriter some megabytes at a time. Its memory does not grow with the size of a file.
class FileBatch {
 public:
  struct Context {
    PackWriter& writer;
    std::span<const Rule> rules;
    const Limits& limits;
    const Clock& clock;
    Progress& progress;  ///< Advances by the bytes of the files.
    /// Hears of each file once it is durable.
    std::function<void(const FileFacts&, FileOutcome)> on_stored;
  };

  explicit FileBatch(Context context) : context_(std::move(context)) {}

  /// Each throws BadFile for a fault of this file. After any other exception, drop the batch.
  void add(std::string name, std::string_view bytes, const FileClaims& claims);
  void add(std::string name, const File& file, std::uint64_t size, const FileClaims& claims);

  /// Writes a stored version anew, from the blocks of `source`, which has the same bytes and lies
  /// in `packs`.
  void store_again(const FileEntry& version, const FileEntry& source, const PackSource& packs);

  /// Takes over what waits in another batch, so that one commit stores both.
  void absorb(FileBatch other);

  /// Stores what is waiting. Files that are never flushed may be lost.
  void flush();

 private:
  /// Gives the piece of the file that starts at an offset, valid until the next call.
  using PieceReader = std::function<std::string_view(std::uint64_t)>;

  /// A file of one piece that waits, in held_bytes_, to be looked up with others.
  struct HeldFile {
    FileFacts facts;
    FileClaims claims;
    std::size_t start;
  };

  void add_pieces(std::string name, std::uint64_t size, const FileClaims& claims,
                  const PieceReader& read);
  void add_large(FileFacts file, const FileClaims& claims, const PieceReader& read);
  void encode_held();
  /// Only reports the file if `current`, its stored version, has the same bytes.
  void encode_file(FileFacts file, const FileClaims& claims,
                   const std::optional<FileEntry>& current, const PieceReader& read);
  void encode_again(const FileEntry& version, const PieceReader& read);
  void encode_pending(PendingFile pending, std::optional<AvroCodec> codec, std::string_view first,
                      const PieceReader& read);
  /// The names of those stored versions that cannot be read.
  std::set<std::string> damaged_among(std::vector<FileEntry> stored) const;
  Micros time_received();
  void commit();
  void encode_pieces(std::optional<AvroCodec> codec, std::string_view first,
                     const PieceReader& read);
  void encode(std::optional<AvroCodec> codec, const FilePiece& piece);
  bool is_full() const;

  Context context_;
  Micros last_commit_ = 0;  ///< Of any file, at the latest lookup.
  Micros taken_time_ = 0;
  std::vector<HeldFile> held_;
  std::string held_bytes_;
  std::vector<PendingFile> files_;
  std::set<std::string> series_;  ///< Of files_.
  std::string blocks_;
  std::string piece_;
  std::string record_;
};

}  // namespace hymet
