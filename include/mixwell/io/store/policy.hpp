// The diagnostic that keeps a run on disk.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <tuple>
#include <utility>

#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/io/store/conductor.hpp>
#include <mixwell/io/store/stored_run.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Keeps the draws, and all that it takes to go on, in a directory that ArviZ opens. Running again on the
/// same store continues it.
class store {
 public:
  using settings = store_settings;

  static constexpr bool judges_convergence = true;
  static constexpr bool keeps_draws_elsewhere = true;
  static constexpr bool conducts_run = true;

  explicit store(std::filesystem::path path, const settings& given = {})
      : path_(std::move(path)), settings_(given) {
    detail::require(!path_.empty(), "store: the path must not be empty");
    if (given.save_every)
      detail::require(given.save_every->count() >= 0, "store: save_every must not be negative, got ",
                      given.save_every->count(), " seconds");
    detail::run_settings::checked("store: draws_per_chunk", given.draws_per_chunk, 1,
                                  detail::store_limits::draws_per_chunk);
  }

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const store& policy, const run_shape& /*shape*/, const placement& place)
        : writer_(&policy.session_->writer()), place_(place), passed_(writer_->saved_draws()) {
      written_.fill(writer_->saved_draws());
    }

    void observe(const auto& draw) {
      auto statistics = detail::statistics_of<T>(draw.view, draw.info);
      if constexpr (detail::of_gradient_kernel<decltype(draw.info)>) {
        if (!std::exchange(announced_, true)) writer_->saw_gradient_statistics();
      } else {
        statistics[detail::diverging_statistic] = 0;  // it is stored as a bool
      }
      T reached_max_depth = 0;
      if constexpr (requires { draw.info.at_max_depth; }) reached_max_depth = draw.info.at_max_depth;
      for (std::size_t lane = 0; lane < place_.reported(); ++lane) {
        if (!is_set(draw.kept, lane)) continue;
        double* to = writer_->row(place_.first_slot + lane, written_[lane]++);
        for (const T& value : draw.values) *to++ = value.lane(lane);
        for (const T& value : statistics) *to++ = value.lane(lane);
        *to = reached_max_depth.lane(lane);
      }
    }

    static void serialize(archive& /*archive*/) {}

    /// Passes the rows of the last stretch to the other ranks.
    void serialize_moved(archive& archive) {
      archive(written_[0], announced_);
      written_.fill(written_[0]);
      if (announced_) writer_->saw_gradient_statistics();
      const auto values = static_cast<std::size_t>(written_[0] - passed_) * writer_->columns();
      for (std::size_t lane = 0; values > 0 && lane < place_.reported(); ++lane)
        archive.block(writer_->row(place_.first_slot + lane, passed_), values);
      passed_ = written_[0];
    }

   private:
    friend result;

    detail::store_writer* writer_;
    placement place_;
    std::array<std::int64_t, T::width> written_{};
    std::int64_t passed_;
    bool announced_ = false;
  };

  class result : public stored_run {
   public:
    using stored_run::stored_run;
    result(const store& /*policy*/, const run_shape& /*shape*/) {}

    template <class T>
    void merge(const accumulator<T>& pack, const placement& place) {
      if (place.first_slot == 0) *this = result(pack.writer_->snapshot(pack.written_[0]));
    }
  };

  [[nodiscard]] std::int64_t between_stretches(std::int64_t most) const {
    return session_->between_stretches(most);
  }

  template <class Chains, class Target, class Kernel, class... Diagnostics>
  [[nodiscard]] static auto conduct(const Target& target, const Kernel& kernel,
                                    std::tuple<Diagnostics...> policies, const options& given) {
    using conductor = detail::conductor<Chains, Target, Kernel, Diagnostics...>;
    auto& self = std::get<store>(policies);
    const auto attach = [&](detail::store_session& session) {
      self.session_ = &session;
      return policies;
    };
    const options afresh = detail::for_whole_run(kernel, target, given);
    static_cast<void>(detail::run_settings(afresh));  // bad options are refused before any directory is made
    const detail::store_directory directory(self.path_, given.ranks);
    if (!directory.has_save()) {
      return conductor(directory, detail::new_manifest(target, afresh, self.settings_), {}, target, kernel,
                       self.settings_, attach)
          .begin(afresh);
    }
    const detail::last_save last(directory.path(), given.ranks);
    const options settled = last.settle(given, target);
    return conductor(directory, last.run(), last.tail(), target, kernel, self.settings_, attach)
        .resume(last, settled);
  }

 private:
  std::filesystem::path path_;
  settings settings_;
  detail::store_session* session_ = nullptr;  // only in the copy that one run makes
};

}  // namespace mixwell::inline MIXWELL_ABI
