// Feeds the store's reader any bytes in place of one file, or of the manifest under a right checksum.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <string>

#include <mixwell/io/store.hpp>

#include "store/files.hpp"

namespace mw = mixwell;

/// The first byte chooses the file; from '@' on, as in a manifest's own '{', the input is the manifest.
// NOLINTNEXTLINE(*-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const mw::test::scratch_directory in;
  static const auto files = [] {
    std::filesystem::copy(mw::test::format_1(), in / "a", std::filesystem::copy_options::recursive);
    return mw::test::files_in(in / "a");
  }();
  if (size == 0) return 0;
  const std::string input(data, data + size);
  const bool manifest = data[0] >= '@';
  const auto& [name, sound] =
      manifest ? *files.find("zarr.json") : *std::next(files.begin(), data[0] % files.size());
  if (manifest) {
    mw::test::put_manifest(in / "a", input);
  } else {
    mw::test::put(in / "a" / name, input.substr(1));
  }
  try {
    const auto fit = mw::load(in / "a");
    static_cast<void>(mw::detail::message(fit.summary()));
    for (const std::string& each : fit.get<mw::store>().statistics())
      static_cast<void>(fit.get<mw::store>().statistic(each));
    static_cast<void>(fit.over());
  } catch (const mw::store_error&) {        // NOLINT(bugprone-empty-catch): any other exception is a finding
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
  }
  mw::test::put(in / "a" / name, sound);
  return 0;
}

/// Seeds the corpus, which is the first argument, with the sound manifest and the sound root.
extern "C" int LLVMFuzzerInitialize(const int* /*count*/, char*** arguments) {  // NOLINT(*-identifier-naming)
  const std::filesystem::path corpus = (*arguments)[1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  const auto files = mw::test::files_in(mw::test::format_1());
  mw::test::put(corpus / "manifest", mw::test::manifest_in(mw::test::format_1()).dump());
  mw::test::put(corpus / "root", static_cast<char>(files.size() - 1) + files.at("zarr.json"));
  return 0;
}
