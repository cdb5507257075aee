#include "client/upload/checkout_option.h"

#include <utility>

namespace benchwatch::client {

Option CheckoutOption(ResultAge age) {
  return {
      "--checkout", "DIR",
      age == ResultAge::kFresh
          ? "Take the commits' order from this git checkout, and HEAD for results that name none"
          : "Take the commits' order from this git checkout (the current folder's)"};
}

CommitFiller ReadCheckoutOption(const Settings& flags, ResultAge age, ReadingSettings& settings) {
  const std::optional<std::string> folder = flags.Text("checkout");
  if (!folder) return {};
  Checkout checkout(*folder);
  if (age == ResultAge::kFresh && settings.commit.empty()) settings.commit = "HEAD";
  if (!settings.commit.empty()) settings.commit = checkout.Resolve(settings.commit);
  CommitFiller filler(std::move(checkout), [](const Error& warning) { Complain(warning); });
  if (age == ResultAge::kFresh) filler.NoteStateOfHead();
  return filler;
}

}  // namespace benchwatch::client
