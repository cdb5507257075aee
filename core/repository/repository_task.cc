#include "core/repository/repository_task.h"

#include "benchwatch/internal/repository.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

BENCHWATCH_MAPPING(RepositoryTask, internal::RepositoryTask) {
  FIELD(kind);
  FIELD(repository);
  FIELD(url);
  FIELD(branch);
  FIELD(known_head);
  FIELD_AS(ends.good, good);
  FIELD_AS(ends.bad, bad);
  FIELD_AS(ends.from_merge_base, from_merge_base);
  FIELD(commit);
  FIELD(checkout);
  FIELD(subfolder);
  FIELD(build);
  FIELD(environment);
  FIELD(cache);
  FIELD(cache_bytes);
  FIELD(kept);
  FIELD(in_background);
}

BENCHWATCH_MAPPING(ListedCommit, internal::RepositoryReply::Commit) {
  FIELD(name);
  FIELD(parents);
}

BENCHWATCH_MAPPING(RepositoryReply, internal::RepositoryReply) {
  FIELD_AS(problem.cause, cause);
  FIELD_AS(problem.remedy, remedy);
  FIELD(branch_is_missing);
  FIELD(commits);
  FIELD(web_address);
  FIELD(facts);
  FIELD(cached);
}

namespace {

template <typename Message, typename Value>
std::string EncodeThrough(const Value& value) {
  Message message;
  ToMessage(value, message);
  return message.SerializeAsString();
}

template <typename Message, typename Value>
Value DecodeThrough(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) {
    throw Error({"a path or a name is not UTF-8 text", "rename it"});
  }
  Value value;
  FromMessage(message, value);
  return value;
}

}  // namespace

std::string Encode(const RepositoryTask& task) {
  return EncodeThrough<internal::RepositoryTask>(task);
}

std::string Encode(const RepositoryReply& reply) {
  return EncodeThrough<internal::RepositoryReply>(reply);
}

RepositoryTask DecodeRepositoryTask(const std::string& bytes) {
  return DecodeThrough<internal::RepositoryTask, RepositoryTask>(bytes);
}

RepositoryReply DecodeRepositoryReply(const std::string& bytes) {
  return DecodeThrough<internal::RepositoryReply, RepositoryReply>(bytes);
}

}  // namespace benchwatch
