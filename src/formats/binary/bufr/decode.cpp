#include "formats/binary/bufr/decode.hpp"

#include <eccodes.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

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
  HYMET_LOADED(codes_get_long_array);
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

[[noreturn]] void refuse(std::string_view cause) {
  throw Error(Fault::bad_input, fmt::format("cannot be decoded: {}", cause),
              "If it uses a centre's local tables, name their folder in "
              "ECCODES_EXTRA_DEFINITION_PATH. Otherwise fetch the file again.");
}

void check(int status) {
  if (status == CODES_SUCCESS) return;
  refuse(first_complaint.empty() ? api().codes_get_error_message(status)
                                 : in_quotes(first_complaint));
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

  /// The values of some keys, each list ended by -1.
  template <class Keys>
  std::vector<long> values_of(const Keys& keys) const {
    std::vector<long> all;
    for (const std::string& key : keys) {
      std::size_t count = 0;
      if (api().codes_get_size(get(), key.c_str(), &count) == CODES_SUCCESS && count != 0) {
        const std::size_t start = all.size();
        all.resize(start + count);
        check(api().codes_get_long_array(get(), key.c_str(), &all[start], &count));
      }
      all.push_back(-1);
    }
    return all;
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

struct Element {
  std::string key;
  int descriptor;
  std::size_t subset;  ///< From 1, or 0 where compressed subsets share the key.
};

std::vector<Element> list_elements(const Handle& handle) {
  const std::unique_ptr<codes_bufr_keys_iterator, int (*)(codes_bufr_keys_iterator*)> keys(
      api().codes_bufr_keys_iterator_new(handle.get(), 0), api().codes_bufr_keys_iterator_delete);
  std::vector<Element> elements;
  std::size_t subset = 0;
  while (api().codes_bufr_keys_iterator_next(keys.get()) != 0) {
    const std::string_view key = api().codes_bufr_keys_iterator_get_name(keys.get());
    if (key == "subsetNumber") ++subset;
    if (!key.starts_with('#') || key.find("->") != std::string_view::npos) continue;
    const auto descriptor = handle.find((std::string(key) + "->code").c_str());
    // ecCodes gives an unknown element no name and no bits, and so misreads all that follow it.
    if (key.ends_with('#'))
      refuse(fmt::format("no table has descriptor {:06}", descriptor.value_or(0)));
    if (descriptor) elements.push_back({std::string(key), static_cast<int>(*descriptor), subset});
  }
  return elements;
}

/// Listing takes as long as unpacking does, and a feed has few structures, so lists are kept. A
/// structure is a template and its counts of repeats.
const std::vector<Element>& elements_of(const Handle& handle) {
  struct Template {
    /// Those met so far, since asking for an absent key is slow. Where two messages first differ in
    /// structure, they differ in a count that both have.
    std::set<std::string> count_keys;
    std::map<std::vector<long>, std::vector<Element>> lists;
  };
  static const std::vector<std::string> template_keys{
      "masterTableNumber", "masterTablesVersionNumber", "localTablesVersionNumber",
      "bufrHeaderCentre",  "bufrHeaderSubCentre",       "numberOfSubsets",
      "compressedData",    "unexpandedDescriptors"};
  constexpr std::size_t most_kept = 200'000;
  static std::map<std::vector<long>, Template> templates;
  static std::size_t kept = 0;
  if (kept > most_kept) {
    templates.clear();
    kept = 0;
  }
  auto& [count_keys, lists] = templates[handle.values_of(template_keys)];
  if (const auto found = lists.find(handle.values_of(count_keys)); found != lists.end())
    return found->second;
  std::vector<Element> list = list_elements(handle);
  kept += list.size();
  for (const Element& element : list) {
    const bool is_count = element.descriptor >= 31'000 && element.descriptor <= 31'012;
    if (is_count && count_keys.insert(element.key.substr(element.key.rfind('#') + 1)).second)
      lists.clear();
  }
  return lists[handle.values_of(count_keys)] = std::move(list);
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

  std::vector<Report> reports(subsets, Report(category == soundings, correction));
  for (const auto& [key, descriptor, subset] : elements_of(handle)) {
    const bool is_shared = is_compressed || subsets == 1;
    if (!is_shared && (subset == 0 || subset > reports.size())) check(CODES_DECODING_ERROR);
    handle.read(key.c_str(), descriptor,
                is_shared ? std::span(reports) : std::span(reports).subspan(subset - 1, 1));
  }
  Decoded decoded;
  for (const Report& report : reports) {
    const std::size_t before = decoded.rows.size();
    report.write(decoded);
    if (decoded.rows.size() == before) ++decoded.empty_reports;
  }
  return decoded;
}

}  // namespace hymet::bufr
