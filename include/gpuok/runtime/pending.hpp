#pragma once

#include <concepts>
#include <utility>

#include "gpuok/memory/copy.hpp"
#include "gpuok/memory/host_buffer.hpp"
#include "gpuok/runtime/callback.hpp"

namespace gpuok {
namespace detail {

/// A download on its way into pinned memory.
class Arrival {
 public:
  static Result<Arrival> start(const Call& call, const StreamRef& stream, const Layout& source) noexcept;

  Result<bool> is_ready(const Call& call) const noexcept;
  Result<> collect(const Call& call, void* into) const noexcept;
  Result<> close(const Call& call) noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return landing_.cols; }
  [[nodiscard]] const StreamRef& stream() const noexcept { return stream_; }

 private:
  Arrival(StreamRef stream, Lease pinned, const Layout& landing) noexcept
      : stream_(std::move(stream)), pinned_(std::move(pinned)), landing_(landing) {}
  StreamRef stream_;
  Lease pinned_;
  Layout landing_;
};

struct Unchanged {
  template <class R>
  R operator()(R result) const {
    return result;
  }
};

}  // namespace detail

/// The result of `Stream::download_async`, and of the steps chained to it. It may be dropped at any time.
template <Element T, class Steps = detail::Unchanged>
class [[nodiscard]] Pending {
 public:
  /// What `wait` gives: `Result<HostBuffer<T>>`, or the result of the last step.
  using result_type = std::invoke_result_t<Steps&, Result<HostBuffer<T>>>;

  explicit Pending(detail::Arrival arrival, Steps steps = {})
      : arrival_(std::move(arrival)), steps_(std::move(steps)) {}

  /// Whether the data has arrived. Does not wait.
  Result<bool> is_ready(Where where = Where::current()) const noexcept {
    return arrival_.is_ready({"is_ready", where});
  }

  /// Waits for the data, and runs the steps on this thread.
  result_type wait(Where where = Where::current()) && {
    const detail::Arrival arrival = std::move(arrival_);
    return steps_(HostBuffer<T>::uninit(arrival.size(), where).and_then([&](HostBuffer<T> values) {
      return arrival.collect({"wait for a download", where}, values.data()).map([&] { return std::move(values); });
    }));
  }

  /// Adds a step that takes the value and returns a `Result`, as `Result::and_then` does. It runs when the result is
  /// taken.
  template <class Step>
  auto and_then(Step step) && {
    auto both = [first = std::move(steps_), step = std::move(step)](Result<HostBuffer<T>> values) mutable {
      return first(std::move(values)).and_then(step);
    };
    return Pending<T, decltype(both)>(std::move(arrival_), std::move(both));
  }

  /// Returns at once, and hands the result, or the error, to `receive` as `Stream::on_complete` would.
  template <std::invocable<result_type> Receive>
  Result<> then(Receive receive, Where where = Where::current()) && {
    const detail::StreamRef stream = arrival_.stream();
    auto deliver = [self = std::move(*this), receive = std::move(receive), where](const Result<>& outcome) mutable {
      receive(outcome ? std::move(self).wait(where)
                      : self.steps_(Result<HostBuffer<T>>(tl::unexpect, outcome.error())));
    };
    return detail::call_back({"then", where}, stream, detail::new_callback(std::move(deliver)));
  }

  /// Drops the download as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return arrival_.close({"close", where}); }

 private:
  detail::Arrival arrival_;
  Steps steps_;
};

}  // namespace gpuok
