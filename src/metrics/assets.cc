#include "metrics/assets.h"

// Declares `name` as the text of a file, which the assembler reads.
#define EBB_EMBED(name, path)                                                                \
  asm(".pushsection .rodata." #name ", \"a\"\n.global " #name "\n" #name ": .incbin \"" path \
      "\"\n.byte 0\n.popsection");                                                           \
  extern "C" const char name[]

EBB_EMBED(kDashboardHtml, EBB_PAGE "/index.html");
EBB_EMBED(kDashboardCss, EBB_PAGE "/dashboard.css");
EBB_EMBED(kDashboardJs, EBB_PAGE "/dashboard.js");
EBB_EMBED(kChartJs, EBB_CHART_JS);

namespace ebb::metrics {

std::optional<Asset> FindAsset(std::string_view path) {
  static constexpr Asset kAssets[] = {
      {"/", "text/html; charset=utf-8", kDashboardHtml},
      {"/dashboard.css", "text/css; charset=utf-8", kDashboardCss},
      {"/dashboard.js", "text/javascript; charset=utf-8", kDashboardJs},
      {"/chart.js", "text/javascript; charset=utf-8", kChartJs},
  };
  for (const Asset& asset : kAssets) {
    if (asset.path == path) return asset;
  }
  return std::nullopt;
}

}  // namespace ebb::metrics
