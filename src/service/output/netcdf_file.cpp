#include "service/output/netcdf_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netcdf.h>

#include <array>
#include <mutex>
#include <utility>

#include "core/error.hpp"
#include "core/shared_library.hpp"

namespace hymet::output {
namespace {

struct Api {
  SharedLibrary library{"libnetcdf.so.19", "libnetcdf19"};
  HYMET_LOADED(nc__create);
  HYMET_LOADED(nc_set_fill);
  HYMET_LOADED(nc_def_dim);
  HYMET_LOADED(nc_def_var);
  HYMET_LOADED(nc_put_att);
  HYMET_LOADED(nc_enddef);
  HYMET_LOADED(nc_put_var);
  HYMET_LOADED(nc_put_vara);
  HYMET_LOADED(nc_close);
  HYMET_LOADED(nc_strerror);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

/// The library may not be entered by two threads, even for different files.
std::mutex library_mutex;

template <class Function, class... Arguments>
void call(Function* function, Arguments... arguments) {
  const std::scoped_lock lock(library_mutex);
  const int status = function(arguments...);
  if (status == NC_NOERR) return;
  if (status > 0) throw_system_error(status, "write the NetCDF file");
  throw Error(Fault::usage,
              fmt::format("NetCDF cannot hold the answer: {}", api().nc_strerror(status)),
              "Choose fewer stations, times or elements, or use --format csv.");
}

}  // namespace

NetcdfFile::NetcdfFile(const std::filesystem::path& folder) : file_(File::temporary(folder)) {
  const std::string path = fmt::format("/proc/self/fd/{}", file_.descriptor());
  std::size_t buffer_bytes = 64 << 10;
  call(api().nc__create, path.c_str(), NC_CLOBBER | NC_64BIT_OFFSET, 0, &buffer_bytes, &id_);
  // The library truncates the file, so ext4 would send it to disk at the next close: let that be
  // now.
  File::open(path, O_RDONLY);
  call(api().nc_set_fill, id_, NC_NOFILL, nullptr);
}

NetcdfFile::~NetcdfFile() {
  const std::scoped_lock lock(library_mutex);
  if (id_ >= 0) api().nc_close(id_);
}

int NetcdfFile::dimension(const std::string& name, std::size_t length) const {
  int made = 0;
  call(api().nc_def_dim, id_, name.c_str(), length, &made);
  return made;
}

int NetcdfFile::variable(const std::string& name, Type type,
                         const std::vector<int>& dimensions) const {
  constexpr std::array types{NC_CHAR, NC_INT, NC_DOUBLE};
  int made = 0;
  call(api().nc_def_var, id_, name.c_str(), types.at(static_cast<std::size_t>(type)),
       static_cast<int>(dimensions.size()), dimensions.data(), &made);
  return made;
}

void NetcdfFile::set(int variable, const char* attribute, std::string_view text) const {
  if (text.empty()) return;
  call(api().nc_put_att, id_, variable, attribute, NC_CHAR, text.size(), text.data());
}

void NetcdfFile::set_fill(int variable) const {
  call(api().nc_put_att, id_, variable, "_FillValue", NC_DOUBLE, 1, &fill);
}

void NetcdfFile::end_definitions() const { call(api().nc_enddef, id_); }

void NetcdfFile::write(int variable, std::span<const std::size_t> start,
                       std::span<const std::size_t> count, const void* values) const {
  call(api().nc_put_vara, id_, variable, start.data(), count.data(), values);
}

void NetcdfFile::write_all(int variable, const void* values) const {
  call(api().nc_put_var, id_, variable, values);
}

File NetcdfFile::finish() {
  call(api().nc_close, std::exchange(id_, -1));
  return std::move(file_);
}

}  // namespace hymet::output
