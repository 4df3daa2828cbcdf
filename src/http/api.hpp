#pragma once

#include "http/guard.hpp"
#include "http/message.hpp"
#include "service/store.hpp"

namespace hymet::http {

/// Every route, behind the guards. The store must outlive the handler, and the handler its
/// responses.
Handler make_api(Store& store, const Binding& binding);

}  // namespace hymet::http
