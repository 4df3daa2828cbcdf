#include "formats/binary/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <exception>

#include "core/error.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "formats/utf8.hpp"

namespace hymet {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_bytes = 128U << 10;
constexpr std::uint64_t tar_block_bytes = 512;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  Packing packing;
};

// A tar starts with its first file's name, which could be anything, so it is looked for first.
constexpr auto signatures = std::to_array<Signature>({
    {257, "ustar\0"sv, Packing::tar},
    {257, "ustar  \0"sv, Packing::tar},
    {0, "\x1F\x8B", Packing::gzip},
    {0, "BZh", Packing::bzip2},
    {0, "\xFD\x37zXZ", Packing::xz},
    {0, "\x28\xB5\x2F\xFD", Packing::zstd},
    {0, "\x50\x2A\x4D\x18", Packing::zstd},  // the frame of sizes that pzstd starts with
    {0, "PK\x03\x04", Packing::zip},
});

struct Api {
  SharedLibrary library{"libarchive.so.13", "libarchive13"};
  HYMET_LOADED(archive_read_new);
  HYMET_LOADED(archive_read_free);
  HYMET_LOADED(archive_read_support_filter_bzip2);
  HYMET_LOADED(archive_read_support_filter_xz);
  HYMET_LOADED(archive_read_support_filter_zstd);
  HYMET_LOADED(archive_read_support_format_empty);
  HYMET_LOADED(archive_read_support_format_raw);
  HYMET_LOADED(archive_read_support_format_tar);
  HYMET_LOADED(archive_read_support_format_zip_seekable);
  HYMET_LOADED(archive_read_set_options);
  HYMET_LOADED(archive_read_set_callback_data);
  HYMET_LOADED(archive_read_set_read_callback);
  HYMET_LOADED(archive_read_set_seek_callback);
  HYMET_LOADED(archive_read_open1);
  HYMET_LOADED(archive_read_next_header);
  HYMET_LOADED(archive_read_header_position);
  HYMET_LOADED(archive_read_data);
  HYMET_LOADED(archive_filter_bytes);
  HYMET_LOADED(archive_filter_count);
  HYMET_LOADED(archive_error_string);
  HYMET_LOADED(archive_entry_pathname);
  HYMET_LOADED(archive_entry_filetype);
  HYMET_LOADED(archive_entry_hardlink);
  HYMET_LOADED(archive_entry_size);
  HYMET_LOADED(archive_entry_sparse_count);
  HYMET_LOADED(archive_entry_is_encrypted);
  /// The library spells names in the locale of the calling thread.
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

/// Old archives do not say how their names are encoded; such bytes are spelled as in a URL.
std::string readable_path(std::string_view path) {
  if (path.starts_with("./")) path.remove_prefix(2);
  const bool is_text = is_utf8(path);
  std::string readable;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || (byte >= 0x80 && !is_text)) {
      readable += fmt::format("%{:02X}", byte);
    } else {
      readable += c;
    }
  }
  return readable;
}

}  // namespace

Packing packing_of(const ByteSource& source) {
  const Window head = source.read(0, tar_block_bytes);
  for (const auto& [offset, bytes, packing] : signatures) {
    if (head.text().size() >= offset && head.text().substr(offset).starts_with(bytes))
      return packing;
  }
  return Packing::none;
}

void throw_broken(const ByteSource& source, std::string_view cause) {
  throw Error(Fault::bad_input,
              fmt::format("{} is cut short or damaged: {}", source.name(), trimmed(cause)),
              "Fetch it again, or load it once it has been written.");
}

struct ArchiveReader::State {
  ByteSource source;
  Packing packing;
  std::uint64_t offset = 0;
  Window input{0};
  Window output{block_bytes};
  std::exception_ptr failure;  // which cannot be thrown through the library
  std::unique_ptr<archive, int (*)(archive*)> handle{api().archive_read_new(),
                                                     api().archive_read_free};

  static la_ssize_t read(archive* /*unused*/, void* data, const void** bytes) {
    State& state = *static_cast<State*>(data);
    try {
      state.input = state.source.read(std::min(state.offset, state.source.size()), block_bytes / 4);
    } catch (...) {
      state.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
    state.offset += state.input.text().size();
    *bytes = state.input.data();
    return std::ssize(state.input.text());
  }

  static la_int64_t seek(archive* /*unused*/, void* data, la_int64_t distance, int whence) {
    State& state = *static_cast<State*>(data);
    const std::uint64_t from = whence == SEEK_END ? state.source.size() : state.offset;
    state.offset = (whence == SEEK_SET ? 0 : from) + distance;
    return state.offset <= state.source.size() ? static_cast<la_int64_t>(state.offset)
                                               : ARCHIVE_FATAL;
  }

  void check(la_ssize_t status) const {
    if (failure) std::rethrow_exception(failure);
    if (status >= ARCHIVE_OK) return;
    const char* const cause = api().archive_error_string(handle.get());
    throw_broken(source, cause != nullptr ? cause : "it cannot be unpacked");
  }

  /// A tar that is cut between two files lacks only the block of zeros that ends it.
  void check_end() const {
    if (packing != Packing::tar) return;
    const auto end = static_cast<std::uint64_t>(api().archive_read_header_position(handle.get()));
    if (end + tar_block_bytes > source.size()) throw_broken(source, "it has no end mark");
  }

  ByteSource stored_bytes(archive_entry* entry) const {
    const auto start = static_cast<std::uint64_t>(api().archive_filter_bytes(handle.get(), 0));
    const auto size = static_cast<std::uint64_t>(api().archive_entry_size(entry));
    if (start > source.size() || size > source.size() - start)
      throw_broken(source, "it ends inside a file");
    return source.part({}, start, size);
  }
};

ArchiveReader::ArchiveReader(ByteSource source, Packing packing)
    : state_(new State{std::move(source), packing}) {
  archive* const handle = state_->handle.get();
  const bool is_stream = packing != Packing::zip && packing != Packing::tar;
  if (packing == Packing::bzip2) api().archive_read_support_filter_bzip2(handle);
  if (packing == Packing::xz) api().archive_read_support_filter_xz(handle);
  if (packing == Packing::zstd) api().archive_read_support_filter_zstd(handle);
  if (packing == Packing::tar) {
    api().archive_read_support_format_tar(handle);
  } else if (packing == Packing::zip) {
    // Going by the directory at its end, a zip that is cut between two files is seen to be.
    api().archive_read_support_format_zip_seekable(handle);
    api().archive_read_set_options(handle, "zip:!mac-ext");
  } else {
    api().archive_read_support_format_raw(handle);
    api().archive_read_support_format_empty(handle);
  }
  api().archive_read_set_callback_data(handle, state_.get());
  api().archive_read_set_read_callback(handle, State::read);
  if (!is_stream) api().archive_read_set_seek_callback(handle, State::seek);
  const int status = api().archive_read_open1(handle);
  if (status != ARCHIVE_OK && packing == Packing::zip && !state_->failure)
    throw_broken(state_->source, "the list of files that ends a zip is missing");
  state_->check(status);
  if (is_stream && api().archive_filter_count(handle) < 2)
    throw_broken(state_->source, "it only starts as a compressed file does");
}

ArchiveReader::~ArchiveReader() = default;

std::optional<ArchiveReader::Entry> ArchiveReader::next() {
  for (;;) {
    archive_entry* found = nullptr;
    locale_t before = uselocale(api().utf8);
    const int status = api().archive_read_next_header(state_->handle.get(), &found);
    const bool has_entry = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    const char* const path = has_entry ? api().archive_entry_pathname(found) : nullptr;
    uselocale(before);
    // A tar's warnings are about names and owners, never about contents.
    if (path == nullptr || state_->packing != Packing::tar) state_->check(status);
    if (status == ARCHIVE_EOF) {
      state_->check_end();
      return std::nullopt;
    }
    if (path == nullptr) throw_broken(state_->source, "a file in it has no name");
    const auto type = api().archive_entry_filetype(found);
    Entry entry{readable_path(path),
                type == AE_IFLNK || api().archive_entry_hardlink(found) != nullptr};
    if (entry.is_link) return entry;
    if (type != AE_IFREG) continue;
    if (api().archive_entry_is_encrypted(found) != 0) {
      throw Error(Fault::bad_input, fmt::format("{} needs a password", state_->source.name()),
                  "Unpack it first.");
    }
    if (state_->packing == Packing::tar && api().archive_entry_sparse_count(found) == 0)
      entry.stored = state_->stored_bytes(found);
    return entry;
  }
}

std::string_view ArchiveReader::read() {
  char* const bytes = state_->output.data();
  const la_ssize_t count = api().archive_read_data(state_->handle.get(), bytes, block_bytes);
  state_->check(count);
  return {bytes, static_cast<std::size_t>(count)};
}

}  // namespace hymet
