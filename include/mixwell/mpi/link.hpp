// Ties one run to its ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/mpi/call_pool.hpp>
#include <mixwell/mpi/pack_pool.hpp>
#include <mixwell/mpi/same_model.hpp>
#include <mixwell/run/chains.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// What the link needs of an array of packs, whose type it does not know.
struct pack_access {
  pack_transfer transfer = nullptr;  ///< null where single calls are shared instead
  std::vector<double> (*verdict)(const void* packs) = nullptr;
};

/// How packs of `Chains` pass between ranks. Only a run over ranks instantiates it, so other programs neither
/// compile it nor need their states to be serializable.
template <class Chains>
struct pack_transfers;

template <class Target, class Kernel, class... Diagnostics>
struct pack_transfers<chains<Target, Kernel, Diagnostics...>> {
  [[nodiscard]] static pack_access at_width(std::size_t width) {
    return among(std::type_identity<typename packing<Target, Kernel>::template one_of<std::type_identity>>{},
                 width);
  }

 private:
  template <class T>
  using pack_of = pack<T, Target, Kernel, Diagnostics...>;

  template <std::size_t... Widths>
  static pack_access among(std::type_identity<one_width<std::type_identity, Widths...>> /*widths*/,
                           std::size_t width) {
    pack_access found;
    ((found = width == Widths ? pack_access{of<lanes<Widths>>(), verdict<lanes<Widths>>} : found), ...);
    return found;
  }

  template <class T>
  static std::vector<double> verdict(const void* packs) {
    return own_verdict(static_cast<const pack_of<T>*>(packs)->view);
  }

  template <class T>
  static pack_transfer of() {
    if constexpr (shares_calls<Target, T>) {
      return nullptr;
    } else {
      return [](void* packs, std::size_t index, pack_part part, archive& archive) {
        auto& one = static_cast<pack_of<T>*>(packs)[index];
        if (part == pack_part::moved) {
          one.serialize_moved(archive);
        } else if (one.place().reported() > 0) {
          archive(one.accumulators);
        }
      };
    }
  }
};

class mpi_link final : public rank_link {
 public:
  mpi_link(channel& ranks, pack_access (*access_at)(std::size_t)) : ranks_(&ranks), access_at_(access_at) {}

  [[nodiscard]] bool leads() const override { return ranks_->rank() == 0; }
  std::int64_t largest(std::int64_t value) override { return ranks_->meet(topic::decision, value); }
  void copy_from_leader(std::vector<std::byte>& bytes) override { ranks_->broadcast(bytes, 0); }

  void adopt(std::size_t packs, std::size_t width, std::size_t threads) override {
    count_ = packs;
    const auto [transfer, verdict] = access_at_(width);
    verdict_ = verdict;
    packs_ = transfer != nullptr ? std::make_unique<pack_pool>(*ranks_, packs, transfer, threads) : nullptr;
    calls_ = transfer == nullptr ? std::make_unique<call_pool>(*ranks_, threads) : nullptr;
  }
  void for_each_pack(void* packs, task_ref task, double size, const transfer_ref* outcome) override {
    if (packs_) {
      packs_->for_each_pack(packs, task, size, outcome);
    } else {
      calls_->for_each_pack(count_, task);
    }
    // The first pass over new packs gives them their starts.
    if (const auto verdict = std::exchange(verdict_, nullptr)) require_same_model({this}, verdict(packs));
  }
  void gather(std::size_t slots, findings& found) override {
    if (packs_) packs_->gather_accumulators();
    const std::size_t tasks = packs_ ? count_ : slots;
    if (tasks >= ranks_->size()) return;
    found.note("There was work for at most ", tasks, " of the ", ranks_->size(), " ranks, since each takes ",
               packs_ ? "whole packs of chains" : "one chain's call at a time", ": run more chains.");
  }
  void share(const lane_calls& calls) override { calls_->share(calls); }

 private:
  channel* ranks_;
  pack_access (*access_at_)(std::size_t);
  decltype(pack_access::verdict) verdict_ = nullptr;  // until it has been asked
  std::size_t count_ = 0;
  std::unique_ptr<pack_pool> packs_;
  std::unique_ptr<call_pool> calls_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
