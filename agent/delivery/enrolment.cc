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

constexpr int kMostRotationCalls = 3;

bool Exists(const std::string& path) {
  return !path.empty() && (access(path.c_str(), F_OK) == 0 || errno == EACCES);
}

// `invitation` is the hash of the join token that was used.
void Save(const std::string& file, const Address& own, const std::string& invitation, bool enrolled,
          const std::string& previous_token = "") {
  std::string text = AddressFileText(own);
  if (!invitation.empty()) text += fmt::format("invitation = \"{}\"\n", invitation);
  if (!previous_token.empty()) text += fmt::format("previous_token = \"{}\"\n", previous_token);
  WriteSecretFile(file, fmt::format("{}enrolled = {}\n", text, enrolled));
}

// Returns `address` with the endpoints and the authority that the user has chosen, if any.
Address Redirected(Address address, const std::optional<Address>& chosen) {
  if (!chosen) return address;
  address.endpoint = chosen->endpoint;
  address.alternatives = chosen->alternatives;
  if (!chosen->authority.empty()) address.authority = chosen->authority;
  return address;
}

}  // namespace

Address FindDaemon(const Enrolment& enrolment, int refusals) {
  const auto& [chosen, join_file, state_file, host] = enrolment;
  if (enrolment.HasFixedAddress()) return *chosen;

  const std::optional<Settings> state =
      Exists(state_file) ? std::optional(ReadConfigFile(state_file)) : std::nullopt;
  const bool enrolled = state && state->Switch("enrolled").value_or(false);
  if (enrolled && refusals == 0) return Redirected(ReadAddressFile(*state), chosen);
  if (enrolled && refusals % 2 == 1 && state->Has("previous_token")) {
    Address earlier = Redirected(ReadAddressFile(*state), chosen);
    earlier.token = state->Text("previous_token").value_or("");
    return earlier;
  }

  std::optional<Address> invitation;
  if (Exists(join_file)) invitation = ReadAddressFile(ReadConfigFile(join_file));
  const std::string used = invitation ? Sha256(invitation->token) : "";
  if (enrolled && (!invitation || state->Text("invitation") == used)) {
    return Redirected(ReadAddressFile(*state), chosen);
  }
  if (!invitation && chosen && !join_file.empty()) {
    throw Error({"this machine has not joined yet, and " + join_file + " does not exist",
                 "put the output of `benchwatch invite -` there, or in the chart's join Secret"});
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

std::string RotateToken(const Enrolment& enrolment, Address own) {
  const Settings state = ReadConfigFile(enrolment.state_file);
  Address saved = ReadAddressFile(state);
  // The old token ends only when the new one is used, which the next call does once it is on disk.
  for (int call = 0; call < kMostRotationCalls; ++call) {
    saved.token = NewToken();
    if (!ReplaceToken(own, saved.token)) break;
    Save(enrolment.state_file, saved, state.Text("invitation").value_or(""), /*enrolled=*/true,
         own.token);
    own.token = saved.token;
  }
  return own.token;
}

}  // namespace benchwatch::agent
