// The opening of the report's page. It may load nothing and run nothing.
#pragma once

#include <string_view>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::page {

inline constexpr std::string_view opening = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 1080px;
       margin: 32px auto; padding: 0 20px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 0 0 4px }
h2 { font-size: 18px; margin: 30px 0 6px; break-after: avoid }
h3 { font-size: 15px; margin: 0 }
h3 span { font-weight: normal; font-size: 13px; color: #666; margin-left: 14px }
p { margin: 6px 0 }
.aside { color: #666; font-size: 13px }
.warning, .note, .sound { border-left: 3px solid #999; background: #f5f6f7; padding: 6px 12px; margin: 8px 0 }
.warning { border-color: #d7191c; background: #fdf1f0 }
.sound { border-color: #009e73; background: #eff8f4 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums;
        border-top: 1.5px solid #222; border-bottom: 1.5px solid #222 }
th, td { text-align: right; padding: 2px 8px; white-space: nowrap }
th { border-bottom: .75px solid #222; padding: 5px 8px; position: sticky; top: 0; background: #fff }
th:first-child, td:first-child { text-align: left }
tbody tr:hover { background: #f4f6f8 }
a { color: inherit; text-decoration-color: #bbb }
.bad { color: #d7191c; font-weight: bold }
summary { cursor: pointer; margin: 10px 0; color: #0072b2 }
figure { margin: 10px 0 0; padding-top: 8px; border-top: 1px solid #e3e6ea; break-inside: avoid }
svg { max-width: 100%; height: auto; vertical-align: top }
@media print { body { margin: 0; width: 1080px; zoom: .64 } }
</style>
)";

}  // namespace mixwell::inline MIXWELL_ABI::detail::page
