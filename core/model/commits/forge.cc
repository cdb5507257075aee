#include "core/model/commits/forge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace benchwatch {
namespace {

constexpr auto kNotFound = std::string_view::npos;

bool HasOnlyWordsAnd(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [others](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           others.find(letter) != kNotFound;
  });
}

bool HostContains(std::string_view address, std::string_view word) {
  return address.substr(0, address.find('/', address.find("//") + 2)).find(word) != kNotFound;
}

// What comes between a repository's address and the name of one of its pages.
std::string_view PageSeparator(std::string_view address) {
  return HostContains(address, "gitlab") ? "/-/" : "/";
}

}  // namespace

bool IsHash(std::string_view label) {
  return label.size() >= 7 && label.size() <= 64 &&
         label.find_first_not_of("0123456789abcdef") == kNotFound;
}

bool IsSameCommit(std::string_view a, std::string_view b) {
  return a == b || (IsHash(a) && IsHash(b) && (a.starts_with(b) || b.starts_with(a)));
}

std::string WebAddressOf(std::string_view remote) {
  std::string_view scheme;
  if (const std::size_t end = remote.find("://"); end != kNotFound) {
    scheme = remote.substr(0, end);
    remote.remove_prefix(end + 3);
  }
  const bool is_web = scheme == "https" || scheme == "http";
  if (!is_web && !scheme.empty() && scheme != "git" && !scheme.ends_with("ssh")) return "";
  // A password may hold any character, so all up to the last "@" goes.
  if (const std::size_t at = remote.rfind('@'); at != kNotFound) remote.remove_prefix(at + 1);
  remote = remote.substr(0, remote.find_first_of("?#"));

  // Without a scheme it is "host:path".
  const std::size_t host_end = remote.find(scheme.empty() ? ':' : '/');
  if (host_end == kNotFound) return "";
  std::string_view host = remote.substr(0, host_end);
  if (!is_web) host = host.substr(0, host.find(':'));  // The port is not that of the web server.
  std::string_view path = remote.substr(host_end + 1);
  while (path.starts_with('/')) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);
  if (path.ends_with(".git")) path.remove_suffix(4);
  if (!HasOnlyWordsAnd(host, ".-:") || !HasOnlyWordsAnd(path, "/._-~%+")) return "";
  return fmt::format("{}://{}/{}", is_web ? scheme : "https", host, path);
}

std::string CommitLink(std::string_view repository, std::string_view commit) {
  const std::string address = WebAddressOf(repository);
  if (address.empty() || !IsHash(commit)) return "";
  return fmt::format("{}{}{}/{}", address, PageSeparator(address),
                     HostContains(address, "bitbucket") ? "commits" : "commit", commit);
}

std::string CompareLink(std::string_view repository, std::string_view from, std::string_view to) {
  const std::string address = WebAddressOf(repository);
  if (address.empty() || !IsHash(from) || !IsHash(to)) return "";
  if (HostContains(address, "bitbucket")) {
    return fmt::format("{}/branches/compare/{}%0D{}", address, to, from);
  }
  return fmt::format("{}{}compare/{}...{}", address, PageSeparator(address), from, to);
}

}  // namespace benchwatch
