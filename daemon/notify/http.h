#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "daemon/notify/notifier.h"

namespace benchwatch {

// Whether `url` is a whole http:// or https:// address.
bool IsHttpUrl(const std::string& url);

// Any 2xx answer is success. Redirects are not followed. A failure never quotes the address, which
// is often a secret.
std::optional<DeliveryFailure> PostJson(const std::string& url, const std::string& body,
                                        const std::stop_token& stop);

}  // namespace benchwatch
