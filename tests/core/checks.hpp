#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdint>
#include <optional>
#include <string>

#include "core/error.hpp"

namespace hymet::testing {

/// Any number from `low` to `high`, whatever RapidCheck's current size. Call inside a property.
inline std::int64_t between(std::int64_t low, std::int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

/// A text of the given characters. Call inside a property.
inline std::string text_of(const std::string& characters) {
  return *rc::gen::scale(0.1, rc::gen::container<std::string>(rc::gen::elementOf(characters)));
}

/// The cause and remedy of the Error that `action` throws, which must have the given fault.
template <class Action>
std::string refusal(Fault fault, Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), fault) << error.what();
    return std::string(error.what()) + ": " + error.remedy();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

}  // namespace hymet::testing
