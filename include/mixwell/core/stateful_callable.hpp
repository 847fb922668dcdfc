// A user's kernel or move function, with the saving of whatever its calls have changed in it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/core/archive.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Saves the words of `current` that differ from `initial`, or loads them. The other words are left alone, so
/// a captured reference or a pointer to data keeps the address that it has in the loading process.
inline void serialize_changed_words(archive& archive, std::span<const std::byte> initial,
                                    std::span<std::byte> current) {
  constexpr std::size_t word_size = sizeof(void*);
  for (std::size_t offset = 0; offset < current.size(); offset += word_size) {
    const std::size_t size = std::min(word_size, current.size() - offset);
    std::uint8_t is_changed = std::memcmp(&initial[offset], &current[offset], size) == 0 ? 0 : 1;
    archive(is_changed);
    if (is_changed != 0) {
      archive.block(&current[offset], size);
    } else if (archive.loading()) {
      std::memcpy(&current[offset], &initial[offset], size);
    }
  }
}

template <class F>
concept has_serialize = requires(F& callable, archive& archive) { callable.serialize(archive); };

/// `RequiresSerialize` makes it a compile error to save an `F` that owns memory and has no `serialize`.
/// Without it, such an `F` holds only settings and scratch space.
template <class F, bool RequiresSerialize>
class stateful_callable {
 public:
  explicit stateful_callable(F callable) : callable_(std::move(callable)) {}

  [[nodiscard, gnu::always_inline]] F& get() { return callable_; }
  [[nodiscard]] const F& get() const { return callable_; }

  void serialize([[maybe_unused]] archive& archive) {
    if constexpr (has_serialize<F> || RequiresSerialize) archive(callable_);
  }

 private:
  [[no_unique_address]] F callable_;
};

template <class F, bool RequiresSerialize>
  requires(std::is_trivially_copyable_v<F> && !std::is_empty_v<F> && !has_serialize<F>)
class stateful_callable<F, RequiresSerialize> {
 public:
  explicit stateful_callable(const F& callable) : current_{callable}, initial_(new storage(current_)) {}

  [[nodiscard, gnu::always_inline]] F& get() { return current_.callable; }
  [[nodiscard]] const F& get() const { return current_.callable; }

  void serialize(archive& archive) {
    serialize_changed_words(archive, std::as_bytes(std::span(initial_.get(), 1)),
                            std::as_writable_bytes(std::span(&current_, 1)));
  }

 private:
  // Copying a union copies the padding of `F` too, so padding never counts as changed.
  union storage {
    F callable;
  };

  storage current_;
  std::shared_ptr<const storage> initial_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
