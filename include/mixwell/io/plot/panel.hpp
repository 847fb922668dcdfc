// A rectangle with two axes, in which the plots draw.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/io/plot/axis.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What every plot takes.
struct plot_frame {
  std::string label = {};  ///< the name of what is shown
  int width = 480;         ///< in pixels
  int height = 260;
};

namespace detail::drawing {

/// Okabe and Ito's colours, which the colour-blind tell apart, with wine for their faint yellow.
inline constexpr std::array<const char*, 8> palette{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                    "#56b4e9", "#d55e00", "#882255", "#555555"};
inline constexpr const char* ink = "#333";
inline constexpr const char* alarm = "#d7191c";

/// Text is escaped here, so no caller can forget to.
[[nodiscard]] inline std::string text_at(double x, double y, std::string_view text,
                                         const char* anchor = "middle", std::size_t most = 60,
                                         bool upright = false) {
  return message("<text transform='translate(", px(x), ' ', px(y), upright ? ") rotate(-90)" : ")",
                 "' text-anchor='", anchor, "'>", escaped(text, most), "</text>");
}

[[nodiscard]] inline std::string stroked(const std::string& path, const char* colour, double width,
                                         const char* more = "") {
  return message("<path fill='none' stroke='", colour, "' stroke-width='", width, "' ", more, " d='", path,
                 "'/>");
}

[[nodiscard]] inline std::string filled(const std::string& path, const char* colour, double opacity) {
  return message("<path fill='", colour, "' fill-opacity='", opacity, "' d='", path, "'/>");
}

[[nodiscard]] inline svg picture(const plot_frame& frame, std::string_view kind, const std::string& body) {
  return {message("<svg xmlns='http://www.w3.org/2000/svg' role='img' width='", frame.width, "' height='",
                  frame.height, "' viewBox='0 0 ", frame.width, ' ', frame.height,
                  "' font-family='Helvetica,Arial,sans-serif' font-size='11' fill='", ink,
                  "' stroke-linejoin='round'><title>", kind, frame.label.empty() ? "" : " of ",
                  escaped(frame.label), "</title><rect width='100%' height='100%' fill='#fff'/>", body,
                  "</svg>\n")};
}

struct box {
  double left, top, width, height;

  /// What the labels leave of a frame.
  [[nodiscard]] static box inside(const plot_frame& frame, double left = 56) {
    require(frame.width >= 120 && frame.height >= 100 && frame.width <= 10'000 && frame.height <= 10'000,
            "a plot must be from 120 by 100 to 10000 by 10000 pixels, got ", frame.width, " by ",
            frame.height);
    return {left, 16, frame.width - left - 20, frame.height - 16.0 - 36};
  }
  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

struct panel {
  box area;
  axis x, y;

  [[nodiscard]] double across(double value) const { return area.left + (x.share(value) * area.width); }
  [[nodiscard]] double down(double value) const { return area.bottom() - (y.share(value) * area.height); }
  /// A command of a path, such as `L12.5 40`.
  [[nodiscard]] std::string to(char command, double at_x, double at_y) const {
    return command + px(across(at_x)) + ' ' + px(down(at_y));
  }

  /// Through the points `(x, y) = point(i)`, with a gap wherever y is not finite.
  [[nodiscard]] std::string line(std::ptrdiff_t count, const auto& point) const {
    std::string path;
    bool joined = false;
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      const auto [at_x, at_y] = point(i);
      if (std::isfinite(at_y))
        path += joined ? to(' ', at_x, at_y) : to('M', at_x, at_y) + "h0L" + to(' ', at_x, at_y);
      joined = std::isfinite(at_y);
    }
    return path;
  }

  /// The outline of `count` bars that share the x axis evenly, from zero to `height(i)`.
  [[nodiscard]] std::string bars(std::size_t count, const auto& height) const {
    std::string path = to('M', x.low(), 0);
    for (std::size_t i = 0; i < count; ++i)
      path += 'V' + px(down(height(i))) + 'H' + px(area.left + (area.width * (i + 1) / count));
    return path + 'V' + px(down(0));
  }

  [[nodiscard]] std::string level(double value, const char* colour = ink) const {
    return stroked(to('M', x.low(), value) + 'H' + px(area.right()), colour, 0.6, "stroke-dasharray='3 2'");
  }

  [[nodiscard]] std::string x_axis(std::string_view label) const {
    const auto [ticks, offset] = x.marked(area.width / 42);
    std::string path = to('M', x.low(), y.low()) + 'H' + px(area.right());
    std::string text;
    for (const auto& [value, name] : ticks) {
      path += to('M', value, y.low()) + "v4";
      text += text_at(across(value), area.bottom() + 15, name);
    }
    const std::string title = std::string(label) + (offset.empty() ? "" : " (" + offset + ')');
    return stroked(path, ink, 0.7) + text +
           text_at(area.left + (area.width / 2), area.bottom() + 30, title, "middle",
                   letters(area.width + 30));
  }

  [[nodiscard]] std::string y_axis(std::string_view label) const {
    const auto [ticks, offset] = y.marked(area.height / 20);
    std::string path = to('M', x.low(), y.low()) + 'V' + px(area.top);
    std::string text = offset.empty() ? "" : text_at(area.left + 3, area.top - 4, offset, "start");
    for (const auto& [value, name] : ticks) {
      path += to('M', x.low(), value) + "h-4";
      text += text_at(area.left - 6, down(value) + 4, name, "end");
    }
    return stroked(path, ink, 0.7) + text +
           text_at(area.left - 45, area.top + (area.height / 2), label, "middle", letters(area.height + 20),
                   true);
  }

  /// Above the top right corner.
  [[nodiscard]] std::string remark(std::string_view text) const {
    return text.empty()
               ? ""
               : "<g fill='#666' font-size='10'>" + text_at(area.right(), area.top - 5, text, "end") + "</g>";
  }

 private:
  [[nodiscard]] static std::size_t letters(double length) { return static_cast<std::size_t>(length / 6); }
};

}  // namespace detail::drawing
}  // namespace mixwell::inline MIXWELL_ABI
