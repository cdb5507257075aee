#include "client/local/sign_in_link.h"

#include <fmt/core.h>
#include <unistd.h>

#include <optional>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/os/accounts.h"
#include "core/rpc/access_client.h"

namespace benchwatch::client {

std::string OfferSignIn(const LocalMonitor& monitor, const std::string& folder) {
  const std::string name = UserName() + " at benchwatch local";
  const std::string file = folder + "/sign-in-link";
  try {
    for (const Token& token : ListTokens(monitor.address())) {
      if (token.name != name || token.revoked) continue;
      RevokeToken(monitor.address(), name);
      break;
    }
    const Grant grant = CreateToken(monitor.address(), name, Role::kAdmin, std::nullopt);
    // A browser sends no fragment to the server, and so none to a proxy's log.
    const std::string link = fmt::format("{}/sign-in#token={}", monitor.dashboard(), grant.secret);
    WriteSecretFile(file, link + "\n");
    return "To acknowledge, mute or pause from there, sign in with " +
           (isatty(STDOUT_FILENO) != 0 ? "this link:\n  " + link
                                       : "the link in " + Printable(file));
  } catch (const Error& error) {
    return "There is no link to sign in with: " + Printable(OneLine(error));
  }
}

}  // namespace benchwatch::client
