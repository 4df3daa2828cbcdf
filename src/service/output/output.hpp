#pragma once

// The forms of a query's answer that say more than CSV and JSON do.

#include <memory>
#include <string_view>

#include "core/options.hpp"
#include "observations/dataset.hpp"
#include "service/reply.hpp"
#include "service/store.hpp"

namespace hymet::output {

struct Subject;

struct Writer {
  std::string_view name;
  std::string_view extension;
  std::string_view media_type;
  /// Throws, before there is any output, if the format cannot hold the answer.
  std::unique_ptr<Stream> (*write)(Subject&&);
  bool shows_places = false;
  bool is_binary = false;
};

inline constexpr OptionSpec query_format_option{
    "format", "csv|json|geojson|netcdf|xlsx|svg",
    "The form of the output; by default that which -o's extension names"};

/// The writer that the option `format` names: null for CSV, JSON or none. An unknown name throws.
const Writer* chosen_writer(const Options& options);
/// Null unless a writer has this extension, which is in lower case and has its dot.
const Writer* writer_of_extension(std::string_view extension);

Reply write_query(const Writer& writer, const Store& store, const Dataset& dataset,
                  const Options& options);

}  // namespace hymet::output
