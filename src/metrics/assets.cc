#include "metrics/assets.h"

#include <span>

namespace ebb::metrics {
namespace {

constexpr unsigned char kHtml[] = {
#embed "page/index.html"
};
constexpr unsigned char kCss[] = {
#embed "page/dashboard.css"
};
constexpr unsigned char kScript[] = {
#embed "page/dashboard.js"
};
constexpr unsigned char kChartLibrary[] = {
#embed EBB_CHART_JS
};

std::string_view Text(std::span<const unsigned char> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::optional<Asset> FindAsset(std::string_view path) {
  constexpr std::string_view kJavaScript = "text/javascript; charset=utf-8";
  if (path == "/") return Asset{"text/html; charset=utf-8", Text(kHtml)};
  if (path == "/dashboard.css") return Asset{"text/css; charset=utf-8", Text(kCss)};
  if (path == "/dashboard.js") return Asset{kJavaScript, Text(kScript)};
  if (path == "/chart.js") return Asset{kJavaScript, Text(kChartLibrary)};
  return std::nullopt;
}

}  // namespace ebb::metrics
