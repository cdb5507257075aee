#include "benchwatch/v1/access_service.pb.h"
#include "core/wire/convert.h"

namespace benchwatch {

static_assert(static_cast<int>(Role::kJoin) == v1::ROLE_JOIN);

void ToWire(const Token& token, v1::Token& out) {
  out.set_id(token.id);
  out.set_name(token.name);
  out.set_role(static_cast<v1::Role>(token.role));
  out.set_created(ToMicros(token.created));
  if (token.expires) out.set_expires(ToMicros(*token.expires));
  if (token.revoked) out.set_revoked(ToMicros(*token.revoked));
}

Token FromWire(const v1::Token& in) {
  return {in.id(),
          in.name(),
          static_cast<Role>(in.role()),
          FromMicros(in.created()),
          If(in.has_expires(), FromMicros(in.expires())),
          If(in.has_revoked(), FromMicros(in.revoked()))};
}

}  // namespace benchwatch
