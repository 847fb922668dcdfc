// The argument that spreads a run over the ranks of MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>
#include <typeinfo>

#include <mixwell/mpi/digest.hpp>
#include <mixwell/mpi/link.hpp>
#include <mixwell/mpi/world.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `sampler.run(options, mpi{})`, called on every rank, gives each the fit that one process would have made.
class mpi {
 public:
  static constexpr bool spreads_runs = true;

  /// All ranks. If the program has not started MPI, this starts it, and ends it when the program ends.
  mpi() : mpi(MPI_COMM_WORLD) {}

  /// The ranks of `communicator`, which must outlive the runs.
  explicit mpi(MPI_Comm communicator) : communicator_(communicator) {
    detail::require(communicator != MPI_COMM_NULL, "mpi: the communicator is MPI_COMM_NULL");
    require_running();
    detail::channel* const own = detail::world::own_channel();
    if (communicator == MPI_COMM_WORLD) lasting_ = own;
    detail::require(detail::ask_mpi(MPI_Comm_test_inter, communicator) == 0,
                    "mpi: the communicator must have one group of ranks, but is an intercommunicator");
    rank_ = detail::ask_mpi(MPI_Comm_rank, communicator);
    size_ = detail::ask_mpi(MPI_Comm_size, communicator);
  }

  /// From 0. Rank 0 reports progress and writes the store.
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// For `sampler::run`. An exception on any rank is thrown there, and as a `rank_error` on the others.
  template <class Chains, class Sampler>
  [[nodiscard]] auto spread(const Sampler& sampler, options given) const {
    if (size_ == 1) return sampler.run(given);
    require_running();
    const auto brief = lasting_ == nullptr ? std::make_unique<detail::channel>(communicator_) : nullptr;
    detail::channel& ranks = brief ? *brief : *lasting_;
    ranks.reopen();
    try {
      require_agreement(ranks, typeid(Chains).name(), given);
      detail::mpi_link link(ranks, detail::pack_transfers<Chains>::at_width);
      given.ranks = {&link};
      // A cluster gives each rank one core unless it is asked for more.
      given.threads = given.threads.value_or(1);
      auto fit = sampler.run(given);
      ranks.meet(detail::topic::end);
      return fit;
    } catch (const std::exception& error) {
      ranks.fail(error.what());
      throw;
    } catch (...) {
      ranks.fail("an exception that is no std::exception");
      throw;
    }
  }

 private:
  static void require_running() {
    detail::require(!detail::mpi_has_ended(),
                    "mpi: MPI_Finalize has been called, and MPI cannot start again");
  }

  static void require_agreement(detail::channel& ranks, std::string_view type, const options& given) {
    const auto agree = [&](const char* what, std::int64_t value) {
      const std::int64_t most = ranks.meet(detail::topic::start, value);
      detail::require(most == ~ranks.meet(detail::topic::start, ~value),
                      "mpi: every rank must have the same ", what);
    };
    detail::digest build{register_width};
    for (const char letter : type) build.add(static_cast<unsigned char>(letter));
    agree("sampler, from the same build", static_cast<std::int64_t>(build.value));
    agree(".seed, or none", given.seed ? static_cast<std::int64_t>(*given.seed) : -1);
    detail::digest counts;
    for (const auto& count : {given.chains, given.warmup, given.draws, given.thin})
      counts.add(static_cast<std::uint64_t>(count.value_or(-1)));
    counts.add_bits(given.ess.value_or(-1));
    agree(".chains, .warmup, .draws, .thin and .ess", static_cast<std::int64_t>(counts.value));
  }

  MPI_Comm communicator_;
  detail::channel* lasting_ = nullptr;
  int rank_ = 0, size_ = 1;
};

}  // namespace mixwell::inline MIXWELL_ABI
