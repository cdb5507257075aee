#include "core/os/accounts.h"

#include <fmt/core.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "core/base/error.h"
#include "core/os/environment.h"

namespace benchwatch {
namespace {

template <typename Key>
std::optional<Account> Find(int (*look_up)(Key, passwd*, char*, std::size_t, passwd**), Key key) {
  constexpr int kMostGroups = 1024;
  std::array<char, 16384> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  look_up(key, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  std::vector<gid_t> groups(kMostGroups);
  int count = kMostGroups;
  getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count);
  groups.resize(std::min(count, kMostGroups));
  return Account{entry.pw_name, entry.pw_uid, entry.pw_gid, groups, entry.pw_dir};
}

bool DropCapabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return syscall(SYS_capset, &header, none.data()) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

}  // namespace

std::optional<Account> FindAccount(const std::string& name) {
  return Find(getpwnam_r, name.c_str());
}

std::optional<Account> FindAccount(uid_t user) { return Find(getpwuid_r, user); }

std::string UserName() {
  if (const auto name = EnvironmentVariable("SUDO_USER")) return *name;
  const auto account = FindAccount(getuid());
  return account ? account->name : fmt::format("user {}", getuid());
}

void BecomeUser(const std::string& name) {
  const auto account = FindAccount(name);
  if (!account) throw Error({fmt::format("there is no user \"{}\" to run jobs as", name)});
  int death_signal = 0;  // A change of user clears it.
  prctl(PR_GET_PDEATHSIG, &death_signal);
  const auto& [login, user, group, groups, home] = *account;
  if (setgroups(groups.size(), groups.data()) != 0 || setresgid(group, group, group) != 0 ||
      setresuid(user, user, user) != 0 || !DropCapabilities()) {
    throw Error({fmt::format("cannot run jobs as {}: {}", name, SystemMessage(errno)),
                 "give the agent CAP_SETUID, CAP_SETGID and CAP_KILL, as its unit does"});
  }
  prctl(PR_SET_PDEATHSIG, death_signal);
  setenv("HOME", home.c_str(), 1);
  for (const char* variable : {"USER", "LOGNAME"}) setenv(variable, login.c_str(), 1);
}

}  // namespace benchwatch
