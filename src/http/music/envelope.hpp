#pragma once

// What surrounds a reply's rows. Only the rows are cached, since the rest tells the time.

#include <string>
#include <vector>

#include "http/message.hpp"
#include "http/music/families.hpp"
#include "http/music/row_writer.hpp"

namespace hymet::http::music {

class Envelope {
 public:
  /// Notes when the request came.
  explicit Envelope(const Clock& clock) : clock_(&clock), asked_(clock.now()) {}

  /// Reads `dataFormat`, and repeats the parameters in the reply.
  void describe(Parameters& parameters);

  /// Throws a Failure if there are no rows.
  Response success(const Request& request, const Store& store, Plan plan) const;
  Response failure(ReturnCode code, const std::string& message) const;

  Style style;

 private:
  using Members = std::vector<std::pair<std::string_view, std::string>>;

  /// All that follows `rowCount`.
  Members facts(const std::vector<Field>& fields) const;
  /// JSON's members each follow a comma, and the others' a space.
  std::string spell(const Members& members) const;
  /// The start of a reply, up to the end of its members.
  std::string opening(const Members& members) const;
  Response start_response() const;

  const Clock* clock_;
  Micros asked_;
  std::string parameters_;
};

}  // namespace hymet::http::music
