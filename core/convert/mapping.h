#pragma once

// Defines the conversion between a model type and its Protobuf message as one list of fields, which
// serves both directions:
//
//   BENCHWATCH_MAPPING(Gap, v1::Finding::Gap) {
//     FIELD(expected);              // The member and the field have the same name.
//     FIELD_AS(level, level_now);   // The member comes first.
//   }
//
// This defines ToMessage(value, message) and FromMessage(message, value). Use it in the namespace
// of the model type. A member may be a number, an enumerator, a string, a time, a duration, another
// mapped type, or an optional, vector, array or map of those. Only .cc files include this header.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/convert/convert.h"

namespace benchwatch::mapping {

// Whether a field list is being used to fill a message, and not to read one.
template <typename Message>
inline constexpr bool kWrites = !std::is_const_v<std::remove_reference_t<Message>>;

template <typename Value>
concept Scalar = std::is_arithmetic_v<Value> || std::is_enum_v<Value> ||
    std::is_same_v<Value, TimePoint> || std::is_same_v<Value, Duration>;

// Times and durations are microseconds in a message. Enumerators keep their numbers.
template <typename To, typename From>
To Cast(From from) {
  if constexpr (std::is_same_v<From, TimePoint>) {
    return ToMicros(from);
  } else if constexpr (std::is_same_v<From, Duration>) {
    return from.count();
  } else if constexpr (std::is_same_v<To, TimePoint>) {
    return FromMicros(from);
  } else {
    return static_cast<To>(from);
  }
}

// The value of a member, or null for an empty optional.
template <typename Value>
const Value* IfSet(const Value& member) {
  return &member;
}
template <typename Value>
const Value* IfSet(const std::optional<Value>& member) {
  return member ? &*member : nullptr;
}

template <typename Value, typename Field>
void Write(const Value& value, Field& field) {
  if constexpr (Scalar<Value>) {
    field = Cast<Field>(value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    field = value;
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [key, item] : value) Write(item, field[key]);
  } else if constexpr (requires { value.begin(); }) {
    field.Reserve(static_cast<int>(value.size()));
    for (const auto& item : value) Write(item, *field.Add());
  } else {
    ToMessage(value, field);
  }
}

template <typename Field, typename Value>
void Read(const Field& field, Value& value) {
  if constexpr (Scalar<Value>) {
    value = Cast<Value>(field);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = field;
  } else if constexpr (requires { value.has_value(); }) {
    Read(field, value.emplace());
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [key, item] : field) Read(item, value[key]);
  } else if constexpr (requires { value.begin(); }) {
    if constexpr (requires { value.resize(0); }) value.resize(field.size());
    const int count = std::min(field.size(), static_cast<int>(value.size()));
    for (int i = 0; i < count; ++i) Read(field[i], value[i]);
  } else {
    FromMessage(field, value);
  }
}

}  // namespace benchwatch::mapping

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and members.

#define BENCHWATCH_MAPPING(Value, Message)                                                         \
  template <typename AnyMessage>                                                                   \
  void CopyFields(                                                                                 \
      std::conditional_t<::benchwatch::mapping::kWrites<AnyMessage>, const Value, Value>& value,   \
      AnyMessage& message, const Message* /*overload*/);                                           \
  void ToMessage(const Value& value, Message& message) { CopyFields(value, message, &message); }   \
  void FromMessage(const Message& message, Value& value) { CopyFields(value, message, &message); } \
  template <typename AnyMessage>                                                                   \
  void CopyFields(                                                                                 \
      std::conditional_t<::benchwatch::mapping::kWrites<AnyMessage>, const Value, Value>& value,   \
      AnyMessage& message, const Message* /*overload*/)

// A field that is absent from a message leaves its member as it was.
#define FIELD_AS(member, field)                                                             \
  if constexpr (::benchwatch::mapping::kWrites<decltype(message)>) {                        \
    if (const auto* held = ::benchwatch::mapping::IfSet(value.member)) {                    \
      if constexpr (requires { message.mutable_##field(); }) {                              \
        ::benchwatch::mapping::Write(*held, *message.mutable_##field());                    \
      } else {                                                                              \
        message.set_##field(::benchwatch::mapping::Cast<decltype(message.field())>(*held)); \
      }                                                                                     \
    }                                                                                       \
  } else if constexpr (requires { message.has_##field(); }) {                               \
    if (message.has_##field()) ::benchwatch::mapping::Read(message.field(), value.member);  \
  } else                                                                                    \
    ::benchwatch::mapping::Read(message.field(), value.member)

#define FIELD(name) FIELD_AS(name, name)

// For a field whose zero means "not given", which then leaves its member as it was.
#define FIELD_UNLESS_ZERO(name)                                            \
  if (::benchwatch::mapping::kWrites<decltype(message)> ||                 \
      message.name() != std::remove_cvref_t<decltype(message.name())>()) { \
    FIELD(name);                                                           \
  }                                                                        \
  static_assert(true)

// NOLINTEND(bugprone-macro-parentheses)
