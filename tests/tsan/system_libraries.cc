// The distribution's gRPC is not built for ThreadSanitizer, which therefore sees none of its locks.
// This tells TSan to leave gRPC's own memory alone, and gives it the order that our code relies
// on: what comes before an operation is started happens before what follows its completion.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpcpp/support/server_callback.h>
#include <sanitizer/tsan_interface.h>

#include <thread>

namespace {

template <typename Function>
Function* Real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

char calls_ended = 0;

grpc_event Completed(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

// gRPC hands the end of a stream to a pool of its own; a new thread does the same in plain sight.
void grpc::internal::ServerCallbackCall::ScheduleOnDone(bool /*inline_ondone*/) {
  __tsan_acquire(&callbacks_outstanding_);
  std::thread([this] { CallOnDone(); }).detach();
}

// NOLINTBEGIN(readability-identifier-naming): the libraries look these up by name.
extern "C" {

// A daemon that went on after a report would let its test pass.
const char* __tsan_default_options() { return "halt_on_error=1"; }

// The races are within gRPC's inline code, and in an exception that two threads hold, whose owners
// libstdc++ counts out of sight. A program may end before gRPC has joined a thread of its own.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libgrpc.so\n"
         "called_from_lib:libgrpc++.so\n"
         "called_from_lib:libgpr.so\n"
         "called_from_lib:libupb.so\n"
         "called_from_lib:libabsl_status.so\n"
         "called_from_lib:libabsl_cord.so\n"
         "called_from_lib:libabsl_cord_internal.so\n"
         "called_from_lib:libabsl_strings.so\n"
         "called_from_lib:libabsl_time_zone.so\n"
         "called_from_lib:libssl.so\n"
         "called_from_lib:libcrypto.so\n"
         "race:ServerCallbackReaderWriterImpl::reactor\n"
         "race:CallOpClientRecvStatus::FinishOp\n"
         "race:exception_ptr::_M_release\n"
         "thread:grpc_core::Thread::Thread\n";
}

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  __tsan_release(tag);
  return Real(grpc_call_start_batch, __func__)(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  return Completed(Real(grpc_completion_queue_next, __func__)(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline,
                                       void* reserved) {
  return Completed(Real(grpc_completion_queue_pluck, __func__)(cq, tag, deadline, reserved));
}

// A server's shutdown waits for all its calls.
void grpc_call_unref(grpc_call* call) {
  __tsan_release(&calls_ended);
  Real(grpc_call_unref, __func__)(call);
}

void grpc_server_destroy(grpc_server* server) {
  Real(grpc_server_destroy, __func__)(server);
  __tsan_acquire(&calls_ended);
}
}
// NOLINTEND(readability-identifier-naming)
