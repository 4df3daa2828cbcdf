#include "observations/commit.hpp"

#include <array>

#include "core/bytes.hpp"

namespace hymet {
namespace {

constexpr std::array tally_counts{&Tally::rows,         &Tally::merged_rows, &Tally::new_rows,
                                  &Tally::removed_rows, &Tally::added,       &Tally::unchanged,
                                  &Tally::corrected,    &Tally::outranked};

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  for (const auto count : tally_counts) this->*count += other.*count;
  return *this;
}

std::string serialize(const Commit& commit) {
  std::string out;
  put_stamp(out, commit.stamp);
  put_sized(out, commit.action);
  put_varint(out, commit.undoes);
  put_sized(out, commit.user);
  for (const auto count : tally_counts) put_varint(out, commit.tally.*count);
  put_signed(out, commit.touched.first.key());
  put_signed(out, commit.touched.last.key());
  for (const Source& source : commit.sources) {
    put_sized(out, source.name);
    put_sized(out, source.fingerprint);
  }
  return out;
}

Commit parse_commit(std::string_view bytes) {
  ByteReader in(bytes);
  Commit commit;
  commit.stamp = read_stamp(in);
  commit.action = in.sized();
  commit.undoes = in.varint();
  commit.user = in.sized();
  for (const auto count : tally_counts) commit.tally.*count = in.varint();
  commit.touched = {Time::from_key(in.signed_varint()), Time::from_key(in.signed_varint())};
  while (!in.empty()) commit.sources.push_back({std::string(in.sized()), std::string(in.sized())});
  return commit;
}

}  // namespace hymet
