#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "archive/pack_store.hpp"
#include "core/file.hpp"
#include "core/text.hpp"

namespace hymet {

/// Packs as files below a local folder, which the processes of one machine share under flock.
class PackFolder final : public PackStore {
 public:
  /// Creates the folder if need be.
  explicit PackFolder(const std::filesystem::path& folder);

  std::string_view node() const override { return "local"; }
  void exclusively(const std::function<void()>& work) override;

  std::uint64_t length(std::string_view path) const override;
  void append(std::span<const PackAppend> appends) override;
  void list(const std::function<void(const ListedPack&)>& visit) const override;
  void truncate(std::string_view path, std::uint64_t length) override;
  void remove(std::string_view path) override;
  void read(std::string_view path, std::uint64_t offset, std::span<char> out) const override;

 private:
  /// While it is open, no other file can have its inode.
  struct Reader {
    File file;
    std::uint64_t inode;
  };

  std::optional<File> open_existing(std::string_view path) const;
  std::shared_ptr<const Reader> reader(std::string_view path) const;

  File root_;
  mutable std::mutex readers_mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const Reader>, TextHash, std::equal_to<>>
      readers_;
};

}  // namespace hymet
