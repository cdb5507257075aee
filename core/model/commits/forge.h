#pragma once

// Commit hashes, and their pages on GitHub, GitLab and the like.

#include <string>
#include <string_view>

namespace benchwatch {

// Whether `label` is 7 to 64 hexadecimal digits in lower case.
bool IsHash(std::string_view label);

// Whether the labels are equal, or are hashes of which one is the start of the other.
bool IsSameCommit(std::string_view a, std::string_view b);

// "https://github.com/lab/kernels" for that repository's remote in any of git's spellings. It has
// no user, password or query. It is empty for a local path, and for an address with characters that
// would need escaping anywhere.
std::string WebAddressOf(std::string_view remote);

// `repository` is a remote or a web address, and may come from anybody. Both return "" unless it
// has a web address and the commits are hashes.
std::string CommitLink(std::string_view repository, std::string_view commit);
std::string CompareLink(std::string_view repository, std::string_view from, std::string_view to);

}  // namespace benchwatch
