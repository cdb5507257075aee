#include "agent/delivery/enrolment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/digest.h"
#include "core/config/config_file.h"
#include "core/config/secrets.h"
#include "core/rpc/access_client.h"

namespace benchwatch::agent {
namespace {

bool Exists(const std::string& path) {
  return !path.empty() && (access(path.c_str(), F_OK) == 0 || errno == EACCES);
}

// `invitation` is the hash of the join token that was used.
void Save(const std::string& file, const Address& own, const std::string& invitation,
          bool enrolled) {
  WriteSecretFile(file, fmt::format("{}invitation = \"{}\"\nenrolled = {}\n", AddressFileText(own),
                                    invitation, enrolled));
}

// Returns `address` with the endpoint and the authority that the user has chosen, if any.
Address Redirected(Address address, const std::optional<Address>& chosen) {
  if (!chosen) return address;
  address.endpoint = chosen->endpoint;
  if (!chosen->authority.empty()) address.authority = chosen->authority;
  return address;
}

}  // namespace

Address FindDaemon(const Enrolment& enrolment, bool token_refused) {
  const auto& [chosen, join_file, state_file, host] = enrolment;
  if (chosen && (!chosen->IsTcp() || !chosen->token.empty())) return *chosen;

  const std::optional<Settings> state =
      Exists(state_file) ? std::optional(ReadConfigFile(state_file)) : std::nullopt;
  const bool enrolled = state && state->Switch("enrolled").value_or(false);
  if (enrolled && !token_refused) return Redirected(ReadAddressFile(*state), chosen);

  std::optional<Address> invitation;
  if (Exists(join_file)) invitation = ReadAddressFile(ReadConfigFile(join_file));
  const std::string used = invitation ? Sha256(invitation->token) : "";
  if (enrolled && (!invitation || state->Text("invitation") == used)) {
    return Redirected(ReadAddressFile(*state), chosen);
  }
  if (!invitation) return chosen.value_or(AddressInFolder(kDaemonStateFolder));

  // Save the token before the daemon hears of it. Otherwise a crash could leave the host's name
  // taken by a token that nobody has.
  Address own = *invitation;
  own.token = state && !enrolled ? ReadAddressFile(*state).token : NewToken();
  Save(state_file, own, used, /*enrolled=*/false);
  Enrol(Redirected(*invitation, chosen), host, own.token);
  Save(state_file, own, used, /*enrolled=*/true);
  return Redirected(own, chosen);
}

}  // namespace benchwatch::agent
