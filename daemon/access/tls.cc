#include "daemon/access/tls.h"

#include <unistd.h>

#include "core/config/secrets.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "core/os/state_folder.h"

namespace benchwatch::daemon {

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

Tls MakeOwnTls(const StateFolder& folder, std::vector<std::string> names, TimePoint now) {
  // One file holds the key and the certificate, so that a crash cannot leave only one.
  const std::string file = folder.File("authority.key");
  if (access(file.c_str(), F_OK) != 0) {
    const KeyPair made = MakeAuthority(now);
    WriteSecretFile(file, made.key + made.certificate);
  }
  const std::string both = ReadTextFile(file);
  const KeyPair authority{both.substr(std::min(both.find("-----BEGIN CERT"), both.size())), both};
  if (!IsKeyOf(authority)) {
    throw Error(file, {"is damaged", "restore it, or remove it and let every agent join anew"});
  }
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
