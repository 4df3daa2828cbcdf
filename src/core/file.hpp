#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace hymet {

/// An open file that no child process inherits. Failures throw an Error with its name. Calls that
/// take an offset may be made from several threads at once.
class File {
 public:
  /// `flags` are those of open(2). A file that this creates is its owner's alone by default.
  static File open(const std::filesystem::path& path, int flags, unsigned mode = 0600);
  /// A nameless file in `folder`, which vanishes when closed, or in a crash.
  static File temporary(const std::filesystem::path& folder);

  /// Takes ownership of a descriptor.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  std::uint64_t size() const;

  /// Fill the buffer and return the count, which is smaller only at the end of the file.
  std::size_t read(std::span<char> buffer) const;
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
  void write(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Makes the contents durable. A new file also needs sync_folder().
  void sync() const;

 private:
  int descriptor_;
  std::string name_;
};

/// A read-only view of a whole file, which must not shrink meanwhile.
class MappedFile {
 public:
  explicit MappedFile(const File& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Makes a folder's entries durable.
void sync_folder(const std::filesystem::path& folder);

/// Durably creates a folder and any missing parents, for their owner alone.
void create_private_folder(const std::filesystem::path& folder);

}  // namespace hymet
