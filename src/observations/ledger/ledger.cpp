#include "observations/ledger/ledger.hpp"

namespace hymet {

std::vector<Commit> read_log(const Ledger& ledger, Revision after, Revision last) {
  std::vector<Commit> commits;
  if (after >= last) return commits;
  ledger.scan(Page::log, ordered_key(after + 1), ordered_key(last) + '\0',
              [&](std::string_view /*key*/, std::string_view value) {
                commits.push_back(parse_commit(value));
                return true;
              });
  return commits;
}

std::optional<Revision> read_loaded_at(const Ledger& ledger, std::string_view fingerprint) {
  const auto stored = ledger.get(Page::sources, fingerprint.substr(0, Source::identity_bytes));
  return stored ? std::optional(ByteReader(*stored).ordered<Revision>()) : std::nullopt;
}

}  // namespace hymet
