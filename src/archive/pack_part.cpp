#include "archive/pack_part.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/avro.hpp"

namespace hymet {

std::optional<PartName> PartName::of(std::string_view path) {
  const std::string_view stem = path.substr(0, path.rfind('.'));
  const std::string_view owner = stem.substr(0, stem.rfind('_'));
  const std::string_view series = owner.substr(0, owner.rfind('_'));
  if (series.size() == owner.size() || owner.size() == stem.size()) return std::nullopt;
  const std::uint64_t number = parse_count(stem.substr(owner.size() + 1)).value_or(0);
  const PartName name{series, owner.substr(series.size() + 1), static_cast<std::uint32_t>(number)};
  return name.path() == path ? std::optional(name) : std::nullopt;
}

std::string PartName::path() const { return fmt::format("{}_{}_{:04}.avro", series, node, number); }

std::string PartName::prefix() const { return fmt::format("p{}_{}{}", series, node, '\0'); }

std::string PartName::key() const {
  std::string key = prefix();
  put_ordered(key, ~number);
  return key;
}

PartRecord PartRecord::parse(std::string_view value) {
  ByteReader in(value);
  return {static_cast<AvroCodec>(in.fixed<std::uint8_t>()),
          std::string(in.bytes(avro_marker_bytes)), in.varint()};
}

std::string PartRecord::serialize() const {
  std::string value = static_cast<char>(codec) + marker;
  put_varint(value, length);
  return value;
}

}  // namespace hymet
