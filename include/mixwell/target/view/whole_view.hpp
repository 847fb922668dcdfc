// Tells the view of a whole target from that of a block.
#pragma once

#include <mixwell/target/space/space.hpp>
#include <mixwell/target/view/density_view.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Space>
inline constexpr bool is_declared_space = false;
template <class... Parameters>
inline constexpr bool is_declared_space<space<Parameters...>> = true;

/// A space that knows where its scalars lie in another.
template <class Space>
concept part_of_space = requires(const Space& part) { part.scalars(); };

template <class View>
inline constexpr bool views_whole_target = false;
template <class Target, class T>
inline constexpr bool views_whole_target<density_view<Target, T>> =
    !part_of_space<typename Target::space_type>;

/// Whether the parameters that the view moves have types and an order at compile time.
template <class View>
concept views_declared_parameters =
    views_whole_target<View> && is_declared_space<typename View::target_type::space_type>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
