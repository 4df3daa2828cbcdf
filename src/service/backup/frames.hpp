#pragma once

// The files that hold a space or a dataset are sequences of compressed, checksummed frames.

#include <mutex>

#include "service/backup/folder.hpp"

namespace hymet::backup {

/// The letters are stored.
enum class FrameKind : char { keys = 'k', definition = 'd', stations = 'n', log = 'l', rows = 'r' };

/// How large a frame of records is let grow.
inline constexpr std::size_t frame_bytes = 1U << 20;

class FrameWriter {
 public:
  FrameWriter(const Folder& folder, std::string path) : file_(folder, {std::move(path)}) {}

  /// Safe from any thread.
  void write(FrameKind kind, std::string_view content);
  /// Writes `records` as a frame and empties it, once it has reached frame_bytes.
  void write_if_full(FrameKind kind, std::string& records);
  SavedFile finish() { return file_.finish(); }

 private:
  std::mutex mutex_;  // guards file_
  FileWriter file_;
};

/// Reads the frames of one kind. Safe to share between threads.
class FrameReader {
 public:
  FrameReader(const Folder& folder, const SavedFile& file, FrameKind kind);

  std::size_t size() const { return places_.size(); }
  /// The content, followed by a spare word, as a PackedArray needs.
  std::string_view read(std::size_t frame, std::string& buffer) const;
  /// Visits the contents in order.
  void for_each(const std::function<void(ByteReader)>& visit) const;

 private:
  struct Place {
    std::uint64_t offset;
    std::uint64_t length;
  };

  File file_;
  std::vector<Place> places_;
};

}  // namespace hymet::backup
