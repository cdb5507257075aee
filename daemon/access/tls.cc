#include "daemon/access/tls.h"

#include <unistd.h>

#include "core/config/secrets.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "core/os/state_folder.h"

namespace benchwatch::daemon {
namespace {

KeyPair ParseAuthority(const std::string& pem, const std::string& place) {
  KeyPair authority{pem.substr(std::min(pem.find("-----BEGIN CERT"), pem.size())), pem};
  if (IsKeyOf(authority)) return authority;
  throw Error(place, {"is damaged", "restore it, or remove it and let every agent join anew"});
}

KeyPair AuthorityIn(const StateFolder& folder, TimePoint now) {
  const std::string file = folder.File(kAuthorityFile);
  if (access(file.c_str(), F_OK) != 0) WriteSecretFile(file, NewAuthorityPem(now));
  return ParseAuthority(ReadTextFile(file), file);
}

}  // namespace

std::optional<Tls> ReadSiteTls(const Settings& table) {
  table.AllowOnly({"certificate", "key", "authority"});
  if (!table.Has("certificate") && !table.Has("key") && !table.Has("authority"))
    return std::nullopt;
  for (const char* key : {"certificate", "key"}) {
    std::ignore = table.RequiredText(key, "/etc/benchwatch/site.pem");
  }
  Tls tls{*SecretPath(table, "certificate"),
          *SecretPath(table, "key"),
          {*ReadSecretFile(table, "certificate") + "\n", *ReadSecretFile(table, "key") + "\n"},
          ReadSecretFile(table, "authority").value_or("")};
  for (const char* key : {"certificate", "authority"}) {
    if (!table.Has(key) || ReadCertificate(*ReadSecretFile(table, key))) continue;
    throw table.Mistake(key, {"this file holds no certificate", "give it in PEM form"});
  }
  if (!IsKeyOf(tls.pair)) {
    throw table.Mistake("key", {"this is not the key of that certificate",
                                "give it in PEM form, without a pass phrase"});
  }
  return tls;
}

std::string NewAuthorityPem(TimePoint now) {
  const KeyPair made = MakeAuthority(now);
  return made.key + made.certificate;
}

std::string ReadAuthorityPem(const std::string& file) {
  return ParseAuthority(ReadTextFile(file), file).key;
}

Tls MakeOwnTls(const StateFolder& folder, std::vector<std::string> names, TimePoint now,
               const std::string& shared_authority) {
  const KeyPair authority =
      shared_authority.empty()
          ? AuthorityIn(folder, now)
          : ParseAuthority(shared_authority, "the row in the table benchwatch_authority");
  WriteFile(folder.File("authority.pem"), authority.certificate);

  names.insert(names.end(), {HostName(), "localhost"});
  for (std::string& address : LocalAddresses()) names.push_back(std::move(address));
  Tls tls{folder.File("server.pem"), folder.File("server.key"),
          MakeServerCertificate(authority, names, now), authority.certificate};
  WriteFile(tls.certificate_file, tls.pair.certificate);
  WriteSecretFile(tls.key_file, tls.pair.key);
  return tls;
}

}  // namespace benchwatch::daemon
