#pragma once

// Lets a header declare coroutines without Asio's headers, which are slow to compile. A file that
// defines or calls one includes core/os/event_loop.h.

// NOLINTBEGIN(readability-identifier-naming): these are Asio's names.
namespace asio {
class any_io_executor;
class io_context;
template <typename Result, typename Executor>
class awaitable;
}  // namespace asio
// NOLINTEND(readability-identifier-naming)

namespace benchwatch {

// A coroutine on an EventLoop. It starts when it is awaited, and arguments that it takes by
// reference must outlive it.
//
// GCC 12 miscompiles two kinds of temporary inside a co_await expression: a braced aggregate, and a
// lambda that captures by value. Give such an argument a name first.
template <typename Result = void>
using Async = asio::awaitable<Result, asio::any_io_executor>;

}  // namespace benchwatch
