// The save that a run goes on from, and the refusal of a run that does not belong to it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <mixwell/io/store/commit.hpp>
#include <mixwell/io/store/reader.hpp>
#include <mixwell/io/store/states.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Target>
[[nodiscard]] std::vector<variable> parameters_of([[maybe_unused]] const Target& target) {
  if constexpr (continuous_target<Target>) return target.space().names().all.variables();
  return {};
}

class last_save {
 public:
  /// The leader of `ranks` reads it, and passes it on.
  explicit last_save(const std::filesystem::path& directory, team ranks = {})
      : directory_(directory), ranks_(ranks) {
    if (ranks.leads()) {
      reader_ = std::make_unique<const store_reader>(directory, read_manifest(directory));
      run_ = reader_->run();
      tail_ = row_block(run_.chains(), run_.tail(), run_.columns());
      if (run_.tail() > 0) tail_.copy_from(reader_->tail(), run_.chains(), run_.tail());
      unarchive(read_part("states", run_.states), [&](archive& loading) { loading(saved_); });
    }
    ranks.follow_leader(*this);
  }

  void serialize(archive& archive) {
    std::string text = archive.loading() ? "" : json_text(as_json(run_));
    archive(text, saved_);
    if (archive.loading()) {
      read_json(json::parse(text), "mixwell_run", run_);
      check_and_complete(run_);
      tail_ = row_block(run_.chains(), run_.tail(), run_.columns());
    }
    for (std::size_t chain = 0; chain < run_.chains(); ++chain)
      archive.block(tail_.row(chain, 0), run_.tail() * run_.columns());
  }

  [[nodiscard]] const manifest& run() const { return run_; }
  [[nodiscard]] const row_block& tail() const { return tail_; }
  /// Null except on the leader.
  [[nodiscard]] const store_reader* get_reader() const { return reader_.get(); }

  /// Opaque bytes, unless they were saved under another stamp or have been deleted.
  [[nodiscard]] std::optional<std::vector<std::byte>> opaque(const char* part, const resume_file& file,
                                                             const std::string& stamp) const {
    std::optional<std::vector<std::byte>> bytes;
    if (ranks_.leads() && stamp == file.stamp &&
        std::filesystem::exists(directory_ / manifest::resume_key(part, run().saves)))
      bytes = read_part(part, file);
    ranks_.follow_leader(bytes);
    return bytes;
  }

  /// `given`, with what the store has settled.
  template <class Target>
  [[nodiscard]] options settle(options given, const Target& target) const {
    const run_record& record = run().record;
    adopt("chains", given.chains, static_cast<std::int64_t>(run().chains()));
    adopt("thin", given.thin, record.thin);
    adopt("seed", given.seed, record.seed);
    require_same(run().parameters, parameters_of(target));
    require_same(record.shape.quantities->variables(), target.observed()->variables());
    if constexpr (continuous_target<Target>) {
      const names& all = target.space().names().all;
      const std::size_t moved = first_difference(saved_.probe, probe_of(target), 0);
      if (run().segments.back().release == version && moved < all.size())
        refuse_store("was made with other bounds or constraints on ", all.label(moved));
    }
    return given;
  }

  /// Chains with settled options, at the saved states, which must have the density that they had. A noisy
  /// density may now be zero there, so chains that are `to_be_loaded` start as the run first did.
  template <class Chains, class Target>
  [[nodiscard]] Chains chains_at_states(const Target& target, const auto& kernel, const auto& policies,
                                        const options& given, [[maybe_unused]] bool to_be_loaded) const {
    options settled = given;
    try {
      if constexpr (continuous_target<Target>) {
        const names& all = target.space().names().all;
        Eigen::MatrixXd states(all.size(), run().chains());
        unarchive(saved_.states, [&](archive& loading) { loading.block(states.data(), states.size()); });
        if (!(noisy_target<Target> && to_be_loaded)) settled.init = starts_at(all, states);
      }
      Chains live(target, kernel, policies, settled);
      if constexpr (!continuous_target<Target>) {
        auto states = live.state();
        unarchive(saved_.states, [&](archive& loading) { loading(states); });
        live.set_state(states);
      }
      require_same_model(evidence_of(live), continuous_target<Target>);
      return live;
    } catch (const std::invalid_argument& error) {
      refuse_store("cannot go on: ", error.what());
    }
  }

  [[noreturn]] void refuse_store(const auto&... cause) const {
    refuse("the store ", directory_.string(), " ", cause...,
           ". It is left as it was; a new run needs another path");
  }

 private:
  [[nodiscard]] std::vector<std::byte> read_part(const char* part, const resume_file& file) const {
    const std::filesystem::path path = directory_ / manifest::resume_key(part, run().saves);
    std::vector<std::byte> bytes;
    if (read_sealed(path, file.bytes, bytes) != file.sum) damaged(path, "is from another run or save");
    return bytes;
  }

  template <class T>
  void adopt(const char* name, std::optional<T>& given, T stored) const {
    const T wanted = given.value_or(stored);
    if (wanted != stored) refuse_store("was made with .", name, " = ", stored, ", not ", wanted);
    given = stored;
  }

  void require_same(const std::vector<variable>& old, const std::vector<variable>& now) const {
    if (old == now) return;
    const auto [had, has] = std::ranges::mismatch(old, now);
    const auto text = [](const variable& each) {
      std::string sizes;
      for (const std::size_t length : each.shape)
        sizes += message(sizes.empty() ? " of size " : " x ", length);
      return "'" + each.name + "'" + sizes;
    };
    refuse_store("was made for other parameters: it has ", had == old.end() ? "nothing" : text(*had),
                 " where this target has ", has == now.end() ? "nothing" : text(*has));
  }

  void require_same_model(const std::vector<double>& now, bool continuous) const {
    if (saved_.evidence.size() != now.size()) archive::damaged();
    const std::size_t at = first_difference(saved_.evidence, now, 1e-8);
    if (at == now.size()) return;
    const std::size_t each = now.size() / run().chains();
    std::string what = continuous ? "the log density" : "the inverse temperature";
    if (at % each < each - 1) what = run().record.shape.quantities->label(at % each);
    refuse("the model or its data have changed, for at the saved state of chain ", (at / each) + 1, ", ",
           what, " was ", std::setprecision(12), saved_.evidence[at], " and is now ", now[at]);
  }

  std::filesystem::path directory_;
  team ranks_;
  std::unique_ptr<const store_reader> reader_;
  manifest run_;
  row_block tail_;
  saved_states saved_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
