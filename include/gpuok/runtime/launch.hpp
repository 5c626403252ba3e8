#pragma once

#include <driver_types.h>

#include <tuple>

#include "gpuok/runtime/arguments.hpp"
#include "gpuok/runtime/grid.hpp"

namespace gpuok::detail {

/// Where a kernel's code is.
struct Entry {
  const void* function;
  const Lease* module = nullptr;  ///< The code's owner, if it has one.
  /// A place for the driver's handle, through which a launch is quicker. It must not outlive the code.
  cudaKernel_t* handle = nullptr;
};

/// A kernel with its types erased.
struct Launch {
  const void* kernel;
  cudaKernel_t* handle;
  const Grid& grid;
  void** parameters;
  const Binding& binding;
};

Result<> launch(const StreamRef& stream, const Launch& launch) noexcept;

template <class... P>
struct Signature {
  template <class... A>
  static Result<> launch(const StreamRef& stream, const Entry& entry, const Grid& grid, A&... arguments) noexcept {
    constexpr std::size_t given = (std::size_t{0} + ... + !std::same_as<ViewOf<A>, Touch>);
    static_assert(given == sizeof...(P), "the kernel takes another number of arguments");
    const auto run = [&](const auto&... views) -> Result<> {
      if constexpr (given == sizeof...(P)) {
        OperandRoom<1 + (std::size_t{0} + ... + (DeviceOperand<A> || std::same_as<ViewOf<A>, Touch>))> operands;
        Binding binding{operands.data()};
        std::tuple<P...> values = bind_all(binding, std::tie(views...), std::index_sequence_for<P...>());
        (add_touch(binding, views), ...);
        if (entry.module != nullptr)
          binding.operands[binding.count++] = {entry.module->place(), 1, Mode::read, "the kernel"};
        auto parameters =
            std::apply([](auto&... value) { return std::array<void*, sizeof...(value) + 1>{&value...}; }, values);
        return detail::launch(stream, {entry.function, entry.handle, grid, parameters.data(), binding});
      }
      return {};
    };
    return with_views(run, arguments...);
  }

 private:
  template <class Views, std::size_t... I>
  static std::tuple<P...> bind_all([[maybe_unused]] Binding& binding, [[maybe_unused]] const Views& views,
                                   std::index_sequence<I...> /*indices*/) noexcept {
    return {detail::bind<P>(binding, std::get<I>(views))...};  // Braces fix the order.
  }

  template <class View>
  static void add_touch([[maybe_unused]] Binding& binding, [[maybe_unused]] const View& view) noexcept {
    if constexpr (std::same_as<View, Touch>) binding.operands[binding.count++] = view.access;
  }
};

}  // namespace gpuok::detail
