#pragma once

// The models of forecasting and evaluation, and what their requests share.

#include "service/models/builtin/builtin.hpp"

namespace hymet::builtin {

Declaration muskingum_model();

}  // namespace hymet::builtin
