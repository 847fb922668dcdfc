// All that ranks say to each other.
//
// Every exchange begins with a meeting, which is one all-reduce of a fixed shape. So a rank that fails,
// wherever it is, need only go to one more meeting: that matches the next one of the others, wherever they
// are. Nothing between a meeting and the data that follows it may throw.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/mpi/communicator.hpp>
#include <mixwell/mpi/tickets.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Another rank has failed, or the ranks disagree. The message names the rank, and repeats its own.
class rank_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// What a meeting is about. Ranks that come with different topics have gone different ways.
enum class topic : std::uint8_t { start, decision, broadcast, packs, calls, end };

class channel {
 public:
  /// This and the destructor are collective.
  explicit channel(MPI_Comm parent) : own_(parent), tickets_(own_) {}
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;
  ~channel() {
    if (!deserted_ && !mpi_has_ended()) convene({}, 0, "its program ended before the run did", true);
  }

  [[nodiscard]] std::size_t rank() const { return own_.rank(); }
  [[nodiscard]] std::size_t size() const { return own_.size(); }
  [[nodiscard]] tickets& tasks() { return tickets_; }

  /// Forgets the failure of an earlier run.
  void reopen() {
    if (!deserted_) failure_.clear();
  }

  /// Tells the others, unless they know of a failure already.
  void fail(std::string_view cause) noexcept {
    if (failure_.empty()) convene({}, 0, cause.empty() ? "an exception with no message" : cause, false);
  }

  /// Returns the largest `value`. All must bring the same topic, and the same `digest` of what it concerns.
  std::int64_t meet(topic about, std::int64_t value = 0, std::uint64_t digest = 0) {
    if (failure_.empty())
      value = convene(static_cast<std::int64_t>((digest << 8U) | static_cast<std::uint8_t>(about)), value);
    if (!failure_.empty()) throw rank_error(failure_);
    return value;
  }

  void broadcast(std::vector<std::byte>& bytes, std::size_t from) {
    receive(bytes, meet(topic::broadcast, rank() == from ? std::ssize(bytes) : 0), from);
  }

  /// Every rank's bytes, for `part` to show.
  void gather(topic about, std::uint64_t digest, std::span<const std::byte> own) {
    require(meet(about, std::ssize(own), digest) <= most_bytes, too_much);
    require(collect(own), too_much);
  }
  [[nodiscard]] std::span<const std::byte> part(std::size_t of) const {
    return std::span(gathered_).subspan(static_cast<std::size_t>(offsets_[of]),
                                        static_cast<std::size_t>(sizes_[of]));
  }

 private:
  static constexpr std::int64_t most_bytes = std::numeric_limits<int>::max();
  static constexpr const char* too_much =
      "the chains' states take over 2 GB, which is too much for ranks to exchange";

  std::int64_t convene(std::int64_t subject, std::int64_t value, std::string_view cause = {},
                       bool leaving = false) noexcept {
    const auto countdown = static_cast<std::int64_t>(cause.empty() ? 0 : size() - rank());
    std::array<std::int64_t, 6> words{subject, ~subject, value, tickets_.seen(), countdown, leaving ? 1 : 0};
    MPI_Allreduce(MPI_IN_PLACE, words.data(), std::ssize(words), MPI_INT64_T, MPI_MAX, own_.get());
    const auto [highest, lowest_inverted, largest, tickets_seen, first_failure, someone_leaves] = words;
    tickets_.restart(tickets_seen);
    deserted_ = someone_leaves > 0;
    if (first_failure > 0) {
      hear(size() - static_cast<std::size_t>(first_failure), cause);
    } else if (highest != ~lowest_inverted) {
      failure_ =
          "the ranks have gone different ways. They must run one build on one kind of processor, with the "
          "same data and starts, and priors and proposals must draw only from the generator that they are "
          "given";
    }
    return largest;
  }

  void hear(std::size_t culprit, std::string_view cause) noexcept {
    std::string text(cause);
    std::int64_t length = std::ssize(text);
    MPI_Bcast(&length, 1, MPI_INT64_T, static_cast<int>(culprit), own_.get());
    receive(text, length, culprit);
    failure_ = message("rank ", culprit, ": ", text);
  }

  void receive(auto& bytes, std::int64_t length, std::size_t from) noexcept {
    bytes.resize(static_cast<std::size_t>(length));
    for (std::int64_t done = 0; done < length; done += most_bytes) {
      MPI_Bcast(bytes.data() + done, static_cast<int>(std::min(most_bytes, length - done)), MPI_BYTE,
                static_cast<int>(from), own_.get());
    }
  }

  bool collect(std::span<const std::byte> own) noexcept {
    const auto length = static_cast<int>(own.size());
    MPI_Allgather(&length, 1, MPI_INT, sizes_.data(), 1, MPI_INT, own_.get());
    std::int64_t total = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      offsets_[i] = static_cast<int>(total);
      total += sizes_[i];
    }
    if (total > most_bytes) return false;
    gathered_.resize(static_cast<std::size_t>(total));
    MPI_Allgatherv(own.data(), length, MPI_BYTE, gathered_.data(), sizes_.data(), offsets_.data(), MPI_BYTE,
                   own_.get());
    return true;
  }

  communicator own_;
  tickets tickets_;
  std::vector<int> sizes_ = std::vector<int>(size()), offsets_ = sizes_;
  std::vector<std::byte> gathered_;
  std::string failure_;    // that all ranks know of
  bool deserted_ = false;  // a rank has been to its last meeting
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
