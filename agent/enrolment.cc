#include "agent/enrolment.h"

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

}  // namespace

Address Enrolment::Current() {
  const auto& [chosen, join_file, state_file, host] = options_;
  if (chosen && (!chosen->IsTcp() || !chosen->token.empty())) return *chosen;

  const std::optional<Settings> state =
      Exists(state_file) ? std::optional(ReadConfigFile(state_file)) : std::nullopt;
  const bool enrolled = state && state->Switch("enrolled").value_or(false);
  if (enrolled && !std::exchange(refused_, false)) return Redirected(ReadAddressFile(*state));

  const std::optional<Address> invitation = ReadInvitation();
  const std::string used = invitation ? Sha256(invitation->token) : "";
  if (enrolled && (!invitation || state->Text("invitation") == used)) {
    return Redirected(ReadAddressFile(*state));
  }
  if (!invitation) return chosen.value_or(AddressInFolder(kDaemonStateFolder));

  // The token is on our disk before the daemon hears of it, so no crash can leave the name taken.
  Address own = *invitation;
  own.token = state && !enrolled ? ReadAddressFile(*state).token : NewToken();
  Save(state_file, own, used, /*enrolled=*/false);
  Enrol(Redirected(*invitation), host, own.token);
  Save(state_file, own, used, /*enrolled=*/true);
  return Redirected(own);
}

std::optional<Address> Enrolment::ReadInvitation() const {
  if (!Exists(options_.join_file)) return std::nullopt;
  return ReadAddressFile(ReadConfigFile(options_.join_file));
}

Address Enrolment::Redirected(Address address) const {
  if (!options_.chosen) return address;
  address.endpoint = options_.chosen->endpoint;
  if (!options_.chosen->authority.empty()) address.authority = options_.chosen->authority;
  return address;
}

}  // namespace benchwatch::agent
