// What is gathered while formulas are turned into nodes, and the errors that name where that went wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// What nodes point to, and what they ask of a frame.
struct resources {
  std::vector<std::shared_ptr<const void>> owned;
  std::size_t scratch = 0, registers = 0, callers = 0;
  // Roughly the work of one evaluation.
  std::size_t rows = 0, loops = 0, gathers = 0;
  std::vector<std::size_t> singular_inputs;  ///< indices of the gradient that are tested for NaN
};

/// Its address stands for the type.
template <class T>
inline char type_tag = 0;

/// A parameter, with enough about it to tell it from another of the same name.
struct declaration {
  std::string name;
  std::string description;
  std::vector<lanes<1>> probe;  ///< its values at one unconstrained point
  const void* parameter;        ///< in its statement, so only while the model is built
  const char* type;
  std::size_t offset = 0;

  template <class Parameter>
  [[nodiscard]] const Parameter* as() const {
    return type == &type_tag<Parameter> ? static_cast<const Parameter*>(parameter) : nullptr;
  }
};

enum class part : std::uint8_t { prior, likelihood, derived, declaration };

/// What a model remembers of a statement, besides its nodes.
struct statement_record {
  part belongs;
  bool defines;                     ///< it is the distribution of the parameter that it reads first
  std::vector<names::range> reads;  ///< whole parameters
};

class builder {
 public:
  resources needs;
  std::vector<declaration> declarations;
  std::vector<variable> derived;
  std::vector<statement_record> statements;
  std::vector<names::range> reads;  ///< the parameters met since `begin`
  const char* role = nullptr;       ///< which of a distribution's arguments is being built

  /// Takes parameters as they come, or with `known`, looks them up there.
  explicit builder(const names* known = nullptr) : known_(known) {}

  /// Starts on a formula, which errors will call `place`.
  template <class = if_used>
  [[gnu::cold, gnu::noinline]] void begin(std::initializer_list<printable> place) {
    place_ = joined(place);
    reads.clear();
    role = nullptr;
  }

  template <class = if_used>
  [[gnu::cold, gnu::noinline]] void end(part belongs, bool defines) {
    statements.push_back({belongs, defines, std::move(reads)});
  }

  [[noreturn, gnu::cold]] void refuse(const auto&... parts) const { refuse_text({parts...}); }

  template <class T>
  [[gnu::noinline]] T& own(const std::shared_ptr<T>& resource) {
    needs.owned.push_back(resource);
    return *resource;
  }
  /// `size` zeros that live as long as the nodes.
  template <class T = double>
  [[nodiscard, gnu::noinline]] T* array(std::size_t size) {
    return own(std::make_shared<std::vector<T>>(size)).data();
  }
  [[nodiscard]] std::size_t scratch(std::size_t size) {
    return std::exchange(needs.scratch, needs.scratch + size);
  }

  template <class = if_used>
  [[gnu::cold, gnu::noinline]] void add_singular_inputs(names::range inputs) {
    is_singular_.resize(size_);
    for (std::size_t i = inputs.offset; i < inputs.offset + inputs.size; ++i) {
      if (std::exchange(is_singular_[i], 1) == 0) needs.singular_inputs.push_back(i);
    }
  }

  /// Where the parameter's values begin.
  template <parameter_declaration Parameter>
  [[nodiscard, gnu::cold, gnu::noinline]] std::size_t offset_of(const Parameter& parameter) {
    const std::vector<variable> variables = parameter.shape.variables(parameter.name);
    if (known_ != nullptr) return look_up(variables);
    const std::vector<lanes<1>> free(parameter.free_size(), 0.75);
    std::vector<lanes<1>> probe(parameter.size());
    (void)parameter.constraint.constrain(std::span(free), std::span(probe));
    return declare({parameter.name, parameter.constraint.describe(0), std::move(probe), &parameter,
                    &type_tag<Parameter>},
                   variables, parameter.is_hidden);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_text(std::initializer_list<printable> parts) const {
    detail::refuse(place_, role == nullptr ? "" : ", in ", role == nullptr ? "" : role, ": ", joined(parts));
  }

  template <class = if_used>
  [[gnu::cold, gnu::noinline]] std::size_t declare(declaration added, const std::vector<variable>& variables,
                                                   bool hidden) {
    added.description = message(variables.back().label(variables.back().size() - 1), " ", added.description,
                                hidden ? " and hidden" : "");
    const declaration* found = nullptr;
    for (const declaration& each : declarations) {
      if (each.name == added.name) found = &each;
    }
    if (found == nullptr) {
      added.offset = std::exchange(size_, size_ + added.probe.size());
      found = &declarations.emplace_back(std::move(added));
    } else if (found->description != added.description || found->probe != added.probe) {
      refuse("two different parameters are named '", added.name, "': the first ends with ",
             found->description, ", this one with ", added.description);
    }
    reads.push_back({found->offset, found->probe.size()});
    return found->offset;
  }

  template <class = if_used>
  [[nodiscard, gnu::cold, gnu::noinline]] std::size_t look_up(const std::vector<variable>& variables) const {
    const std::size_t first = known_->find(variables[0].name).offset;
    std::size_t next = first;
    for (const variable& each : variables) {
      const auto [offset, size] = known_->find(each.name);
      if (offset != next || size != each.size())
        refuse("'", each.name, "' differs in size or order from the target's parameter of that name");
      next += size;
    }
    return first;
  }

  const names* known_;
  std::string place_;
  std::size_t size_ = 0;
  std::vector<std::size_t> is_singular_;  // a flag for each input
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
