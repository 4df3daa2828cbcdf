#include "formats/binary/bufr/decode.hpp"

#include <eccodes.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <memory>

#include "core/shared_library.hpp"
#include "core/text.hpp"

namespace hymet::bufr {
namespace {

std::string first_complaint;  // NOLINT(*-non-const-global-variables): its callback takes no data

struct Api {
  SharedLibrary library{"libeccodes.so.0", "libeccodes0"};
  HYMET_LOADED(codes_context_get_default);
  HYMET_LOADED(codes_context_set_logging_proc);
  HYMET_LOADED(codes_get_error_message);
  HYMET_LOADED(codes_handle_new_from_message);
  HYMET_LOADED(codes_handle_delete);
  HYMET_LOADED(codes_set_long);
  HYMET_LOADED(codes_get_long);
  HYMET_LOADED(codes_get_size);
  HYMET_LOADED(codes_get_double_array);
  HYMET_LOADED(codes_get_string);
  HYMET_LOADED(codes_get_string_array);
  HYMET_LOADED(codes_bufr_keys_iterator_new);
  HYMET_LOADED(codes_bufr_keys_iterator_next);
  HYMET_LOADED(codes_bufr_keys_iterator_get_name);
  HYMET_LOADED(codes_bufr_keys_iterator_delete);

  Api() {
    codes_context_set_logging_proc(codes_context_get_default(),
                                   [](const codes_context*, int level, const char* text) {
                                     if (level == CODES_LOG_ERROR && first_complaint.empty())
                                       first_complaint = trimmed(text);
                                   });
  }
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(int status) {
  if (status == CODES_SUCCESS) return;
  const std::string cause =
      first_complaint.empty() ? api().codes_get_error_message(status) : first_complaint;
  throw Error(Fault::bad_input, fmt::format("cannot be decoded: {}", in_quotes(cause)),
              "If it uses a centre's local tables, name their folder in "
              "ECCODES_EXTRA_DEFINITION_PATH. Otherwise fetch the file again.");
}

/// ecCodes scales a whole number by a power of ten. This takes the binary noise off again.
std::optional<Decimal> exact(double value) {
  constexpr double largest = 1e12;  // missing is -1e100
  constexpr int most_places = 6;
  if (!(std::abs(value) < largest)) return std::nullopt;
  return Decimal(std::llround(value * static_cast<double>(powers_of_ten[most_places])),
                 most_places);
}

class Handle {
 public:
  explicit Handle(const std::string& message)
      : handle_(api().codes_handle_new_from_message(nullptr, message.data(), message.size()),
                api().codes_handle_delete) {
    if (!handle_) check(CODES_INVALID_MESSAGE);
  }

  codes_handle* get() const { return handle_.get(); }
  void set(const char* key, long value) const { check(api().codes_set_long(get(), key, value)); }

  std::optional<long> find(const char* key) const {
    long value = 0;
    const bool found = api().codes_get_long(get(), key, &value) == CODES_SUCCESS;
    return found ? std::optional(value) : std::nullopt;
  }

  /// Gives a key's values to its reports: one to each, or one to all where they agree.
  void read(const char* key, int descriptor, std::span<Report> reports) {
    std::size_t count = reports.size();
    if (Report::is_text(descriptor)) {
      const std::vector<std::string> values = texts(key, count);
      for (std::size_t i = 0; i < reports.size(); ++i)
        reports[i].add_text(descriptor, values.at(values.size() == 1 ? 0 : i));
      return;
    }
    numbers_.assign(count, CODES_MISSING_DOUBLE);
    if (Report::needs(descriptor))
      check(api().codes_get_double_array(get(), key, numbers_.data(), &count));
    for (std::size_t i = 0; i < reports.size(); ++i)
      reports[i].add(descriptor, exact(numbers_[count == 1 ? 0 : i]));
  }

 private:
  std::vector<std::string> texts(const char* key, std::size_t count) const {
    std::vector<char*> pointers(count);
    check(api().codes_get_string_array(get(), key, pointers.data(), &count));
    std::vector<std::string> values;
    for (char* pointer : std::span(pointers).first(count)) {
      const std::unique_ptr<char, void (*)(void*)> owned(pointer, std::free);
      values.emplace_back(pointer != nullptr ? pointer : "");
    }
    return values;
  }

  std::unique_ptr<codes_handle, int (*)(codes_handle*)> handle_;
  std::vector<double> numbers_;
};

/// WMO only adds to its tables, so the newest that ecCodes has will read a later message, unless
/// that uses an addition.
void use_known_tables(Handle& handle, std::string& message) {
  const auto newest = handle.find("masterTablesVersionNumberLatest");
  if (!newest || handle.find("masterTablesVersionNumber") <= newest) return;
  message.at(handle.find("edition") == 4 ? 21 : 18) = static_cast<char>(*newest);
  handle = Handle(message);
}

}  // namespace

Decoded decode(std::string message, std::string_view correction) {
  constexpr long soundings = 2;  // after the categories of land and sea
  first_complaint.clear();
  Handle handle(message);
  use_known_tables(handle, message);
  const long category = handle.find("dataCategory").value_or(0);
  if (category > soundings) {
    throw Error(Fault::bad_input,
                fmt::format("is of data category {}, not a surface report or a sounding", category),
                "Archive the file with `hymet files add`.");
  }
  const long subsets = handle.find("numberOfSubsets").value_or(0);
  if (subsets == 0) return {};
  const bool is_compressed = handle.find("compressedData") == 1;
  handle.set("skipExtraKeyAttributes", 1);
  handle.set("unpack", 1);

  // Compressed subsets share each key. Others follow one another, each after a `subsetNumber`.
  std::vector<Report> reports(subsets, Report(category == soundings, correction));
  std::span<Report> current = std::span(reports).first(is_compressed ? subsets : 1);
  std::size_t begun = 0;
  const std::unique_ptr<codes_bufr_keys_iterator, int (*)(codes_bufr_keys_iterator*)> keys(
      api().codes_bufr_keys_iterator_new(handle.get(), 0), api().codes_bufr_keys_iterator_delete);
  std::string code_key;
  while (api().codes_bufr_keys_iterator_next(keys.get()) != 0) {
    const char* const key = api().codes_bufr_keys_iterator_get_name(keys.get());
    const std::string_view name = key;
    if (name == "subsetNumber" && !is_compressed && begun < reports.size())
      current = std::span(reports).subspan(begun++, 1);
    if (!name.starts_with('#') || name.find("->") != std::string_view::npos) continue;
    const auto descriptor = handle.find(code_key.assign(name).append("->code").c_str());
    if (descriptor) handle.read(key, static_cast<int>(*descriptor), current);
  }
  if (!is_compressed && subsets > 1 && begun != reports.size()) check(CODES_DECODING_ERROR);
  Decoded decoded;
  for (const Report& report : reports) report.write(decoded);
  return decoded;
}

}  // namespace hymet::bufr
