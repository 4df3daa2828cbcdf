#include "service/watch/loading.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "formats/records.hpp"
#include "service/files.hpp"

namespace hymet {
namespace {

/// What is loaded is a private copy, since the sender may change the file at any time, and a value
/// must come from the bytes that were archived.
struct Copy {
  ArchivedLoad* file;
  std::shared_ptr<const File> bytes;
};

Copy copy_of(const Store& store, ArchivedLoad& file) {
  if (file.bytes) {
    const int descriptor = memfd_create("arrival", MFD_CLOEXEC);
    if (descriptor < 0) throw_system_error(errno, "hold a file in memory");
    const auto copy = std::make_shared<File>(descriptor, file.name);
    copy->write(*file.bytes);
    return {&file, copy};
  }
  const auto copy = std::make_shared<File>(File::temporary(store.scratch));
  const auto stream = read_file(store, find_file(store, file.name));
  std::string piece;
  for (bool more = true; more; piece.clear()) {
    more = stream->read(piece);
    copy->write(piece);
  }
  return {&file, copy};
}

Aside refusal_of(const Store& store, const LoadRequest& request, const ArchivedLoad& file,
                 const Error& error) {
  Aside aside{.name = file.name,
              .dataset = request.dataset,
              .time = store.clock->now(),
              .reason = error.what(),
              .remedy = error.remedy()};
  if (const auto* place = dynamic_cast<const RowError*>(&error)) {
    aside.line = place->line;
    aside.column = place->column;
  }
  return aside;
}

bool is_fault_of_store(const Error& error) {
  const Fault fault = error.fault();
  return fault == Fault::no_space || fault == Fault::unavailable || fault == Fault::damaged;
}

Report load_together(Store& store, LoadRequest request, std::span<const Copy> copies) {
  for (const Copy& copy : copies) {
    // By path, since only then does a load pass over a file that it has had before.
    const std::filesystem::path path = fmt::format("/proc/self/fd/{}", copy.bytes->descriptor());
    request.inputs.push_back({copy.file->name, path});
  }
  request.refuses_overlap = copies.size() > 1;
  try {
    return load(store, request);
  } catch (const std::logic_error& surprise) {
    // A reader that was not ready for a file will not be the next time either.
    throw Error(Fault::bad_input, fmt::format("it cannot be read: {}", surprise.what()));
  }
}

/// A load is all or nothing, so one that is refused is halved until each bad file stands alone.
/// That also parts files which have a row in common, so that the later corrects the earlier.
void load_copies(Store& store, const LoadRequest& request, std::span<const Copy> copies,
                 const std::function<void(const Report&)>& on_loaded) {
  if (copies.empty()) return;
  try {
    on_loaded(load_together(store, request, copies));
  } catch (const Error& error) {
    if (is_fault_of_store(error)) throw;
    if (copies.size() == 1) {
      copies[0].file->refusal = refusal_of(store, request, *copies[0].file, error);
    } else {
      load_copies(store, request, copies.first(copies.size() / 2), on_loaded);
      load_copies(store, request, copies.subspan(copies.size() / 2), on_loaded);
    }
  }
  for (const Copy& copy : copies) copy.file->is_tried = true;
}

std::size_t most_in_one_load() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<std::size_t>(descriptors.rlim_cur / 8, 1, 4096);
}

}  // namespace

void load_archived(Store& store, const LoadRequest& request, std::span<ArchivedLoad* const> files,
                   const std::function<void(const Report&)>& on_loaded) {
  constexpr std::uint64_t most_bytes = 64U << 20;
  const std::size_t most_files = most_in_one_load();
  std::vector<Copy> copies;
  std::uint64_t bytes = 0;
  const auto flush = [&] {
    load_copies(store, request, copies, on_loaded);
    copies.clear();
    bytes = 0;
  };
  for (ArchivedLoad* file : files) {
    Copy copy{file};
    try {
      copy = copy_of(store, *file);
    } catch (const Error& error) {
      // Its own place in the archive is damaged or gone, which no wait will mend.
      if (error.fault() != Fault::damaged && is_fault_of_store(error)) throw;
      file->refusal = refusal_of(store, request, *file, error);
      file->is_tried = true;
      continue;
    }
    const std::uint64_t size = copy.bytes->size();
    // Among others, a load would pass over an empty file rather than refuse it.
    if (size == 0) flush();
    copies.push_back(std::move(copy));
    bytes += size;
    if (size == 0 || copies.size() == most_files || bytes >= most_bytes) flush();
  }
  flush();
}

}  // namespace hymet
