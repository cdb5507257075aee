#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace benchwatch {

struct Account {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;  // Every group that the user is in.
  std::string home;
};

std::optional<Account> FindAccount(const std::string& name);
std::optional<Account> FindAccount(uid_t user);

// The person behind this process, also under sudo.
std::string UserName();

// Makes this process, which must have one thread, that user's for good, with no capabilities and no
// way to gain any. Throws Error if it cannot.
void BecomeUser(const std::string& name);

}  // namespace benchwatch
