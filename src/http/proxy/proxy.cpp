#include "http/proxy/proxy.hpp"

namespace hymet::http {

ProxyHandler make_proxy(Store&, const Guard&, WriteQueue&) {
  return [](const Request&) { return std::nullopt; };
}

}  // namespace hymet::http
