#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/git/checkout.h"
#include "core/model/measurement.h"

namespace benchwatch {

// Gives results the facts of the commits that they name. Each commit is looked up once.
class CommitFiller {
 public:
  // Uses the checkout that this process is in, if there is one. It looks up only hashes, changes no
  // result's commit, and is silent about what it cannot find.
  CommitFiller() = default;

  // Uses a checkout that the user has named. A result may name any revision, which is replaced by
  // its hash. `warn` is told of the first one that is unknown.
  CommitFiller(Checkout checkout, std::function<void(const Error&)> warn)
      : checkout_(std::move(checkout)), has_searched_(true), warn_(std::move(warn)) {}

  // From now on, results of the commit that the named checkout is at are marked if it is dirty.
  void NoteStateOfHead();

  // A result that has facts keeps them.
  void Fill(Measurement& result);

 private:
  struct Found {
    std::string commit;
    CommitFacts facts;
  };

  std::optional<Found> LookUpNamed(const std::string& label);
  std::optional<Found> LookUpHere(const std::string& label);

  std::optional<Checkout> checkout_;
  bool has_searched_ = false;
  std::function<void(const Error&)> warn_;  // Set if the user has named the checkout.
  std::string dirty_commit_;
  std::map<std::string, std::optional<Found>> found_;
  int hits_ = 0;
  int misses_ = 0;
};

}  // namespace benchwatch
